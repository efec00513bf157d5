"""The hooks. Each is called once, at set-up, with `register(name, thing)`."""

from collections.abc import Callable
from typing import Any

import pluggy

hookspec = pluggy.HookspecMarker("lj3dkit")
hookimpl = pluggy.HookimplMarker("lj3dkit")

Register = Callable[[str, Any], None]


@hookspec
def register_readers(register: Register) -> None:
    """Offer formats of contact files."""


@hookspec
def register_filters(register: Register) -> None:
    """Offer ways to clean and weigh contacts."""


@hookspec
def register_phasers(register: Register) -> None:
    """Offer ways to settle a cell's chains, and which of them each contact may join."""


@hookspec
def register_starts(register: Register) -> None:
    """Offer first positions for the beads."""


@hookspec
def register_schedules(register: Register) -> None:
    """Offer ways to drive the optimisers from a start to one model."""


@hookspec
def register_imputers(register: Register) -> None:
    """Offer ways to turn contacts into weighted pairs."""


@hookspec
def register_energies(register: Register) -> None:
    """Offer energies and constraints."""


@hookspec
def register_samplers(register: Register) -> None:
    """Offer ways to move beads on the lattice."""


@hookspec
def register_selectors(register: Register) -> None:
    """Offer ways to choose one model of an ensemble."""


@hookspec
def register_scores(register: Register) -> None:
    """Offer ways to judge a structure."""


@hookspec
def register_features(register: Register) -> None:
    """Offer things to measure at each locus or chromosome of a structure."""


@hookspec
def register_methods(register: Register) -> None:
    """Offer named recipes of the above."""


@hookspec
def register_defaults(register: Register) -> None:
    """Offer a `Part`, under a role's name, for methods that leave that role open. The first offer holds."""
