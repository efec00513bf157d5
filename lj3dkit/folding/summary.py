"""How far to trust a result: agreement between replicates, each bead's support, and a verdict."""

from dataclasses import replace
from typing import Any

import numpy as np

from lj3dkit.analysis.fit import contacts_satisfied
from lj3dkit.analysis.superposition import pairwise_rmsd, rmsd, superpose
from lj3dkit.contacts import Pairs
from lj3dkit.structure import Ensemble

# In radii of gyration. Unrelated structures differ by over 1, which makes a sampling error of over 0.5.
WELL_DETERMINED, PARTLY_DETERMINED = 0.1, 0.35
MOST_COMPARED = 50
FEWEST_HELD = 10  # fewer points always superpose well


def assess(
    ensemble: Ensemble, selected: int, pairs: Pairs, halves: list[np.ndarray]
) -> tuple[Ensemble, dict[str, Any]]:
    """The ensemble with per-bead `support` and `uncertainty`, and the figures of the summary.

    `halves` is empty, or holds two models folded from disjoint halves of the contacts.
    """
    support = pairs.per_bead(len(ensemble.bins))
    values, between_models, sampling_error = {"support": support}, None, None
    if len(ensemble) > 1:
        supported = np.flatnonzero(support > 0) if support.any() else slice(None)
        aligned = np.stack([superpose(model, ensemble.xyz[selected], supported) for model in [*ensemble.xyz, *halves]])
        variance = aligned[: len(ensemble)].var(axis=0, ddof=1).sum(axis=1)
        compared = pairwise_rmsd(ensemble.xyz[:MOST_COMPARED, supported])
        between_models = float(compared[np.triu_indices(len(compared), 1)].mean())
        if halves:
            sampling_error = rmsd(*(half[supported] for half in halves)) / 2
            variance += (((aligned[-1] - aligned[-2]) / 2) ** 2).sum(axis=1)
        values["uncertainty"] = np.sqrt(variance)
    verdict, reason = _verdict(between_models, sampling_error)
    if len(ensemble) > 1 and (held := int((support > 0).sum())) < FEWEST_HELD:
        verdict, reason = "poorly determined", f"only {held} beads have a contact, too few to fix a shape"
    figures = {
        "verdict": verdict,
        "verdict_reason": reason,
        "replicate_rmsd": between_models,
        "sampling_error": sampling_error,
        "contacts_satisfied": contacts_satisfied(ensemble[selected], pairs),
        "unsupported_beads": int((support == 0).sum()),
        "per_bead": {name: _spread(column) for name, column in values.items()},
    }
    return replace(ensemble, values=values), figures


def _verdict(between_models: float | None, sampling_error: float | None) -> tuple[str, str]:
    if between_models is None:
        return "not assessed", "one model cannot be checked against another; use --models 2 or more"
    doubt, found = between_models, f"independent models differ by {between_models:.2f} radii of gyration"
    if sampling_error is not None:
        doubt = max(doubt, sampling_error)
        found += f", and folding each half of the contacts puts the error near {sampling_error:.2f}"
    if doubt <= WELL_DETERMINED:
        return "well determined", f"{found}, so the contacts fix the shape"
    if doubt <= PARTLY_DETERMINED:
        return "partly determined", f"{found}: trust the overall arrangement, and details only where uncertainty is low"
    return "poorly determined", f"{found}: the contacts allow many shapes, and this is only one of them"


def _spread(column: np.ndarray) -> dict[str, float]:
    ordered = np.sort(column)
    shares = {"min": 0, "median": 0.5, "p90": 0.9, "max": 1}
    return {name: float(ordered[round(share * (len(ordered) - 1))]) for name, share in shares.items()}
