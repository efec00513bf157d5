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
        Scan("mogen.w4", (1.0, 0.25, 0.5, 0.7, 1.4, 2.0, 4.0), "mean_satisfied"),
        Scan("mogen.w2", (0.001, 0.1, 1.0), "mean_satisfied"),
        Scan("mogen.w3", (0.001, 0.1, 1.0), "mean_satisfied"),
    ),
    consensus=True,
)


@lj3dkit.hookimpl
def register_methods(register: lj3dkit.Register) -> None:
    register("mogen", MOGEN)
