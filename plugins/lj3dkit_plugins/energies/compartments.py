from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import lj3dkit
from lj3dkit import parameter


@dataclass(frozen=True)
class Compartments:
    """Like attracts like: E = -strength x a x b x (1 - (d / reach)^2)^2 for any two beads within `reach`.

    a and b are the beads' ranks in a track, in `grades` even steps from -1 to 1, or 0 where it has no value. So A draws
    A and B draws B, A and B repel, and the model keeps its size. The track's sign and unit do not matter.
    """

    track: lj3dkit.File = parameter(
        ...,
        "A bedGraph or bigWig that tells A from B: an eigenvector, CpG density or lamin binding.",
        example="chr1 0 9000000 1\nchr1 9000000 24000000 -1",
    )
    strength: float = parameter(0.12, "The depth of the well between two beads of the top grade.", least=0, most=1000)
    reach: float = parameter(9.0, "In lattice units; the time taken grows with its cube.", least=2, most=100)
    grades: int = parameter(5, "2 splits the beads at the track's median.", least=2, most=15)

    def terms(self, level: lj3dkit.Level) -> Iterator[lj3dkit.Term]:
        track = level.once(("track", self.track), lambda: lj3dkit.load_track(self.track))
        values = track.per_bead(level.bins)
        known = np.sort(values[np.isfinite(values)])
        if not len(known):
            raise lj3dkit.InputError(f"{self.track} has no value in what is folded; check the assembly and region")
        rank = (np.searchsorted(known, values) + np.searchsorted(known, values, "right")) / (2 * len(known))
        types = np.where(np.isfinite(values), rank * self.grades, self.grades).astype(int)
        charge = np.append(np.linspace(-1, 1, self.grades), 0)
        yield lj3dkit.TypedPairs(self.well, types, self.strength * np.outer(charge, charge))

    def well(self, distance: np.ndarray) -> np.ndarray:
        return -(np.maximum(1 - (distance / self.reach) ** 2, 0) ** 2)


@lj3dkit.hookimpl
def register_energies(register: lj3dkit.Register) -> None:
    register("compartments", Compartments)
