"""The Lennard-Jones paper's theta: contacts smoothed by a 2D Gaussian, and how a structure follows it."""

import math
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from lj3dkit.analysis.distances import MAX_PAIRS, all_pairs, pair_count, weights_at
from lj3dkit.contacts import Pairs, key_ends, pair_keys
from lj3dkit.errors import InputError
from lj3dkit.genome import Bins
from lj3dkit.structure import Structure

THETA_THRESHOLD = 0.7
THETA_CLASSES = {"high": "θ = 1", "middle": "0.7 < θ < 1", "low": "θ ≤ 0.7"}
NEGLIGIBLE = 1e-6  # the default window leaves out only terms smaller than this
MAX_TERMS = 400_000_000
_BLOCK_TERMS = 500_000


def gaussian_theta(pairs: Pairs, bins: Bins, mu2: float = 2.0, window: int | None = None) -> Pairs:
    """theta(i, j) = sum of exp(-((x - i)^2 + (y - j)^2) / mu2) over contacts (x, y) within `window` beads, up to 1.

    A pair counts once whatever its weight, in both triangles of the map. A contact reaches only beads on the chains
    of its own two ends. The window defaults to the distance past which terms are negligible: 5 beads for mu2 = 2.
    """
    return _joined(list(theta_blocks(pairs, bins, mu2, window)))


def theta_blocks(pairs: Pairs, bins: Bins, mu2: float = 2.0, window: int | None = None) -> Iterator[Pairs]:
    """`gaussian_theta`, a few rows of the map at a time, in bounded memory."""
    if window is None:
        window = int(math.sqrt(-mu2 * math.log(NEGLIGIBLE)))
    window = min(window, int(np.diff(bins.offsets).max()) - 1)
    steps = np.arange(-window, window + 1, dtype=np.int32)
    if len(pairs) * len(steps) ** 2 > MAX_TERMS:
        raise InputError(
            f"smoothing {len(pairs):,} pairs over {window} beads each way takes more than {MAX_TERMS:,} terms; "
            "choose a smaller window or mu2, a coarser resolution, or fewer chromosomes"
        )
    if not len(pairs):
        yield pairs
        return
    kernel = np.exp(-(steps.astype(np.float64) ** 2) / mu2)
    # The mirror image of a contact reaches the upper triangle only from near the diagonal.
    near = pairs.second - pairs.first < 2 * window
    x, y = np.append(pairs.first, pairs.second[near]), np.append(pairs.second, pairs.first[near])
    order = np.argsort(x, kind="stable")
    x, y = x[order], y[order]
    edges = np.unique([0, *x[:: max(_BLOCK_TERMS // len(steps) ** 2, 1)][1:], len(bins)])
    for low, high in pairwise(edges):
        reaching = slice(*np.searchsorted(x, [low - window, high + window]))
        # The Gaussian is separable: spread along the row, then across rows.
        source, column, value = _spread(y[reaching], np.ones(len(x[reaching])), bins, steps, kernel)
        row, column, value = _merged(x[reaching][source], column, value)
        source, row, value = _spread(row, value, bins, steps, kernel)
        column = column[source]
        wanted = (row < column) & (row >= low) & (row < high)
        first, second, theta = _merged(row[wanted], column[wanted], value[wanted])
        yield Pairs(first, second, np.minimum(theta, 1.0))


def _joined(blocks: list[Pairs]) -> Pairs:
    return Pairs(
        *(np.concatenate([getattr(block, name) for block in blocks]) for name in ("first", "second", "weight"))
    )


def _spread(
    bead: np.ndarray, value: np.ndarray, bins: Bins, steps: np.ndarray, kernel: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(index into the input, neighbouring bead on the same chain, its share of the value), step by step."""
    chain, reached = bins.chain[bead], bead + steps[:, None]
    inside = (reached >= bins.offsets[chain]) & (reached < bins.offsets[1:][chain])
    return np.nonzero(inside)[1], reached[inside], (kernel[:, None] * value)[inside]


def _merged(row: np.ndarray, column: np.ndarray, value: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sorted cells with their summed values. The input is a few sorted runs, which a stable sort merges quickly."""
    key = pair_keys(row, column)
    order = np.argsort(key, kind="stable")
    key = key[order]
    starts = np.flatnonzero(np.diff(key, prepend=-1))
    return *key_ends(key[starts]), np.add.reduceat(value[order], starts)


def theta_correlation(structure: Structure, theta: Pairs) -> float:
    """Pearson's r between theta and distance over all pairs of beads, the unlisted ones at theta = 0."""
    return _theta_summary(structure, [theta])[0]


def theta_fit(structure: Structure, pairs: Pairs, window: int | None = None) -> tuple[float, dict[str, np.ndarray]]:
    """`theta_correlation` and `theta_classes` for these contacts, in bounded memory."""
    correlation, strong = _theta_summary(structure, theta_blocks(pairs, structure.bins, window=window))
    return correlation, theta_classes(structure, strong)


def _theta_summary(structure: Structure, blocks: Iterable[Pairs]) -> tuple[float, Pairs]:
    """`theta_correlation`, and the pairs that `theta_classes` needs, from one pass over `theta_blocks`.

    Only the mean and spread of distance are sampled, and only above about 1,400 beads.
    """
    total, sums, strong = pair_count(len(structure.xyz)), np.zeros(3), []
    for block in blocks:
        sums += block.weight.sum(), block.weight @ block.weight, block.weight @ block.distances(structure.xyz)
        strong.append(block[block.weight > THETA_THRESHOLD])
    if not sums[0]:
        return math.nan, _joined(strong)
    mean, square, product = sums / total
    sample = all_pairs(len(structure.xyz)).distances(structure.xyz)
    spread = math.sqrt(max(square - mean**2, 0)) * sample.std()
    return float((product - mean * sample.mean()) / spread) if spread > 0 else math.nan, _joined(strong)


def theta_classes(structure: Structure, theta: Pairs, most: int = MAX_PAIRS) -> dict[str, np.ndarray]:
    """Distances of the bead pairs in the paper's three classes, keyed as in `THETA_CLASSES`.

    The lowest class holds every other pair, since a Gaussian never reaches 0; it is sampled above `most` pairs.
    """
    strong = theta[theta.weight > THETA_THRESHOLD]
    others = all_pairs(len(structure.xyz), most)
    classes = strong[strong.weight >= 1], strong[strong.weight < 1], others[weights_at(strong, others) == 0]
    return {name: pairs.distances(structure.xyz) for name, pairs in zip(THETA_CLASSES, classes, strict=True)}
