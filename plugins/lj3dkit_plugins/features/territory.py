from dataclasses import dataclass

import numpy as np

import lj3dkit


@dataclass(frozen=True)
class TerritoryGyration(lj3dkit.PerChain, lj3dkit.Quick):
    """Radius of gyration of the chain."""

    def measure(self, specimen: lj3dkit.Specimen) -> np.ndarray:
        return np.sqrt(_variances(specimen).sum(axis=1))


@dataclass(frozen=True)
class TerritoryVolume(lj3dkit.PerChain):
    """Volume of the chain's convex hull."""

    def measure(self, specimen: lj3dkit.Specimen) -> np.ndarray:
        from scipy.spatial import ConvexHull

        xyz, variances = specimen.structure.xyz, _variances(specimen)
        volume, is_solid = 0 * variances[:, 0], variances[:, 0] > 1e-10 * variances[:, 2]
        volume[is_solid] = [ConvexHull(xyz[specimen.chains[chain]]).volume for chain in np.flatnonzero(is_solid)]
        return volume


@dataclass(frozen=True)
class TerritoryAsphericity(lj3dkit.PerChain, lj3dkit.Quick):
    """Shape of the chain (0 ball, 0.25 disc, 1 rod).

    The relative shape anisotropy, 1.5 sum(v^2) / sum(v)^2 - 0.5, of the variances v along the principal axes.
    """

    def measure(self, specimen: lj3dkit.Specimen) -> np.ndarray:
        variances = _variances(specimen)
        total = variances.sum(axis=1)
        return 1.5 * (variances**2).sum(axis=1) / np.where(total > 0, total, np.nan) ** 2 - 0.5


def _variances(specimen: lj3dkit.Specimen) -> np.ndarray:
    """Along each chain's principal axes, the smallest first."""
    xyz, tensors = specimen.structure.xyz, np.zeros((len(specimen.chains), 3, 3))
    for tensor, beads in zip(tensors, specimen.chains, strict=True):
        if len(beads):
            centred = xyz[beads] - xyz[beads].mean(axis=0)
            tensor[:] = centred.T @ centred / len(beads)
    is_empty = np.array([[len(beads) == 0] for beads in specimen.chains])
    return np.where(is_empty, np.nan, np.maximum(np.linalg.eigvalsh(tensors), 0))


@lj3dkit.hookimpl
def register_features(register: lj3dkit.Register) -> None:
    register("territory_gyration", TerritoryGyration)
    register("territory_volume", TerritoryVolume)
    register("territory_asphericity", TerritoryAsphericity)
