import lj3dkit
from lj3dkit import Part

SCL = lj3dkit.Method(
    "SCL, the lattice method for one chromosome of a single cell that the Lennard-Jones paper builds on.",
    imputer=Part("gaussian"),
    energy=Part("scl"),
    add=(Part("lattice-rules", {"longest_bond": 8.0}),),
    sampler=(Part("step"),),
    schedule=Part("staged", {"first_bond": 10**0.5}),
    selector=Part("tmscore"),
    models=50,
    resolution=500_000,
)


@lj3dkit.hookimpl
def register_methods(register: lj3dkit.Register) -> None:
    register("scl", SCL)
