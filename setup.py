"""The Cython build. Metadata is in pyproject.toml."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_namespace_packages, find_packages, setup

# No fast-math and no fused multiply-add, so that a seed gives the same structure on every processor.
FLAGS = [] if sys.platform == "win32" else ["-O3", "-g0", "-ffp-contract=off"]
CHECKED = bool(os.environ.get("LJ3DKIT_BOUNDSCHECK"))

extensions = [
    Extension(".".join(source.relative_to(root).with_suffix("").parts), [str(source)], extra_compile_args=FLAGS)
    for root, package in (("src", "lj3dkit"), ("plugins", "lj3dkit_plugins"))
    for source in sorted(Path(root, package).rglob("*.pyx"))
]
setup(
    packages=find_namespace_packages("src", exclude=["*.__pycache__"]) + find_packages("plugins"),
    package_dir={"lj3dkit": "src/lj3dkit", "lj3dkit_plugins": "plugins/lj3dkit_plugins"},
    ext_modules=cythonize(
        extensions,
        build_dir="build/cython",
        include_path=["src"],
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
            "cpow": True,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
