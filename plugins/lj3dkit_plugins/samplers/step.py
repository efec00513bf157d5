from dataclasses import dataclass

import lj3dkit


@dataclass(frozen=True)
class NeighbourStep:
    """A random bead moves to one of its 26 neighbouring sites. Keeps detailed balance."""

    share: float = lj3dkit.parameter(1.0, "Attempts per bead in a sweep.", above=0, most=1000)

    def moves(self, level: lj3dkit.Level) -> lj3dkit.Proposer:
        return lj3dkit.Steps(lj3dkit.lattice_vectors(1), share=self.share)


@lj3dkit.hookimpl
def register_samplers(register: lj3dkit.Register) -> None:
    register("step", NeighbourStep)
