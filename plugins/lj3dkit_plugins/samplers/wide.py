from dataclasses import dataclass

import lj3dkit


@dataclass(frozen=True)
class WideStep:
    """Each bead in turn moves anywhere within a cube around it. Each move keeps detailed balance."""

    longest: int = lj3dkit.parameter(2, "Longest step along each axis.", least=1, most=20)
    share: float = lj3dkit.parameter(1.0, "Attempts per bead in a sweep.", above=0, most=1000)

    def moves(self, level: lj3dkit.Level) -> lj3dkit.Proposer:
        return lj3dkit.Steps(lj3dkit.lattice_vectors(self.longest), in_order=True, share=self.share)


@lj3dkit.hookimpl
def register_samplers(register: lj3dkit.Register) -> None:
    register("wide", WideStep)
