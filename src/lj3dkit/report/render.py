"""Draw chains as shaded tubes with NumPy alone, so that a picture needs no viewer and no graphics card."""

import math

import numpy as np
from PIL import Image
from scipy.ndimage import uniform_filter

from lj3dkit.analysis.fit import bond_length
from lj3dkit.structure import Structure

TUBE_RADIUS = 0.3  # in bond lengths
_LIGHT = np.array([-0.35, -0.5, 0.79])
_SUPERSAMPLING = 2


class Tubes:
    """A structure as a dense string of spheres, in pixels, with its longest axis across the picture.

    `bonds` lists the beads that are joined to the next one. `slab` keeps that share of the depth, through the centre.
    """

    def __init__(
        self, structure: Structure, bonds: np.ndarray, colours: np.ndarray, size: int, slab: float | None = None
    ) -> None:
        self.size = size * _SUPERSAMPLING
        xyz = structure.xyz - structure.xyz.mean(axis=0)
        axes = np.linalg.eigh(xyz.T @ xyz)[1][:, ::-1]
        xyz = xyz @ (axes * np.linalg.det(axes))  # a rotation, never a reflection
        xyz -= (xyz.max(axis=0) + xyz.min(axis=0)) / 2
        radius = TUBE_RADIUS * (bond_length(structure) or 1.0)
        reach = max(np.hypot(xyz[:, 0], xyz[:, 2]).max(), np.abs(xyz[:, 1]).max())  # at any angle of the turn
        scale = 0.47 * self.size / (reach + radius)
        self.radius = float(np.clip(radius * scale, 1, self.size / 90))
        xyz *= scale * np.array([1, -1, 1])  # rows of pixels run downward
        self.centre = xyz.mean(axis=0).tolist()
        self.half_slab = np.inf if slab is None else slab * np.ptp(xyz[:, 2]) / 2
        xyz = xyz.astype(np.float32)  # there are millions of spheres
        bond = xyz[bonds + 1] - xyz[bonds]
        spheres = np.ceil(np.linalg.norm(bond, axis=1) / max(1, self.radius / 4)).astype(int)
        own = np.repeat(np.arange(len(bonds), dtype=np.int32), spheres)
        along = np.divide(np.arange(len(own)) - (np.cumsum(spheres) - spheres)[own], spheres[own], dtype=np.float32)
        self.points = np.vstack([xyz, xyz[bonds[own]] + along[:, None] * bond[own]])
        self.colours = np.vstack([colours, colours[bonds[own] + (along > 0.5)]])

    def draw(self, degrees: float = 0) -> Image.Image:
        """The view after turning about the vertical axis."""
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        x, y, z = self.points.T
        x, z = cos * x + sin * z, cos * z - sin * x
        off_centre = np.abs(z - (cos * self.centre[2] - sin * self.centre[0]))
        seen = np.flatnonzero(off_centre <= off_centre.min() + self.half_slab)
        column, row = (np.round(axis[seen] + self.size / 2).astype(np.int32) for axis in (x, y))
        depth, sphere, light = self._nearest(row * self.size + column, z[seen])
        covered = np.isfinite(depth)
        # What lies behind its surroundings is darker, which is what lets the eye untangle the chains.
        window, floor = int(5 * self.radius + self.size / 80), depth[covered].min()
        lifted, cover = (np.reshape(each, (self.size, -1)) for each in (np.where(covered, depth - floor, 0), covered))
        around = uniform_filter(lifted, window) / np.maximum(uniform_filter(cover.astype(np.float32), window), 1e-3)
        buried = np.clip((around - lifted).ravel()[covered] / (1.5 * window), 0, 1)
        lit = light[covered]
        shaded = self.colours[seen[sphere[covered]]] * ((0.42 + 0.62 * lit) * (1 - 0.6 * buried))[:, None]
        pixels = np.full((self.size**2, 3), 255, np.uint8)
        pixels[covered] = np.minimum(shaded + (45 * lit**16 * (1 - buried))[:, None], 255)
        return Image.fromarray(pixels.reshape(self.size, self.size, 3)).reduce(_SUPERSAMPLING)

    def _nearest(self, pixel: np.ndarray, z: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each pixel: the height of the nearest surface, the sphere that it belongs to, and the light on it."""
        depth = np.full(self.size**2, -np.inf, np.float32)
        sphere, light = np.zeros(self.size**2, np.int32), np.zeros(self.size**2, np.float32)
        np.maximum.at(depth, pixel, z)
        front = np.flatnonzero(z == depth[pixel])  # of spheres centred on one pixel, only the nearest can show
        front = front[np.argsort(pixel[front])]
        pixel, z = pixel[front].astype(np.intp), z[front]
        steps = np.arange(-int(self.radius), int(self.radius) + 1)
        for down, right in steps[np.argwhere(np.hypot(steps[:, None], steps) <= self.radius)]:
            bulge = np.sqrt(max(self.radius**2 - down**2 - right**2, 0))
            target, height = pixel + (down * self.size + right), z + np.float32(bulge)
            nearer = np.flatnonzero(height >= depth[target])
            target = target[nearer]
            depth[target], sphere[target] = height[nearer], front[nearer]
            light[target] = max(_LIGHT @ (right, down, bulge) / self.radius, 0)
        return depth, sphere, light
