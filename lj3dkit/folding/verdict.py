"""How far to trust models: the agreement between replicates and between halves, and each bead's share of the doubt."""

import numpy as np

from lj3dkit.analysis.superposition import pairwise_rmsd, rmsd, superpose
from lj3dkit.structure import Ensemble
from lj3dkit.summary import Summary, Verdict

# In radii of gyration. Unrelated structures differ by over 1, which makes a sampling error of over 0.5.
LIMITS = {Verdict.WELL: 0.1, Verdict.PARTLY: 0.35, Verdict.POORLY: np.inf}
MOST_COMPARED = 50
FEWEST_HELD = 10  # fewer points always superpose well
OF_A_CELL = {
    Verdict.WELL: ", so the contacts fix the shape",
    Verdict.PARTLY: ": trust the overall arrangement, and details only where uncertainty is low",
    Verdict.POORLY: ": the contacts allow many shapes, and this is only one of them",
}
OF_A_POPULATION = {
    Verdict.WELL: "so the fit is reproducible",
    Verdict.PARTLY: "so trust its outline, and details only where uncertainty is low",
    Verdict.POORLY: "so many shapes fit the map about as well, and this is only one of them",
}


def judge(
    ensemble: Ensemble, selected: int, halves: list[np.ndarray], support: np.ndarray, consensus: bool
) -> tuple[Summary, np.ndarray | None]:
    """The verdict with its grounds, and each bead's uncertainty if there are replicates.

    Folds of two halves differ by twice the error of a fold of all, if that goes as one over the root of the depth.
    """
    if len(ensemble) == 1:
        reason = "one model cannot be checked against another; use --models 2 or more"
        return Summary(verdict=Verdict.UNKNOWN, verdict_reason=reason, replicate_rmsd=None, sampling_error=None), None
    held = np.flatnonzero(support > 0) if support.any() else np.arange(len(support))
    aligned = np.stack([superpose(model, ensemble.xyz[selected], held) for model in [*ensemble.xyz, *halves]])
    variance = aligned[: len(ensemble)].var(axis=0, ddof=1).sum(axis=1)
    compared = pairwise_rmsd(ensemble.xyz[:MOST_COMPARED, held])
    between, sampling = float(compared[np.triu_indices(len(compared), 1)].mean()), None
    found = f"differ by {between:.2f} radii of gyration"
    if halves:
        sampling = rmsd(*(half[held] for half in halves)) / 2
        variance += (((aligned[-1] - aligned[-2]) / 2) ** 2).sum(axis=1)
        found += f", and folding each half of the contacts puts the error near {sampling:.2f}"
    verdict = next(verdict for verdict, limit in LIMITS.items() if max(between, sampling or 0) <= limit)
    reason = f"independent models {found}{OF_A_CELL[verdict]}"
    if consensus:
        meaning = f"{OF_A_POPULATION[verdict]}; this says nothing of how much cells differ"
        reason = f"independent fits of the population consensus {found}, {meaning}"
    if len(held) < FEWEST_HELD:
        verdict, reason = Verdict.POORLY, f"only {len(held)} beads have a contact, too few to fix a shape"
    grounds = Summary(verdict=verdict, verdict_reason=reason, replicate_rmsd=between, sampling_error=sampling)
    return grounds, np.sqrt(variance)
