"""How far to trust a model: whether other folds find it again, whether it predicts contacts, and what is amiss."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lj3dkit.analysis.superposition import pairwise_rmsd, radius_of_gyration, rmsd, superpose
from lj3dkit.folding.build import Built
from lj3dkit.folding.findings import FEWEST_HELD, MOST_NAMED, Symptoms, diagnose
from lj3dkit.folding.layout import Layout
from lj3dkit.folding.prediction import distant_density, distant_span, is_distant, predict, unknown_share, usual_error
from lj3dkit.folding.uncertainty import MOST_COMPARED, Agreement
from lj3dkit.io.tracks import listed
from lj3dkit.structure import Ensemble, refined
from lj3dkit.summary import Summary, Verdict

# In radii of gyration. A cell's are expected errors, set so that the true ones stay under 0.25 and 0.6.
CELL_LIMITS = {Verdict.WELL: 0.18, Verdict.PARTLY: 0.35, Verdict.POORLY: np.inf}
POPULATION_LIMITS = {Verdict.WELL: 0.1, Verdict.PARTLY: 0.35, Verdict.POORLY: np.inf}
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
DENSE = 5  # distant contacts a span: with fewer, folds can agree on an outline that more contacts would change
WELL_WITHIN = 0.25  # of the truth, even if that is a dissenting replicate, or has the tails of homologues traded
UNTESTED = 0.15  # the prediction error to assume where too few contacts can test a fold
WEAKEST = -0.25  # Spearman's r between frequency and distance
ALONE = "one model cannot be checked against another; use --models 2 or more"
ALIKE = "all fits began from one structure, so their agreement proves nothing; fold without it for a verdict"


def judge_cell(
    ensemble: Ensemble, selected: int, support: np.ndarray, built: Built, layout: Layout, cleaning: Mapping[str, Any]
) -> tuple[Summary, np.ndarray | None]:
    """The verdict with its grounds, and each bead's uncertainty if there are replicates."""
    bins, folded, placed = ensemble.bins, built.problem.contacts, layout.contacts
    summary, uncertainty = _repeated(ensemble, support, built), None
    verdict, reason = Verdict.UNKNOWN, ALONE
    if halves := [half.structure for half in built.halves]:
        if held_out := predict([(half.structure, half.unseen, half.seen) for half in built.halves]):
            misfit = held_out.error / usual_error(folded, halves[0].bins)
            summary |= Summary(prediction_error=held_out.error, misfit=misfit)
        agreement = Agreement.of(ensemble, selected, halves, support, layout.copies.arbitrary)
        predicted = held_out.error if held_out else UNTESTED
        error = summary["expected_error"] = agreement.error(predicted, unknown_share(folded))
        distant = placed[is_distant(placed)].binned(bins).per_bead(len(bins))
        size = radius_of_gyration(ensemble.xyz[selected, agreement.judged])
        uncertainty = agreement.per_bead(support, distant) * error * size
        verdict = _within(CELL_LIMITS, error)
        reason = f"the model should lie about {error:.2f} radii of gyration from the truth"
        if verdict == Verdict.WELL and (doubt := _doubt(agreement, error, distant_density(placed))):
            verdict, reason = Verdict.PARTLY, f"{reason}, but {doubt}"
        if strays := agreement.strays:
            reason = f"but for {listed(strays, MOST_NAMED)}, with next to no contacts, {reason}"
    elif len(ensemble) > 1:
        verdict, reason = Verdict.POORLY, "half of the contacts cannot be folded"
        uncertainty = _spread(ensemble, selected, support)

    own = predict([(ensemble[selected], folded, None)])
    held = int(np.count_nonzero(support))
    found = diagnose(Symptoms(layout.copies, placed, cleaning, held, own, verdict, _handicap(built)))
    meaning = OF_A_CELL.get(verdict, "")
    if fatal := [finding["name"] for finding, best in found if best == Verdict.POORLY]:
        verdict, reason, meaning = Verdict.POORLY, f"do not take this for the cell's shape ({', '.join(fatal)})", ""
        summary["expected_error"] = None  # the folds share the fault, so they cannot measure it
    elif verdict == Verdict.WELL and (grave := [finding["name"] for finding, best in found if best == Verdict.PARTLY]):
        verdict, reason, meaning = (
            Verdict.PARTLY,
            "independent folds agree",
            f", but share a fault ({', '.join(grave)})",
        )
    findings = [finding for finding, _ in found]
    return summary | Summary(verdict=verdict, verdict_reason=reason + meaning, findings=findings), uncertainty


def judge_population(
    ensemble: Ensemble, selected: int, support: np.ndarray, built: Built, correlation: float
) -> tuple[Summary, np.ndarray | None]:
    """A population has no true shape to be near, so this asks whether the fit follows the map and is found again."""
    summary, held = _repeated(ensemble, support, built), _held(support)
    verdict, reason, uncertainty = Verdict.UNKNOWN, ALONE, None
    if built.problem.resumption:  # and a population has no halves that begin afresh
        reason = ALIKE
    elif (between := summary["replicate_rmsd"]) is not None:
        verdict = _within(POPULATION_LIMITS, max(between, summary["sampling_error"] or 0))
        amount = f"{between:.2f}" if between >= 0.01 else "under 0.01"
        reason = (
            f"independent fits of the population consensus differ by {amount} radii of gyration, "
            f"{OF_A_POPULATION[verdict]}; this says nothing of how much cells differ"
        )
        uncertainty = _spread(ensemble, selected, support)
    if len(held) < FEWEST_HELD:
        verdict, reason = Verdict.POORLY, f"only {len(held)} beads have a contact, too few to fix a shape"
    elif correlation > WEAKEST:
        verdict, reason = Verdict.POORLY, "the population consensus hardly follows its map, which may be mostly noise"
    return summary | Summary(verdict=verdict, verdict_reason=reason), uncertainty


def _handicap(built: Built) -> str | None:
    if built.problem.bins.resolution >= distant_span(built.problem.contacts):
        return "beads this wide"
    return "the chosen energy" if built.models[0].guidance else None


def _doubt(agreement: Agreement, error: float, density: float) -> str | None:
    """Why a small expected error may still be far off."""
    if density < DENSE:
        return "few contacts join distant loci"
    if agreement.dissent > WELL_WITHIN:
        return f"another fold lies {agreement.dissent:.2f} from it"
    if error**2 + agreement.traded.mean() > WELL_WITHIN**2:
        return "homologues that meet may have traded tails"
    return None


def _repeated(ensemble: Ensemble, support: np.ndarray, built: Built) -> Summary:
    """Folds of two halves differ by twice the error of a fold of all, if that goes as one over the root of depth."""
    summary, held = Summary(replicate_rmsd=None, sampling_error=None), _held(support)
    if len(ensemble) > 1:
        compared = pairwise_rmsd(ensemble.xyz[:MOST_COMPARED, held])
        summary["replicate_rmsd"] = float(compared[np.triu_indices(len(compared), 1)].mean())
    if halves := [half.structure for half in built.halves]:
        summary["sampling_error"] = rmsd(*(refined(half.bins, half.xyz, ensemble.bins)[held] for half in halves)) / 2
    return summary | Summary(expected_error=None, prediction_error=None, misfit=None, findings=[])


def _spread(ensemble: Ensemble, selected: int, support: np.ndarray) -> np.ndarray:
    aligned = np.stack([superpose(model, ensemble.xyz[selected], _held(support)) for model in ensemble.xyz])
    return np.sqrt(aligned.var(axis=0, ddof=1).sum(axis=1))


def _held(support: np.ndarray) -> np.ndarray:
    return np.flatnonzero(support > 0) if support.any() else np.arange(len(support))


def _within(limits: dict[Verdict, float], error: float) -> Verdict:
    return next(verdict for verdict, limit in limits.items() if error <= limit)
