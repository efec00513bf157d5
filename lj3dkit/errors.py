"""Errors that users can act on. The command line prints them without a traceback."""


class Lj3dkitError(Exception):
    """Base class. The message names the cause and the way out."""


class InputError(Lj3dkitError, ValueError):
    """A file, option or parameter cannot be used."""


class PluginError(Lj3dkitError):
    """A plugin cannot be loaded or broke its contract."""
