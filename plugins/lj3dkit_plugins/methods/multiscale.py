import lj3dkit
from lj3dkit import Part

# Fine levels only settle details, which takes few steps, unless unknown ends must be shared out again.
PACE = {"steps": 36, "effort": 1.45, "growth": 1.35, "sweeps": 120, "round_steps": 1.5}
SHARING = {"phased": 0.03, "finest": True, "reach": 4.0, "sharpening": 0.3, "smoothing": 2, "evenly": 0.45}
MULTISCALE = lj3dkit.Method(
    "Whole genomes of single cells, from coarse to fine. The default for single cells.",
    filter=(Part("duplicates"), Part("covered"), Part("credibility")),
    phaser=Part("predicted", {"clear": 0.05}),
    start=Part("hyperspace", {"if_known": 0.35}),
    imputer=Part("haplotype", SHARING),
    energy=Part("contact"),
    guide=(Part("contact"),),
    add=(Part("chain"), Part("crowding", {"fewest": 250, "detection": 0.55})),
    sampler=(Part("wide"),),
    schedule=Part("multilevel", PACE | {"votes": 4.0, "gather": True, "hardening": 200}),
    selector=Part("rmsd"),
    models=4,
    unit="volume",
    default_for="cell",
)


@lj3dkit.hookimpl
def register_methods(register: lj3dkit.Register) -> None:
    register("multiscale", MULTISCALE)
