from dataclasses import dataclass

import lj3dkit
from lj3dkit_plugins.samplers.turns import Turns


@dataclass(frozen=True)
class Pivot:
    """A random run of beads turns about the bead beside it, by 7 to 90 degrees. Keeps detailed balance.

    A run has n beads or more with a chance of about 1 / n. One that reaches the end of its chain swings freely.
    """

    longest: int = lj3dkit.parameter(32, "Most beads that turn at once.", least=1, most=4096)
    share: float = lj3dkit.parameter(2.0, "Attempts per bead in a sweep.", above=0, most=1000)

    def moves(self, level: lj3dkit.Level) -> lj3dkit.Proposer:
        return Turns(self.longest, self.share)


@lj3dkit.hookimpl
def register_samplers(register: lj3dkit.Register) -> None:
    register("pivot", Pivot)
