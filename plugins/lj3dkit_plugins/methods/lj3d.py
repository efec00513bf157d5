import lj3dkit
from lj3dkit import Part

LJ3D = lj3dkit.Method(
    "The Lennard-Jones paper's method for one chromosome of a single cell, as published.",
    imputer=Part("gaussian", {"d0": 2}),  # further out, a well is under a thousandth of a contact's
    energy=Part("lj"),
    add=(Part("lattice-rules"),),
    sampler=(Part("step"),),
    schedule=Part("staged"),
    selector=Part("tmscore"),
    models=50,
    resolution=500_000,
)


@lj3dkit.hookimpl
def register_methods(register: lj3dkit.Register) -> None:
    register("lj3d", LJ3D)
