"""Errors that users can act on. The command line prints them without a traceback."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager


class Lj3dkitError(Exception):
    """Base class. The message names the cause and the way out."""


class InputError(Lj3dkitError, ValueError):
    """A file, option or parameter cannot be used."""


class PluginError(Lj3dkitError):
    """A plugin cannot be loaded or broke its contract."""


@contextmanager
def blame(owner: str) -> Iterator[None]:
    """Report whatever goes wrong in a plugin's code under its name, such as "energy 'morse'"."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except PluginError as error:
        raise error if str(error).startswith(owner) else PluginError(f"{owner}: {error}") from None
    except (Exception, SystemExit) as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        raise PluginError(
            f"{owner} failed: {type(error).__name__}: {error} ({place.filename}, line {place.lineno})"
        ) from error
