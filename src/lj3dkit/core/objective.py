"""Terms checked and brought to the three forms that the optimisers know, and their exact total."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from lj3dkit.contacts import Pairs
from lj3dkit.core._partners import tabulated_squares
from lj3dkit.errors import PluginError, blame
from lj3dkit.genome import Bins
from lj3dkit.terms import Bonds, Crowding, Field, ListedPairs, OtherPairs, Shape, Term

SQUARES = tabulated_squares()
# Beads on one site count as a little apart, so that shapes may divide by the distance.
CLOSEST = 1e-3
HIGHEST = 1e18  # finite energies are capped at this, so that no weighted sum overflows
DISTANCES = np.maximum(np.sqrt(SQUARES), CLOSEST)
PAIRS_AT_ONCE = 1 << 20
SIZE_STEPS = 16


@dataclass(frozen=True)
class CheckedShape:
    """`shape`, but a failure, a NaN or a result of the wrong size is reported under its plugin's name."""

    shape: Shape
    owner: str

    def __call__(self, *arguments: np.ndarray) -> np.ndarray:
        with blame(self.owner), np.errstate(all="ignore"):
            values = np.asarray(self.shape(*(np.broadcast_to(a, a.shape) for a in arguments)), np.float64)  # read-only
        expected = np.broadcast_shapes(*(argument.shape for argument in arguments))
        if values.shape != expected:
            raise PluginError(f"{self.owner} returned an array of shape {values.shape} for input of shape {expected}")
        if (np.abs(values) <= HIGHEST).all():
            return values
        if not (values > -np.inf).all():
            where = np.broadcast_to(arguments[0], expected)[~(values > -np.inf)][0]
            raise PluginError(f"{self.owner} returned NaN or -inf at {where:.6g}; use +inf to forbid a distance")
        return np.where(np.isinf(values), values, np.clip(values, -HIGHEST, HIGHEST))


def owner_of(shape: Shape) -> str:
    return f"the {shape.owner}" if isinstance(shape, CheckedShape) else "an energy"


def checked_points(xyz: np.ndarray, beads: int) -> np.ndarray:
    xyz = np.asarray(xyz, np.float64)
    if xyz.shape != (beads, 3) or not np.isfinite(xyz).all():
        raise PluginError(f"it must give {beads:,} finite points, as an array of shape ({beads}, 3), not {xyz.shape}")
    return xyz


def checked_pairs(pairs: Pairs, beads: int, owner: str) -> Pairs:
    """`pairs` in the types that the kernel reads, or a PluginError."""
    if not isinstance(pairs, Pairs):
        raise PluginError(f"{owner} gave {type(pairs).__name__} where lj3dkit.Pairs is expected")
    first, second, weight = (np.asarray(column) for column in (pairs.first, pairs.second, pairs.weight))
    if first.ndim != 1 or not first.shape == second.shape == weight.shape:
        raise PluginError(f"{owner} gave pairs of unequal shapes {first.shape}, {second.shape} and {weight.shape}")
    if len(first) and not ({first.dtype.kind, second.dtype.kind} <= set("iu") and weight.dtype.kind in "biuf"):
        raise PluginError(f"{owner} gave pairs that are not whole bead numbers with real weights")
    if not ((first >= 0) & (first < second) & (second < beads)).all():
        raise PluginError(f"{owner} gave pairs outside 0 <= first < second < {beads}; Pairs.summed puts them in order")
    if not (np.abs(weight) < 1e15).all():
        raise PluginError(f"{owner} gave a weight that is NaN, infinite or beyond 1e15")
    return Pairs(np.asarray(first, np.int32), np.asarray(second, np.int32), np.asarray(weight, np.float64)).read_only()


def cell_keys(cells: np.ndarray) -> np.ndarray:
    """One number for each row of whole cell coordinates."""
    return cells.astype(np.int64) @ [1 << 42, 1 << 21, 1]


def reach(values: np.ndarray) -> float:
    """The distance past which a table is zero; negative if it is zero throughout."""
    used = np.flatnonzero(values)
    return float(DISTANCES[min(used[-1] + 1, len(values) - 1)]) if len(used) else -1


@dataclass(eq=False)
class Objective:
    """The energy of one set of beads. In `listed`, bead number `len(bins)` is the origin."""

    bins: Bins
    listed: list[ListedPairs] = field(default_factory=list)
    all_pairs: list[Shape] = field(default_factory=list)
    crowding: list[Crowding] = field(default_factory=list)

    def add(self, term: Term, owner: str) -> None:
        if not isinstance(term, Term):
            raise PluginError(f"{owner} gave {type(term).__name__} where a term, such as ListedPairs, is expected")
        beads, shape = len(self.bins), CheckedShape(term.shape, owner)
        match term:
            case ListedPairs():
                self._list(term.pairs, shape, term.parameter, owner, beads)
            case Bonds():
                self._list(_pairs(self.bins.bonds, self.bins.bonds + 1, term.weight, owner), shape, None, owner, beads)
            case Field():
                pairs = _pairs(np.arange(beads), np.full(beads, beads), term.weight, owner)
                self._list(pairs, shape, None, owner, beads + 1)
            case OtherPairs():
                self.all_pairs.append(shape)
                if term.excluding is not None:
                    excluded = checked_pairs(term.excluding, beads, owner).weighted(-1)
                    finite = CheckedShape(lambda distance: np.nan_to_num(shape(distance), posinf=0), owner)
                    self._list(excluded, finite, None, owner, beads)
            case Crowding():
                sides = {term.side, *(other.side for other in self.crowding)}
                if len(sides) > 1 or term.side not in range(1, 1001):
                    raise PluginError(f"{owner}: crowding terms need one whole cell side from 1 to 1000, not {sides}")
                self.crowding.append(Crowding(shape, int(term.side), self._sizes(term.size, owner)))

    def _sizes(self, size: np.ndarray | None, owner: str) -> np.ndarray:
        with blame(owner):
            size = np.ones(len(self.bins)) * (
                1 if size is None else np.rint(np.asarray(size) * SIZE_STEPS) / SIZE_STEPS
            )
        if size.ndim > 1 or not ((size > 0) & (size <= SIZE_STEPS)).all():
            raise PluginError(f"{owner} must give each bead a size from 1/{SIZE_STEPS} to {SIZE_STEPS}")
        if self.crowding and (size != self.crowding[0].size).any():
            raise PluginError(f"{owner}: crowding terms must agree on the beads' sizes")
        return size

    def _list(self, pairs: Pairs, shape: Shape, parameter: np.ndarray | None, owner: str, beads: int) -> None:
        term = ListedPairs(checked_pairs(pairs, beads, owner), shape)
        if parameter is not None:
            with blame(owner):
                parameter = np.asarray(parameter, np.float64)
            if parameter.shape != (len(pairs),) or not np.isfinite(parameter).all():
                raise PluginError(f"{owner} must give one finite parameter for each of its {len(pairs)} pairs")
            term = replace(term, parameter=parameter)
        if not term.pairs.weight.all():
            used = term.pairs.weight != 0
            term = ListedPairs(term.pairs[used], shape, None if term.parameter is None else term.parameter[used])
        if len(term.pairs):
            self.listed.append(term)

    def between_all(self, distance: np.ndarray) -> np.ndarray:
        """The energy that any two beads have at `distance`."""
        return sum((shape(distance) for shape in self.all_pairs), np.zeros(distance.shape))

    def total(self, xyz: np.ndarray) -> float:
        """The energy from the plugins' own functions, with crowding on the unshifted grid."""
        return float(sum(energy for _, energy in self._energies(xyz)))

    def shares(self, xyz: np.ndarray) -> dict[str, float]:
        """The total by plugin."""
        shares: dict[str, float] = {}
        for shape, energy in self._energies(xyz):
            shares[owner_of(shape)] = shares.get(owner_of(shape), 0) + float(energy)
        return shares

    def _energies(self, xyz: np.ndarray) -> Iterator[tuple[Shape, float]]:
        points = np.vstack([xyz, np.zeros(3)])
        for term in self.listed:
            for start in range(0, len(term.pairs), PAIRS_AT_ONCE):
                part = slice(start, start + PAIRS_AT_ONCE)
                distance = np.maximum(term.pairs[part].distances(points), CLOSEST)
                values = term.shape(distance) if term.parameter is None else term.shape(distance, term.parameter[part])
                yield term.shape, (term.pairs.weight[part] * values).sum()
        for distance in _distances_within(xyz, reach(self.between_all(DISTANCES))) if self.all_pairs else ():
            yield from ((shape, shape(np.maximum(distance, CLOSEST)).sum()) for shape in self.all_pairs)
        for crowding in self.crowding:
            cell = np.unique(cell_keys(xyz // crowding.side), return_inverse=True)[1]
            yield crowding.shape, crowding.shape(np.bincount(cell, crowding.size)).sum()


def _pairs(first: np.ndarray, second: np.ndarray, weight: np.ndarray | float, owner: str) -> Pairs:
    with blame(owner):
        return Pairs(first, second, np.zeros(len(first))).weighted(weight)


def _distances_within(xyz: np.ndarray, limit: float) -> Iterator[np.ndarray]:
    """The length of every pair no longer than `limit`, and perhaps of others, a part at a time."""
    if len(xyz) ** 2 <= PAIRS_AT_ONCE:
        first, second = np.triu_indices(len(xyz), 1)
        yield Pairs(first, second, first).distances(xyz)
        return
    from scipy.spatial import KDTree

    tree = KDTree(xyz)
    crowd = tree.query_ball_point(xyz[:: len(xyz) // 64], limit, return_length=True).mean()
    rows = max(1, int(PAIRS_AT_ONCE / crowd))
    for start in range(0, len(xyz), rows):
        found = KDTree(xyz[start : start + rows]).sparse_distance_matrix(tree, limit, output_type="ndarray")
        yield found["v"][found["i"] + start < found["j"]]
