"""Every criterion for one structure, as a flat dictionary. docs/harness.md defines the keys."""

from itertools import combinations

import numpy as np

from lj3dkit.analysis.comparison import match_loci
from lj3dkit.analysis.fit import bond_length, contacts_satisfied
from lj3dkit.analysis.heldout import held_out_error
from lj3dkit.analysis.imaging import Measured, imaging_agreement
from lj3dkit.analysis.loci import Links
from lj3dkit.analysis.polymer import TrackPoints, contact_probability, radial_correlation
from lj3dkit.analysis.statistics import mann_whitney, spearman
from lj3dkit.analysis.superposition import radius_of_gyration, rmsd
from lj3dkit.analysis.theta import theta_blocks, theta_classes, theta_summary
from lj3dkit.contacts import Contacts, Pairs
from lj3dkit.errors import InputError
from lj3dkit.structure import Structure

# Theta is for single cells. Past the first number of pairs it drops terms below 0.0004; past the second it is skipped.
EXACT_THETA_PAIRS, MAX_THETA_PAIRS = 20_000, 2_000_000


def evaluate(
    structure: Structure,
    contacts: Contacts,
    *,
    test: Contacts | None = None,
    reference: Structure | None = None,
    track: TrackPoints | None = None,
    measured: Measured | None = None,
    within: float | None = None,
) -> dict[str, float]:
    """Score `structure` on `contacts`, and on whatever else is given. An undefined score is NaN.

    Held-out error uses `test`; it means something only for contacts that the structure was not folded on.
    `within` is the distance at which beads touch, by default 2.5 median bond lengths.
    """
    if within is not None and not 0 < within < np.inf:
        raise InputError(f"--within must be a distance above 0, not {within}")
    if not np.isfinite(structure.xyz).all():
        raise InputError("a structure can only be scored on finite coordinates; remove the beads that have none")
    links = Links.of(structure, contacts)
    pairs = links.pairs()
    scores = {
        "beads": len(structure.bins),
        "contacts": round(links.weight.sum()),
        "contacts_left_out": round(contacts.count.sum() - links.weight.sum()),
        "satisfied": contacts_satisfied(structure, pairs, within) if len(pairs) else np.nan,
        "spearman": spearman(pairs.weight, pairs.distances(structure.xyz)),
        **(_theta_scores(structure, pairs) if len(pairs) <= MAX_THETA_PAIRS else {}),
        "bond_length": bond_length(structure),
        "radius_of_gyration": radius_of_gyration(structure.xyz),
    }
    curve = contact_probability(structure, within)
    shortest = 3 * structure.bins.resolution  # closer beads always touch
    scores["contact_slope"] = curve.slope(shortest)
    scores["contact_slope_under_10mb"] = curve.slope(shortest, 10e6)
    scores["contact_slope_20_40mb"] = curve.slope(20e6, 40e6)
    if test is not None:
        scores |= held_out_error(links if test is contacts else Links.of(structure, test))
    if reference is not None:
        matched = match_loci(structure, reference)
        scores["rmsd"] = rmsd(matched.xyz, matched.reference)
    if track is not None:
        scores["radial"] = radial_correlation(structure, track)
    if measured is not None:
        scores |= imaging_agreement(structure, measured)
    return scores


def _theta_scores(structure: Structure, pairs: Pairs) -> dict[str, float]:
    window = None if len(pairs) <= EXACT_THETA_PAIRS else 3
    correlation, strong = theta_summary(structure, theta_blocks(pairs, structure.bins, window=window))
    classes = theta_classes(structure, strong)
    return (
        {"theta_pearson": correlation}
        | {f"theta_{name}_median": float(np.median(found)) if len(found) else np.nan for name, found in classes.items()}
        | {f"theta_{a}_{b}_p": mann_whitney(classes[a], classes[b]) for a, b in combinations(classes, 2)}
    )
