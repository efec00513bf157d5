import lj3dkit
from lj3dkit import Part, Scan

LORENTZIAN = lj3dkit.Method(
    "LorDG's objective for a bulk map: a well around each target distance, weighted by frequency.",
    imputer=Part("none"),
    energy=Part("lorentzian"),
    sampler=(Part("wide"),),
    schedule=Part("gradient", {"coarsest": 400}),
    models=2,
    scans=(Scan("lorentzian.alpha", (0.1, 0.3, 0.5, 0.7, 0.9, 1.1, 1.4, 2.0, 3.0)),),
    while_scanning={"gradient.replicas": 2, "gradient.tolerance": 1e-4},
    consensus=True,
)


@lj3dkit.hookimpl
def register_methods(register: lj3dkit.Register) -> None:
    register("lorentzian", LORENTZIAN)
