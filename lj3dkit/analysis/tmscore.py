"""TM-score through tmtools, made independent of size and handedness.

TM-score is the mean of 1 / (1 + (d / d0)^2) over beads, at the superposition that maximises it. Its d0 is in ångströms,
so coordinates are scaled until d0 is a third of the radius of gyration, as it is in a compact protein. That keeps the
score comparable between chain lengths. tmtools' search is nearly cubic in length, so it runs on a thinned chain, and
the superposition that it finds is then scored on the beads in between as well.
"""

from functools import partial

import numpy as np

from lj3dkit.analysis.superposition import normalised, superpose
from lj3dkit.errors import InputError

FEWEST_BEADS = 3  # tmtools refuses shorter chains
PAIR_BEADS = 200
ENSEMBLE_BEADS = 110
SCREENING_BEADS, FINALISTS = 32, 5
SCORED_BEADS = 2000
D0 = 1 / 3  # in radii of gyration
_SERIAL_WORK = 40 * ENSEMBLE_BEADS**2  # pairs x beads^2 below which starting processes costs more than it saves


def tm_score(a: np.ndarray, b: np.ndarray, max_beads: int | None = PAIR_BEADS) -> float:
    """1 for the same shape, about 0.2 for unrelated ones. Rows correspond; the search uses `max_beads` of them."""
    return float(pairwise_tm_scores(np.stack([a, b]), max_beads)[0, 1])


def pairwise_tm_scores(models: np.ndarray, max_beads: int | None = ENSEMBLE_BEADS, workers: int = 1) -> np.ndarray:
    """`tm_score` between every two of the (models, beads, 3) coordinates, as a symmetric matrix."""
    first, second = np.triu_indices(len(models), 1)
    matrix = np.eye(len(models))
    matrix[first, second] = matrix[second, first] = _scores(np.asarray(models), first, second, max_beads, workers)
    return matrix


def most_typical(models: np.ndarray, max_beads: int | None = ENSEMBLE_BEADS, workers: int = 1) -> int:
    """The model of highest mean TM-score to the others.

    A search on a few beads already orders the models well, so only its best five are scored with `max_beads`.
    """
    models = np.asarray(models)
    if len(models) <= 2 * FINALISTS or min(models.shape[1], max_beads or models.shape[1]) <= SCREENING_BEADS:
        return int(pairwise_tm_scores(models, max_beads, workers).sum(axis=1).argmax())
    finalists = np.argsort(-pairwise_tm_scores(models, SCREENING_BEADS, workers).sum(axis=1))[:FINALISTS]
    rank, other = np.nonzero(finalists[:, None] != np.arange(len(models)))
    return int(finalists[np.bincount(rank, _scores(models, finalists[rank], other, max_beads, workers)).argmax()])


def _scores(
    models: np.ndarray, first: np.ndarray, second: np.ndarray, max_beads: int | None, workers: int
) -> list[float]:
    beads = min(models.shape[1], max_beads or models.shape[1])
    if not np.isfinite(models).all():
        raise InputError("TM-score needs finite coordinates; remove the beads that have none")
    if beads < FEWEST_BEADS:
        raise InputError(f"TM-score needs at least {FEWEST_BEADS} beads and got {beads}; use RMSD instead")
    chains = [normalised(_thinned(model, max(beads, SCORED_BEADS))) for model in models]
    score = partial(_score, beads=beads)
    sides = [chains[model] for model in first], [chains[model] for model in second]
    if workers > 1 and len(first) * beads**2 > _SERIAL_WORK:
        # tmtools holds the GIL. loky neither forks a threaded process nor imports the caller's script again.
        from loky import ProcessPoolExecutor

        pool = ProcessPoolExecutor(min(workers, len(first)), env={"OPENBLAS_NUM_THREADS": "1"})
        try:
            return list(pool.map(score, *sides, chunksize=min(16, len(first) // workers + 1)))
        finally:
            pool.shutdown(kill_workers=True)  # so that Ctrl-C does not wait for the queue
    return list(map(score, *sides))


def _thinned(xyz: np.ndarray, beads: int) -> np.ndarray:
    return xyz[np.linspace(0, len(xyz) - 1, min(beads, len(xyz))).round().astype(int)]


def _score(a: np.ndarray, b: np.ndarray, beads: int) -> float:
    from tmtools import tm_align

    a = superpose(a, b)  # chooses the hand, since tmtools only rotates
    angstroms = (1.24 * (beads - 15) ** (1 / 3) - 1.8 if beads > 21 else 0.5) / D0
    sequence = "G" * beads
    found = tm_align(
        angstroms * _thinned(a, beads), angstroms * _thinned(b, beads), sequence, sequence, alignment=[sequence] * 2
    )
    apart = a @ found.u.T + found.t / angstroms - b
    return float(np.mean(1 / (1 + (apart**2).sum(axis=1) / D0**2)))
