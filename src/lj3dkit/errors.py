"""Errors that users can act on. The command line prints them without a traceback."""

import errno
import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

TEMPORARY = "the folder for temporary files (TMPDIR)"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Lj3dkitError(Exception):
    """Base class. The message names the cause and the way out."""


class InputError(Lj3dkitError, ValueError):
    """A file, option or parameter cannot be used."""


class PluginError(Lj3dkitError):
    """A plugin cannot be loaded or broke its contract."""


class DiskFull(Lj3dkitError, OSError):
    """There is no room to write at `filename`."""

    @staticmethod
    def code_of(error: Exception) -> int | None:
        """The system's number, if `error` comes of a lack of room. HDF5 and Arrow give only its words."""
        number = getattr(error, "errno", None)
        return next((code for code in _NO_ROOM if code == number or os.strerror(code) in str(error)), None)

    def __str__(self) -> str:
        return (
            f"cannot write to {self.filename}: the disk is full or a quota is reached ({self.strerror}). "
            "What was finished is kept; free some space and repeat the command"
        )


@contextmanager
def writing_to(place: object) -> Iterator[None]:
    """Report a lack of room as `DiskFull`. The outermost `place` is the one that the user named."""
    try:
        yield
    except Exception as error:
        if not (code := DiskFull.code_of(error)):
            raise
        raise DiskFull(code, os.strerror(code), str(place)) from error


@contextmanager
def blame(owner: str) -> Iterator[None]:
    """Report whatever goes wrong in a plugin's code under its name, such as "energy 'morse'"."""
    try:
        yield
    except (InputError, DiskFull, MemoryError):
        raise
    except PluginError as error:
        raise error if str(error).startswith(owner) else PluginError(f"{owner}: {error}") from None
    except (Exception, SystemExit) as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        raise PluginError(
            f"{owner} failed: {type(error).__name__}: {error} ({place.filename}, line {place.lineno})"
        ) from error
