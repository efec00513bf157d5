from dataclasses import dataclass

import numpy as np

import lj3dkit


@dataclass(frozen=True)
class ContactSpan(lj3dkit.TellsTypes, lj3dkit.Quick):
    """Span of cis contacts (log2 Mb).

    The mean logarithm of the separation, over a bead's contacts with other beads of its chain. It needs contacts, and
    uses no coordinates.
    """

    def measure(self, specimen: lj3dkit.Specimen) -> np.ndarray | None:
        bins, pairs = specimen.structure.bins, specimen.pairs
        if pairs is None:
            return None
        is_cis = bins.chain[pairs.first] == bins.chain[pairs.second]
        span = np.log2(np.where(is_cis, bins.centre[pairs.second] - bins.centre[pairs.first], np.nan) / 1e6)
        return specimen.over_contacts(span, span)


@lj3dkit.hookimpl
def register_features(register: lj3dkit.Register) -> None:
    register("contact_span", ContactSpan)
