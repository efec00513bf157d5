from dataclasses import dataclass

import lj3dkit


@dataclass(frozen=True)
class HighestTMScore:
    """The model of highest mean TM-score to the others, allowing for size and mirror image."""

    beads: int = lj3dkit.parameter(112, "Chains are thinned to this many beads: the time is cubic.", least=3, most=3000)

    def select(self, ensemble: lj3dkit.Ensemble, workers: int) -> int:
        if len(ensemble.bins) < 3:  # any two beads are the same shape
            return 0
        return lj3dkit.most_typical(ensemble.xyz, self.beads, workers)


@lj3dkit.hookimpl
def register_selectors(register: lj3dkit.Register) -> None:
    register("tmscore", HighestTMScore)
