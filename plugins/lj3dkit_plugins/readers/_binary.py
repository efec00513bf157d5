"""What coolers and .hic files share: levels of resolution, and stored weights."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np

from lj3dkit import InputError, Lj3dkitError, reading
from lj3dkit.reading import ContactFile, format_size

WEIGHTS = ("weight", "KR", "SCALE", "GW_KR", "GW_SCALE", "ICE", "VC_SQRT", "VC")  # VC only begins to balance


@contextmanager
def explained(file: ContactFile, kind: str) -> Iterator[None]:
    try:
        yield
    except Lj3dkitError:
        raise
    except (OSError, RuntimeError, LookupError, ValueError, TypeError, OverflowError) as error:
        raise InputError(f"{file.path} is not a readable {kind}; is it truncated or damaged? ({error})") from error


def choose_level(file: ContactFile, stored: Sequence[int], sizes: Mapping[str, int]) -> int:
    """The coarsest stored resolution that divides the one asked for."""
    choices, options = ", ".join(map(format_size, sorted(stored))), file.options
    if file.resolution is None:
        window, chosen = options.window, sum(size for name, size in sizes.items() if not options.leaves_out(name))
        length = window.end - window.start if window and len(options.chosen) == 1 else chosen
        level = min((level for level in stored if length <= level * reading.USUAL_BINS), default=max(stored))
        file.notes.append(f"Of the stored resolutions ({choices}), {format_size(level)} is read.")
        return level
    if divisors := [level for level in stored if file.resolution % level == 0]:
        return max(divisors)
    raise InputError(
        f"{file.path} cannot give a resolution of {format_size(file.resolution)}; it holds {choices}. "
        "Choose one of these, or a whole multiple"
    )


def check_weights(file: ContactFile, stored: Sequence[str]) -> None:
    """Make sure of the weights that were asked for, and say that they are applied."""
    if (name := file.options.weights) and name not in stored:
        raise InputError(f"{file.path} has no weights called {name!r}; it has {reading.listed(stored) or 'none'}")
    file.notes += [f"The stored weights {name!r} are applied."] if name else []


def best_weights(weights: Mapping[str, np.ndarray]) -> str | None:
    """Of weights for the selected bins, the first that has a value for most, and for nearly as many as any other has.

    KR often fails on some chromosomes, which it would then drop.
    """
    covered = {name: np.mean((values > 0) & (values < np.inf)) for name, values in weights.items() if len(values)}
    return next((name for name, share in covered.items() if share >= max(0.5, 0.9 * max(covered.values()))), None)


def finite(balanced: np.ndarray) -> np.ndarray:
    """A weight of 0 masks its bin, as NaN does."""
    return np.where(np.isinf(balanced), np.nan, balanced)
