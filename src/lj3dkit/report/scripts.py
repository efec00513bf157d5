"""Scripts that open the model in PyMOL and ChimeraX."""

import re
from collections.abc import Sequence
from pathlib import Path

from lj3dkit.analysis.copy_labels import arbitrary_remark
from lj3dkit.analysis.fit import bond_length
from lj3dkit.io.atomic import atomic_file
from lj3dkit.io.structures.atoms import angstroms, chain_ids
from lj3dkit.report.palettes import chain_colours, hex_colours
from lj3dkit.result import Result

TUBE = 0.58  # its width, in median bonds

_PYMOL = """\
# Opens the model as tubes, one object per chromosome: pymol model.pml
# Press play to turn it. To colour by the B-factor column: spectrum b, blue_white_red
{remark}/import os; cmd.cd(os.path.dirname(os.path.abspath(__script__)))
set ignore_case_chain, off
load {model}, beads
hide everything, beads
set cartoon_trace_atoms, 1
set cartoon_tube_radius, {radius:.3g}
set cartoon_sampling, {sampling}
set cartoon_tube_quality, {sides}
set hash_max, {grid}
cartoon tube, beads
show cartoon, beads
{chains}
delete beads
bg_color white
set opaque_background, on
orient
zoom complete=1
mset 1, 180
util.mroll 1, 180, 1
"""

_MOVIE = """\
# Renders one turn as 180 ray-traced frames in a new folder, movie/: pymol -cq movie.pml
/import os; cmd.cd(os.path.dirname(os.path.abspath(__script__))); __script__ = "model.pml"
@model.pml
set ray_trace_frames, 1
set cache_frames, 0
/os.mkdir("movie"); cmd.mpng("movie/frame", width=800, height=800)
"""

_CHIMERAX = """\
# Opens the model as tubes, with a name for each chromosome: chimerax model.cxc
# To turn it: turn y 2 180. To colour by the B-factor column: color bfactor
{remark}open {model} autoStyle false
hide atoms
hide pseudobonds
cartoon
cartoon style width {width:.3g} thickness {width:.3g} xsection round
{chains}
set bgColor white
lighting soft
view
"""


def write_viewer_scripts(result: Result, folder: str | Path, *, overwrite: bool = False) -> list[Path]:
    """Write model.pml, movie.pml and model.cxc beside model.cif or model.pdb; nothing if `folder` has neither."""
    model = next((name for name in ("model.cif", "model.pdb") if Path(folder, name).is_file()), None)
    if model is None:
        return []
    bins = result.ensemble.bins
    pymol, chimerax = [], []
    chains = zip(chain_ids(len(bins.names)), _identifiers(bins.names), hex_colours(chain_colours(bins)), strict=True)
    for chain, name, colour in chains:
        pymol += [f"create {name}, beads and chain {chain}", f"color 0x{colour[1:]}, {name}"]
        chimerax += [f"name {name} /{chain}", f"color /{chain} {colour}"]
    if len(bins.names) == 1:
        pymol[1], chimerax[1] = f"spectrum count, rainbow, {name}", "rainbow"
    # Ray tracing slows with every triangle, and a genome's tubes are too thin for the detail to show.
    sampling, sides, grid = (7, 9, 100) if len(bins) < 2_000 else (2, 6, 300) if len(bins) < 20_000 else (1, 5, 300)
    structure, remark = result.structure, arbitrary_remark(result.ensemble)
    width = TUBE * (bond_length(structure) or 1.0) * angstroms(structure, for_pdb=model == "model.pdb")
    common = {"model": model, "remark": remark and f"# {remark}.\n", "width": width, "radius": width / 2}
    scripts = {
        "model.pml": _PYMOL.format(**common, chains="\n".join(pymol), sampling=sampling, sides=sides, grid=grid),
        "movie.pml": _MOVIE,
        "model.cxc": _CHIMERAX.format(**common, chains="\n".join(chimerax)),
    }
    for name, text in scripts.items():
        with atomic_file(Path(folder, name), overwrite) as scratch:
            scratch.write_text(text, encoding="ascii")
    return [Path(folder, name) for name in scripts]


def _identifiers(names: Sequence[str]) -> list[str]:
    """Distinct words that start with "chr", so that none is a command, a number or a keyword such as `x`."""
    taken: dict[str, str] = {}
    for number, name in enumerate(names, 1):
        word = "chr" + re.sub(r"[^A-Za-z0-9]+", "_", re.sub("(?i)^chr", "", name))[:60]
        while word.lower() in taken:
            word += f"_{number}"
        taken[word.lower()] = word
    return list(taken.values())
