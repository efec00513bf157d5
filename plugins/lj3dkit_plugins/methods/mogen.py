import lj3dkit
from lj3dkit import Part, Scan

MOGEN = lj3dkit.Method(
    "MOGEN's objective for a bulk map: frequent pairs within a contact distance, and the others beyond it.",
    imputer=Part("normalise"),
    energy=Part("mogen"),
    sampler=(Part("wide"),),
    schedule=Part("gradient"),
    models=2,
    scans=(
        Scan("mogen.power", (1.0, 0.5), "satisfied"),
        Scan("mogen.w4", (0.7, 1.0, 1.4, 2.0, 2.8, 4.0, 5.6), "satisfied"),
    ),
    while_scanning={"gradient.replicas": 2},
    consensus=True,
)


@lj3dkit.hookimpl
def register_methods(register: lj3dkit.Register) -> None:
    register("mogen", MOGEN)
