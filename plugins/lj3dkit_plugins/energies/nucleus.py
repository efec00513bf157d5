from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import lj3dkit

SMALLEST_RADIUS = 4.0  # lattice units: anything smaller is lost between the sites
SLACK = 0.1  # of the radius: the miss that costs one `strength`


def free_radius(level: lj3dkit.Level) -> float:
    """The radius of a ball as spread out as the unconstrained model, which a constraint finds in `level.reference`."""
    assert level.reference is not None
    return max(np.sqrt(5 / 3) * lj3dkit.radius_of_gyration(level.reference), SMALLEST_RADIUS)


def mean_partners(level: lj3dkit.Level) -> float:
    """The mean number of partners. Contacts hold a bead that much harder, so a constraint must pull harder too."""
    return max(1, 2 * len(level.pairs) / len(level.bins))


def envelope(radius: float, weight: float) -> lj3dkit.Field:
    return lj3dkit.Field(lambda distance: (np.maximum(distance / radius - 1, 0) / SLACK) ** 2, weight)


@dataclass(frozen=True)
class Nucleus(lj3dkit.Constraint):
    """A spherical envelope. A bead outside it costs E = strength x partners x (overshoot / a tenth of the radius)^2.

    The radius is `size` times that of a ball as spread out as the model is without constraints.
    """

    size: float = lj3dkit.parameter(1.0, "1 only rounds the model; 0.8 also halves its volume.", least=0.1, most=10)
    strength: float = lj3dkit.parameter(5.0, "Stiffness of the envelope.", above=0, most=1000)

    def terms(self, level: lj3dkit.Level) -> Iterator[lj3dkit.Term]:
        yield envelope(self.size * free_radius(level), self.strength * mean_partners(level))


@lj3dkit.hookimpl
def register_energies(register: lj3dkit.Register) -> None:
    register("nucleus", Nucleus)
