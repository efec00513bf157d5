"""Agreement with distances measured under the microscope."""

from dataclasses import dataclass, replace

import numpy as np

from lj3dkit.analysis.loci import Links
from lj3dkit.analysis.statistics import pearson, spearman
from lj3dkit.contacts import Contacts
from lj3dkit.structure import Structure

_EXPONENTS = np.linspace(0.02, 1, 50)


@dataclass(frozen=True, eq=False)
class Measured:
    """Distances between pairs of loci, in any one unit."""

    loci: Contacts  # one row per pair of probes
    distance: np.ndarray


def imaging_agreement(structure: Structure, measured: Measured) -> dict[str, float]:
    """Correlations between modelled and measured distances.

    Any chain correlates with imaging, because distance grows with genomic separation. So `imaging_baseline` is the
    Pearson correlation of the power of separation that fits these very measurements best, and `imaging_partial` is
    the structure's once that trend is taken out of both sides. Those two use only pairs within a chromosome.
    """
    links = Links.of(structure, replace(measured.loci, count=measured.distance))
    modelled, cis = links.distances(), links.is_cis
    scores = {
        "imaging_pearson": pearson(modelled, links.weight),
        "imaging_spearman": spearman(modelled, links.weight),
        "imaging_pairs": len(links),
    }
    separation, observed = np.abs(links.position[1] - links.position[0])[cis], links.weight[cis]
    fits = np.array([pearson(separation**exponent, observed) for exponent in _EXPONENTS])
    if np.isfinite(fits).all():
        trend = (separation / separation.max()) ** _EXPONENTS[fits.argmax()]
        residuals = [side - np.polyval(np.polyfit(trend, side, 1), trend) for side in (modelled[cis], observed)]
        scores |= {"imaging_baseline": float(fits.max()), "imaging_partial": pearson(*residuals)}
    return scores
