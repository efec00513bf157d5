from dataclasses import dataclass

import numpy as np

import lj3dkit
from lj3dkit import parameter


@dataclass(frozen=True)
class SurfaceDepth(lj3dkit.NeedsTrans):
    """Depth below the nuclear surface.

    The surface is what a ball touches that rolls over the beads from outside. It follows flat and lobed nuclei, and
    closed cavities, such as a nucleolus, lie below it. The ball moves on a grid of about two points to a bead.
    """

    probe: float = parameter(0.4, "The ball's radius, in radii of gyration; at least the gaps' size.", above=0, most=2)

    def measure(self, specimen: lj3dkit.Specimen) -> np.ndarray | None:
        from scipy import ndimage
        from scipy.spatial import KDTree

        xyz = specimen.structure.xyz[specimen.mapped]
        gaps = float(np.median(specimen.neighbours(12).distance[specimen.mapped, -1]))
        if not 0 < gaps < np.inf:
            return None
        radius = max(self.probe * lj3dkit.radius_of_gyration(xyz), gaps)
        points = np.clip(2.2 * np.cbrt(len(xyz)), 24, 96)
        step = np.cbrt(np.prod(np.ptp(xyz, axis=0) + 2 * radius)) / points
        xyz = (xyz - xyz.min(axis=0) + radius) / step + 2
        radius, cells = radius / step, tuple(np.rint(xyz).astype(int).T)
        empty = np.ones(np.ceil(xyz.max(axis=0) + radius).astype(int) + 3, bool)
        empty[cells] = False
        spaces = ndimage.label(ndimage.distance_transform_edt(empty) > radius)[0]
        to_outside = ndimage.distance_transform_edt(
            spaces != spaces[0, 0, 0], return_distances=False, return_indices=True
        )
        centres = to_outside[(slice(None), *cells)].T
        # The ball at the nearest point outside grows until it touches a bead, which cancels most of the grid's error.
        _, first, ball = np.unique(np.ravel_multi_index(centres.T, empty.shape), True, True)
        reach = np.asarray(KDTree(xyz, balanced_tree=False).query(centres[first])[0])
        depth = np.full(len(specimen.mapped), np.nan)
        depth[specimen.mapped] = np.maximum(np.linalg.norm(xyz - centres, axis=1) - reach[ball], 0) * step
        return depth


@lj3dkit.hookimpl
def register_features(register: lj3dkit.Register) -> None:
    register("surface_depth", SurfaceDepth)
