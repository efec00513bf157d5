from dataclasses import dataclass

import lj3dkit


@dataclass(frozen=True)
class Medoid:
    """The model of lowest mean RMSD to the others, allowing for size and mirror image. Of two, the lower in energy."""

    def select(self, ensemble: lj3dkit.Ensemble, workers: int) -> int:
        scores = lj3dkit.pairwise_rmsd(ensemble.xyz).sum(axis=1) if len(ensemble) > 2 else ensemble.energies
        return int(scores.argmin())


@lj3dkit.hookimpl
def register_selectors(register: lj3dkit.Register) -> None:
    register("rmsd", Medoid)
