from dataclasses import dataclass

import lj3dkit


@dataclass(frozen=True)
class LowestEnergy:
    """The model of lowest energy."""

    def select(self, ensemble: lj3dkit.Ensemble, workers: int) -> int:
        return int(ensemble.energies.argmin())


@lj3dkit.hookimpl
def register_selectors(register: lj3dkit.Register) -> None:
    register("energy", LowestEnergy)
