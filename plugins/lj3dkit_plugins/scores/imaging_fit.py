from collections.abc import Iterator
from dataclasses import dataclass

import lj3dkit

MEANINGS = {
    "imaging_baseline": "what genomic separation alone achieves",
    "imaging_partial": "agreement beyond genomic separation",
}


@dataclass(frozen=True)
class ImagingAgreement:
    """Correlations of modelled with measured distances, and how much of them goes beyond genomic separation."""

    def score(self, structure: lj3dkit.Structure, evidence: lj3dkit.Evidence) -> Iterator[lj3dkit.ScoreValue]:
        if evidence.measured is not None:
            for name, value in lj3dkit.imaging_agreement(structure, evidence.measured).items():
                yield lj3dkit.ScoreValue(name, value, MEANINGS.get(name, ""))


@lj3dkit.hookimpl
def register_scores(register: lj3dkit.Register) -> None:
    register("imaging-fit", ImagingAgreement)
