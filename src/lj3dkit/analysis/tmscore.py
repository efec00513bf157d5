"""TM-score through tmtools, made independent of size and handedness.

TM-score is the mean of 1 / (1 + (d / d0)^2) over beads, at the superposition that maximises it. Its d0 is in ångströms,
so coordinates are scaled until d0 is a third of the radius of gyration, as it is in a compact protein. That keeps the
score comparable between chain lengths. tmtools' search is nearly cubic in length, so it runs on a thinned chain, and
the superposition that it finds is then scored on the beads in between as well.
"""

from functools import partial

import numpy as np

from lj3dkit.analysis.superposition import normalised
from lj3dkit.errors import InputError

FEWEST_BEADS = 3  # tmtools refuses shorter chains
PAIR_BEADS = 200
ENSEMBLE_BEADS = 110
SCREENING_BEADS, FINALISTS = 24, 3
HOPELESS = 0.06  # a hand that screening puts this far behind the other is not tried again
SCORED_BEADS = 2000
D0 = 1 / 3  # in radii of gyration
_SERIAL_WORK = 40 * ENSEMBLE_BEADS**2  # pairs x beads^2 below which starting processes costs more than it saves


def tm_score(a: np.ndarray, b: np.ndarray, max_beads: int | None = PAIR_BEADS) -> float:
    """1 for the same shape, about 0.2 for unrelated ones. Rows correspond; the search uses `max_beads` of them."""
    return max(tm_scores_by_hand(a, b, max_beads))


def tm_scores_by_hand(a: np.ndarray, b: np.ndarray, max_beads: int | None = PAIR_BEADS) -> tuple[float, float]:
    """The TM-score of `a`, and that of its mirror image. The hand of the least RMSD need not be the better."""
    same, mirror = _by_hand(np.stack([a, b]), max_beads, 1)[0, 1].tolist()
    return same, mirror


def pairwise_tm_scores(models: np.ndarray, max_beads: int | None = ENSEMBLE_BEADS, workers: int = 1) -> np.ndarray:
    """`tm_score` between every two of the (models, beads, 3) coordinates, as a symmetric matrix."""
    return _by_hand(np.asarray(models), max_beads, workers).max(axis=2)


def most_typical(models: np.ndarray, max_beads: int | None = ENSEMBLE_BEADS, workers: int = 1) -> int:
    """The model of highest mean TM-score to the others.

    A search on a few beads already orders the models well, so only its best three are scored with `max_beads`.
    """
    models = np.asarray(models)
    if len(models) < 2 or min(models.shape[1], max_beads or models.shape[1]) <= SCREENING_BEADS:
        return int(pairwise_tm_scores(models, max_beads, workers).sum(axis=1).argmax())
    screened = _by_hand(models, SCREENING_BEADS, workers)
    is_finalist = np.zeros(len(models), bool)
    is_finalist[np.argsort(-screened.max(axis=2).sum(axis=1))[:FINALISTS]] = True
    hopeful = screened > screened.max(axis=2, keepdims=True) - HOPELESS
    wanted = (is_finalist[:, None] | is_finalist)[..., None] & hopeful
    return int((_by_hand(models, max_beads, workers, wanted).max(axis=2).sum(axis=1) * is_finalist).argmax())


def _by_hand(models: np.ndarray, max_beads: int | None, workers: int, wanted: np.ndarray | bool = True) -> np.ndarray:
    """Scores by model, model and hand; 0 where they are not `wanted`."""
    scores = np.zeros((len(models), len(models), 2))
    scores[np.eye(len(models), dtype=bool), 0] = 1
    first, second, hand = np.nonzero(np.triu(np.ones(scores.shape[:2], bool), 1)[..., None] & [True, True] & wanted)
    scores[first, second, hand] = scores[second, first, hand] = _scores(models, first, second, hand, max_beads, workers)
    return scores


def _scores(
    models: np.ndarray, first: np.ndarray, second: np.ndarray, hand: np.ndarray, max_beads: int | None, workers: int
) -> list[float]:
    beads = min(models.shape[1], max_beads or models.shape[1])
    if not np.isfinite(models).all():
        raise InputError("TM-score needs finite coordinates; remove the beads that have none")
    if beads < FEWEST_BEADS:
        raise InputError(f"TM-score needs at least {FEWEST_BEADS} beads and got {beads}; use RMSD instead")
    chains = [normalised(_thinned(model, max(beads, SCORED_BEADS))) for model in models]
    hands = chains, [-chain for chain in chains]  # tmtools only rotates
    score = partial(_score, beads=beads)
    sides = [hands[side][model] for side, model in zip(hand, first, strict=True)], [chains[model] for model in second]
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

    angstroms = (1.24 * (beads - 15) ** (1 / 3) - 1.8 if beads > 21 else 0.5) / D0
    sequence = "G" * beads
    found = tm_align(
        angstroms * _thinned(a, beads), angstroms * _thinned(b, beads), sequence, sequence, alignment=[sequence] * 2
    )
    apart = a @ found.u.T + found.t / angstroms - b
    return float(np.mean(1 / (1 + (apart**2).sum(axis=1) / D0**2)))
