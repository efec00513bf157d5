import lj3dkit
from lj3dkit import Part
from lj3dkit_plugins.calibration import power_law_scans

SAMMON = lj3dkit.Method(
    "Like stress, with more weight on distant pairs. The default for bulk maps.",
    imputer=Part("blocks"),
    energy=Part("sammon"),
    sampler=(Part("wide"),),
    schedule=Part("gradient", {"coarsest": 400}),
    models=2,
    scans=power_law_scans("sammon"),
    while_scanning={"gradient.replicas": 1, "gradient.tolerance": 1e-4},
    consensus=True,
    default_for="population",
)


@lj3dkit.hookimpl
def register_methods(register: lj3dkit.Register) -> None:
    register("sammon", SAMMON)
