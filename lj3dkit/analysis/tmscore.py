"""TM-score through tmtools, made independent of size and handedness.

TM-score is the mean of 1 / (1 + (d / d0)^2) over beads, at the superposition that maximises it. Its d0 is in ångströms,
so coordinates are scaled until d0 is a third of the radius of gyration, as it is in a compact protein. That keeps the
score comparable between chain lengths, and so between a chain and its thinned copy.
"""

from itertools import combinations

import numpy as np

from lj3dkit.analysis.superposition import normalised, superpose
from lj3dkit.errors import InputError

FEWEST_BEADS = 3  # tmtools refuses shorter chains
PAIR_BEADS = 500  # the time is nearly cubic in length
ENSEMBLE_BEADS = 112
_SERIAL_WORK = 40 * ENSEMBLE_BEADS**2  # pairs x beads^2 below which starting processes costs more than it saves


def tm_score(a: np.ndarray, b: np.ndarray, max_beads: int | None = PAIR_BEADS) -> float:
    """1 for the same shape, about 0.2 for unrelated ones. Rows correspond; long chains are thinned evenly."""
    return _score(*_prepared(np.stack([a, b]), max_beads))


def pairwise_tm_scores(models: np.ndarray, max_beads: int | None = ENSEMBLE_BEADS, workers: int = 1) -> np.ndarray:
    """`tm_score` between every two of the (models, beads, 3) coordinates, as a symmetric matrix."""
    chains = _prepared(np.asarray(models), max_beads)
    first, second = np.triu_indices(len(chains), 1)
    sides = zip(*combinations(chains, 2), strict=True) if len(first) else ((), ())
    if workers > 1 and len(first) * len(chains[0]) ** 2 > _SERIAL_WORK:
        # tmtools holds the GIL. loky neither forks a threaded process nor imports the caller's script again.
        from loky import ProcessPoolExecutor

        pool = ProcessPoolExecutor(min(workers, len(first)), env={"OPENBLAS_NUM_THREADS": "1"})
        try:
            scores = list(pool.map(_score, *sides, chunksize=min(16, len(first) // workers + 1)))
        finally:
            pool.shutdown(kill_workers=True)  # so that Ctrl-C does not wait for the queue
    else:
        scores = list(map(_score, *sides))
    matrix = np.eye(len(chains))
    matrix[first, second] = matrix[second, first] = scores
    return matrix


def _prepared(models: np.ndarray, max_beads: int | None) -> list[np.ndarray]:
    if not np.isfinite(models).all():
        raise InputError("TM-score needs finite coordinates; remove the beads that have none")
    beads = min(models.shape[1], max_beads or models.shape[1])
    if beads < FEWEST_BEADS:
        raise InputError(f"TM-score needs at least {FEWEST_BEADS} beads and got {beads}; use RMSD instead")
    kept = np.linspace(0, models.shape[1] - 1, beads).round().astype(int)
    d0 = 1.24 * (beads - 15) ** (1 / 3) - 1.8 if beads > 21 else 0.5
    return [3 * d0 * normalised(model[kept]) for model in models]


def _score(a: np.ndarray, b: np.ndarray) -> float:
    from tmtools import tm_align

    sequence = "G" * len(a)
    # The least-squares fit chooses the hand, since tmtools only rotates.
    return float(tm_align(superpose(a, b), b, sequence, sequence, alignment=[sequence, sequence]).tm_norm_chain1)
