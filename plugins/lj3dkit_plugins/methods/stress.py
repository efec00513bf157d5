import lj3dkit
from lj3dkit import Part
from lj3dkit_plugins.calibration import power_law_scans

STRESS = lj3dkit.Method(
    "Relative squared error from target distances for a bulk map, calibrated on FISH if there is any.",
    imputer=Part("none"),
    energy=Part("stress"),
    sampler=(Part("wide"),),
    schedule=Part("gradient", {"coarsest": 400, "kicks": 30}),
    models=4,
    scans=power_law_scans("stress"),
    while_scanning={"gradient.replicas": 2, "gradient.kicks": 0, "gradient.tolerance": 1e-4},
    consensus=True,
)


@lj3dkit.hookimpl
def register_methods(register: lj3dkit.Register) -> None:
    register("stress", STRESS)
