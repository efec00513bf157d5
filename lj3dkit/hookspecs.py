"""The hooks. Each is called once, at set-up, with `register(name, thing)`."""

from collections.abc import Callable
from typing import Any

import pluggy

from lj3dkit.contracts import Energy, Imputer, Method, Sampler, Selector

hookspec = pluggy.HookspecMarker("lj3dkit")
hookimpl = pluggy.HookimplMarker("lj3dkit")

Register = Callable[[str, Any], None]

KIND_OF_HOOK = {
    "register_imputers": "imputer",
    "register_energies": "energy",
    "register_samplers": "sampler",
    "register_selectors": "selector",
    "register_methods": "method",
}


@hookspec
def register_imputers(register: Callable[[str, type[Imputer]], None]) -> None:
    """Offer ways to turn contacts into weighted pairs."""


@hookspec
def register_energies(register: Callable[[str, type[Energy]], None]) -> None:
    """Offer energies and constraints."""


@hookspec
def register_samplers(register: Callable[[str, type[Sampler]], None]) -> None:
    """Offer ways to move beads."""


@hookspec
def register_selectors(register: Callable[[str, type[Selector]], None]) -> None:
    """Offer ways to choose one model of an ensemble."""


@hookspec
def register_methods(register: Callable[[str, Method], None]) -> None:
    """Offer named recipes of the above."""
