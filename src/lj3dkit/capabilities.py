"""What a plugin can do beyond its kind. It declares a capability by inheriting it, or by having its one member."""

from typing import Any, ClassVar, Protocol, runtime_checkable

import numpy as np

from lj3dkit.contacts import Contacts, Pairs
from lj3dkit.contracts import Level
from lj3dkit.genome import Bins
from lj3dkit.structure import Structure


@runtime_checkable
class Constraint(Protocol):
    """An energy that takes its scale from `level.reference`. It ignores the contacts, so it can only be added."""

    is_constraint: ClassVar[bool] = True


@runtime_checkable
class HasUnit(Protocol):
    def unit(self, level: Level) -> tuple[str, float]:
        """The name of the unit in which models are written, and the lattice units in one."""


@runtime_checkable
class HasFigures(Protocol):
    def figures(self, level: Level, structure: Structure) -> dict[str, float]:
        """An energy's own measures of fit. They go in the summary, and a `Scan` can maximise one."""


@runtime_checkable
class UsesStructure(Protocol):
    """An imputer that is called again as folding goes on, with `level.present`."""

    uses_structure: ClassVar[bool] = True


@runtime_checkable
class SharesHaplotypes(Protocol):
    """An imputer that is given a diploid cell's contacts with their unknown ends, and then `level.present` too."""

    def haplotypes(self, level: Level) -> np.ndarray:
        """Per contact, the chances of the states 00, 01, 10 and 11 in `level.present`."""


@runtime_checkable
class Condenses(Protocol):
    """An imputer that bins the contacts itself, so that the pairs of a large map are never all in memory."""

    def condensed(self, contacts: Contacts, bins: Bins, finest: Bins) -> Pairs:
        """What is to stand in `level.counts` on `bins`, in a fold that ends on `finest`."""


@runtime_checkable
class OptimisesOnly(Protocol):
    """A sampler that gives up detailed balance."""

    optimises_only: ClassVar[bool] = True


@runtime_checkable
class Folded(Protocol):
    """A start that has its overall shape already, which a schedule should keep."""

    is_folded: ClassVar[bool] = True


@runtime_checkable
class Resumes(Protocol):
    """A start whose shape is not of this run's making. It is brought to the size that suits the energy."""

    def resumption(self, level: Level) -> tuple[int, str]:
        """The bead size down to which that shape holds, and a note on where it comes from."""


@runtime_checkable
class LeavesOut(Protocol):
    def unused_roles(self) -> tuple[str, ...]:
        """Which of `start` and `sampler` a schedule has no use for. To ask for such a part is an error."""


@runtime_checkable
class Guided(Protocol):
    def follows_guide(self) -> bool:
        """Whether a schedule lets `problem.guide` find the shape. To ask any other for a guide is an error."""


@runtime_checkable
class PerChain(Protocol):
    """A feature with one number for each chain, and not for each bead."""

    is_per_chain: ClassVar[bool] = True


@runtime_checkable
class NeedsTrans(Protocol):
    """A feature that rests on where chains lie against each other, which cis-only contacts leave to chance."""

    needs_trans: ClassVar[bool] = True


@runtime_checkable
class TellsTypes(Protocol):
    """A feature of beads that goes into the default embedding of cells."""

    tells_types: ClassVar[bool] = True


@runtime_checkable
class AlwaysShown(Protocol):
    """A quick feature of beads that counts among every structure's values, as in the report's 3D view."""

    is_always_shown: ClassVar[bool] = True


@runtime_checkable
class Quick(Protocol):
    """A feature that takes about a microsecond a bead and loads no heavy library, so every report offers it."""

    is_quick: ClassVar[bool] = True


# The kind of plugin that may have each, and the member that shows it.
CAPABILITIES: dict[type, tuple[str, str]] = {
    Constraint: ("energy", "is_constraint"),
    HasUnit: ("energy", "unit"),
    HasFigures: ("energy", "figures"),
    UsesStructure: ("imputer", "uses_structure"),
    SharesHaplotypes: ("imputer", "haplotypes"),
    Condenses: ("imputer", "condensed"),
    OptimisesOnly: ("sampler", "optimises_only"),
    Folded: ("start", "is_folded"),
    Resumes: ("start", "resumption"),
    LeavesOut: ("schedule", "unused_roles"),
    Guided: ("schedule", "follows_guide"),
    PerChain: ("feature", "is_per_chain"),
    NeedsTrans: ("feature", "needs_trans"),
    TellsTypes: ("feature", "tells_types"),
    AlwaysShown: ("feature", "is_always_shown"),
    Quick: ("feature", "is_quick"),
}


def can(plugin: Any, capability: type) -> bool:
    """Whether a plugin, or its class, declares `capability`. A parameter of the same name declares nothing."""
    member = getattr(plugin, CAPABILITIES[capability][1], None)
    return member is True or callable(member)
