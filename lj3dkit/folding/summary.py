"""How far to trust a result: agreement between replicates, each bead's support, and a verdict."""

from dataclasses import replace
from typing import Any

import numpy as np

from lj3dkit.analysis.fit import contacts_satisfied
from lj3dkit.analysis.superposition import pairwise_rmsd, superpose
from lj3dkit.contacts import Pairs
from lj3dkit.structure import Ensemble

# RMSD between replicates, in radii of gyration. Unrelated structures give over 1.
WELL_DETERMINED, PARTLY_DETERMINED = 0.15, 0.5
MOST_COMPARED = 50


def assess(ensemble: Ensemble, selected: int, pairs: Pairs) -> tuple[Ensemble, dict[str, Any]]:
    """The ensemble with per-bead `support` and `uncertainty`, and the figures of the summary."""
    support = pairs.per_bead(len(ensemble.bins))
    values, rmsd = {"support": support}, None
    if len(ensemble) > 1:
        supported = support > 0
        chosen = ensemble.xyz[selected]
        aligned = np.stack([superpose(model, chosen, supported) for model in ensemble.xyz])
        values["uncertainty"] = np.sqrt(aligned.var(axis=0, ddof=1).sum(axis=1))
        compared = pairwise_rmsd(ensemble.xyz[:MOST_COMPARED, supported])
        rmsd = float(compared[np.triu_indices(len(compared), 1)].mean())
    satisfied = contacts_satisfied(ensemble[selected], pairs)
    verdict, reason = _verdict(rmsd)
    figures = {
        "verdict": verdict,
        "verdict_reason": reason,
        "replicate_rmsd": rmsd,
        "contacts_satisfied": satisfied,
        "unsupported_beads": int((support == 0).sum()),
        "per_bead": {name: _spread(column) for name, column in values.items()},
    }
    return replace(ensemble, values=values), figures


def _verdict(rmsd: float | None) -> tuple[str, str]:
    if rmsd is None:
        return "not assessed", "one model cannot be checked against another; use --models 2 or more"
    agreement = f"independent models differ by {rmsd:.2f} radii of gyration"
    if rmsd <= WELL_DETERMINED:
        return "well determined", f"{agreement}, so the contacts fix the shape"
    if rmsd <= PARTLY_DETERMINED:
        return (
            "partly determined",
            f"{agreement}: trust the overall arrangement, and details only where uncertainty is low",
        )
    return "poorly determined", f"{agreement}: the contacts allow many shapes, and this is only one of them"


def _spread(column: np.ndarray) -> dict[str, float]:
    """np.quantile would import numpy.ma, which takes longer than the rest of the summary."""
    ordered = np.sort(column)
    shares = {"min": 0, "median": 0.5, "p90": 0.9, "max": 1}
    return {name: float(ordered[round(share * (len(ordered) - 1))]) for name, share in shares.items()}
