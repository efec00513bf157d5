"""The parts of a method that names none for a role."""

import lj3dkit

PLAIN = {"filter": "covered", "phaser": "phases", "start": "chains", "sampler": "step", "selector": "energy"}


@lj3dkit.hookimpl
def register_defaults(register: lj3dkit.Register) -> None:
    for role, name in PLAIN.items():
        register(role, lj3dkit.Part(name))
