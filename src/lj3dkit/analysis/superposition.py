"""Least-squares superposition. Contacts fix neither size nor handedness, so scaling and mirroring are free."""

import numpy as np

from lj3dkit.errors import InputError


def centre(xyz: np.ndarray) -> np.ndarray:
    """The mean point. `mean(axis=0)` is several times slower on three columns."""
    return np.einsum("ij->j", np.asarray(xyz, np.float64)) / len(xyz)


def radius_of_gyration(xyz: np.ndarray) -> float:
    """The root mean square distance of the points from their centre."""
    return _size(np.asarray(xyz, np.float64) - centre(xyz))


def normalised(xyz: np.ndarray) -> np.ndarray:
    """Centred, with a radius of gyration of 1. Points that all coincide stay at the origin."""
    return _framed(xyz)[0]


def _framed(xyz: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Normalised, with the centre and the radius of gyration that it had."""
    xyz = np.asarray(xyz, np.float64)
    if not np.isfinite(xyz).all():
        raise InputError("structures can only be compared on finite coordinates; remove the beads that have none")
    offsets = xyz - (middle := centre(xyz))
    size = _size(offsets)
    return offsets / (size or 1.0), middle, size


def _size(offsets: np.ndarray) -> float:
    return float(np.sqrt(np.einsum("ij,ij->", offsets, offsets) / len(offsets)))


def superpose(mobile: np.ndarray, target: np.ndarray, fit_on: np.ndarray | slice | None = None) -> np.ndarray:
    """`mobile` moved, turned, mirrored if that fits better, and scaled to the radius of gyration of `target`.

    Rows correspond. `fit_on` picks the rows of both that decide the fit; every row of `mobile` is moved.
    """
    rows = slice(None) if fit_on is None else fit_on
    mobile = np.asarray(mobile, np.float64)
    (moved, start, size), (fixed, end, wanted) = _framed(mobile[rows]), _framed(np.asarray(target)[rows])
    left, _, right = np.linalg.svd(moved.T @ fixed)
    return (mobile - start) @ (wanted / (size or 1.0) * left @ right) + end


def turned_onto(mobile: np.ndarray, target: np.ndarray) -> np.ndarray:
    """`mobile` moved and turned to fit `target`, with its own size and hand."""
    (moved, start, _), (fixed, end, _) = _framed(mobile), _framed(target)
    left, _, right = np.linalg.svd(moved.T @ fixed)
    left[:, -1] *= np.sign(np.linalg.det(left @ right))
    return (mobile - start) @ left @ right + end


def is_mirrored(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether the mirror image of `a` fits `b` better than `a` does. A flat structure is its own mirror image."""
    covariance = normalised(a).T @ normalised(b) / len(a)
    return bool(np.linalg.det(covariance) < 0 and np.linalg.svd(covariance, compute_uv=False)[-1] > 1e-9)


def rmsd(a: np.ndarray, b: np.ndarray) -> float:
    """The RMSD after superposition, in radii of gyration: 0 for one shape, 1.1-1.4 for unrelated ones."""
    return float(pairwise_rmsd(np.stack([a, b]))[0, 1])


def pairwise_rmsd(models: np.ndarray) -> np.ndarray:
    """`rmsd` between every two of the (models, beads, 3) coordinates, as a symmetric matrix."""
    count, beads = len(models), len(models[0])
    axes = np.concatenate([normalised(model).T for model in models])
    covariances = (axes @ axes.T / beads).reshape(count, 3, count, 3).swapaxes(1, 2)
    first, second = np.triu_indices(count, 1)
    overlap = np.linalg.svd(covariances[first, second], compute_uv=False).sum(axis=1)
    matrix = np.zeros((count, count))
    matrix[first, second] = matrix[second, first] = np.sqrt(np.maximum(2 - 2 * overlap, 0))
    return matrix
