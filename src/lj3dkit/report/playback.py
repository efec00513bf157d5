"""A fold's snapshots as files, with a script that plays them in PyMOL."""

from pathlib import Path

import numpy as np

from lj3dkit.analysis.fit import bond_length
from lj3dkit.io.atomic import atomic_file
from lj3dkit.io.results import TRAJECTORY_FRAMES, TRAJECTORY_SCRIPT, TRAJECTORY_TABLE
from lj3dkit.io.structures.atoms import angstroms, chain_ids
from lj3dkit.io.structures.dcd import write_dcd
from lj3dkit.io.tables import write_csv
from lj3dkit.report.palettes import chain_colours, hex_colours
from lj3dkit.result import Trajectory
from lj3dkit.structure import Structure

_PYMOL = """\
# The fold from its start to the model: pymol {script}, then press play.
/import os; cmd.cd(os.path.dirname(os.path.abspath(__script__)))
set ignore_case_chain, off
set defer_builds_mode, 3
load model.cif, fold
load_traj {frames}, fold, 1
hide everything, fold
set stick_radius, {radius:.3g}
show sticks, fold
{colours}
bg_color white
set opaque_background, on
orient fold, {last}
zoom fold, 0, {last}, 1
set movie_fps, 15
mset 1 -{last} {last} x15
"""
STICK = 0.3  # its radius, in median bonds


def write_trajectory(
    trajectory: Trajectory, structure: Structure, folder: str | Path, *, overwrite: bool = False
) -> None:
    """Beside the model.cif of `structure`, on whose scale the frames are."""
    scale, bins, count = angstroms(structure, for_pdb=False), structure.bins, len(trajectory.xyz)
    with atomic_file(Path(folder, TRAJECTORY_FRAMES), overwrite) as scratch, scratch.open("wb") as file:
        write_dcd((trajectory.xyz - structure.xyz.mean(axis=0, dtype=np.float32)) * np.float32(scale), file)
    terms = np.array([*trajectory.energies.values()]).reshape(-1, count)
    rows = zip(range(1, count + 1), trajectory.resolution, np.nansum(terms, axis=0), *terms, strict=True)
    write_csv(Path(folder, TRAJECTORY_TABLE), ["frame", "resolution", "total", *trajectory.energies], rows, overwrite)
    chains = zip(chain_ids(len(bins.names)), hex_colours(chain_colours(bins)), strict=True)
    colours = "\n".join(f"color 0x{colour[1:]}, fold and chain {chain}" for chain, colour in chains)
    script = _PYMOL.format(
        script=TRAJECTORY_SCRIPT,
        frames=TRAJECTORY_FRAMES,
        radius=STICK * (bond_length(structure) or 1.0) * scale,
        colours=colours if len(bins.names) > 1 else "spectrum count, rainbow, fold",
        last=count,
    )
    with atomic_file(Path(folder, TRAJECTORY_SCRIPT), overwrite) as scratch:
        scratch.write_text(script, encoding="ascii")
