"""Terms checked and brought to the forms that the optimisers know, and their exact total."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from lj3dkit.contacts import Pairs
from lj3dkit.core._forces import measure
from lj3dkit.core._kernel import BEND_AXIS
from lj3dkit.core._partners import tabulated_squares
from lj3dkit.core.curves import Curve
from lj3dkit.core.near import pairs_within
from lj3dkit.errors import PluginError, blame
from lj3dkit.genome import Bins
from lj3dkit.terms import Angles, AxialField, Bonds, Crowding, Field, ListedPairs, OtherPairs, Shape, Term, TypedPairs

SQUARES = tabulated_squares()
# Beads on one site count as a little apart, so that shapes may divide by the distance.
CLOSEST = 1e-3
HIGHEST = 1e18  # finite energies are capped at this, so that no weighted sum overflows
DISTANCES = np.maximum(np.sqrt(SQUARES), CLOSEST)
PAIRS_AT_ONCE = 1 << 20
SIZE_STEPS = 16
MOST_TYPES = 32  # each pair of types may need a table
FADED = 1e-9  # of its range: where the total stops following an energy between all pairs
AXES = ("x", "y", "z")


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
    stands_for = None if pairs.stands_for is None else np.asarray(pairs.stands_for, np.float32)
    if stands_for is not None and not (stands_for.shape == first.shape and (stands_for > 0).all()):
        raise PluginError(f"{owner} must give each pair one positive `stands_for`")
    ends = np.asarray(first, np.int32), np.asarray(second, np.int32)
    return Pairs(*ends, np.asarray(weight, np.float64), stands_for).read_only()


def cell_keys(cells: np.ndarray) -> np.ndarray:
    """One number for each row of whole cell coordinates."""
    return cells.astype(np.int64) @ [1 << 42, 1 << 21, 1]


def reach(values: np.ndarray) -> float:
    """The distance past which a table is zero; negative if it is zero throughout."""
    used = np.flatnonzero(values)
    return float(DISTANCES[min(used[-1] + 1, len(values) - 1)]) if len(used) else -1


def faded(values: np.ndarray, negligible: float) -> tuple[np.ndarray, float]:
    """A table less its limit far away, cut off where it is a `negligible` share of its range; and that limit."""
    small, limit = negligible * min(1, np.ptp(values)), float(values[-1])
    if not (np.isfinite(limit) and abs(limit - values[-200]) <= small):
        return values, 0.0
    values = values - limit
    felt = np.flatnonzero(np.abs(values) > small)
    values[felt[-1] + 1 if len(felt) else 0 :] = 0
    return values, limit


@dataclass(eq=False)
class Objective:
    """The energy of one set of beads. In `listed`, bead number `len(bins)` is the origin."""

    bins: Bins
    listed: list[ListedPairs] = field(default_factory=list)
    all_pairs: list[Shape] = field(default_factory=list)
    crowding: list[Crowding] = field(default_factory=list)
    typed: list[TypedPairs] = field(default_factory=list)
    curves: list[Curve] = field(default_factory=list)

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
            case TypedPairs():
                self.typed.append(_checked_types(term, shape, beads))
                if self.joint_types().max() >= MOST_TYPES:
                    raise PluginError(f"{owner}: all typed terms together may tell at most {MOST_TYPES} types apart")
            case Angles():
                bonds = self.bins.bonds
                self._curve(shape, BEND_AXIS, bonds[1:][np.diff(bonds) == 1], term.weight)
            case AxialField():
                if not (isinstance(term.axis, str) and term.axis in AXES):
                    raise PluginError(f"{owner} gave the axis {term.axis!r}; choose 'x', 'y' or 'z'")
                self._curve(shape, AXES.index(term.axis), np.arange(beads), term.weight)
            case Crowding():
                if self.crowding and not shape(np.arange(1, beads * SIZE_STEPS + 1) / SIZE_STEPS).any():
                    return  # it need not share the others' grid
                sides = {term.side, *(other.side for other in self.crowding)}
                if len(sides) > 1 or term.side not in range(1, 1001):
                    raise PluginError(f"{owner}: crowding terms need one whole cell side from 1 to 1000, not {sides}")
                self.crowding.append(Crowding(shape, int(term.side), self._sizes(term.size, owner)))

    def _curve(self, shape: CheckedShape, axis: int, beads: np.ndarray, weight: np.ndarray | float) -> None:
        with blame(shape.owner):
            weight = np.asarray(weight, np.float64)
        if weight.shape not in ((), (len(self.bins),)) or not (np.abs(weight) < 1e15).all():
            raise PluginError(f"{shape.owner} must give one finite weight, or one for each of {len(self.bins)} beads")
        weight = np.broadcast_to(weight, len(self.bins))
        if len(beads := beads[weight[beads] != 0]):
            self.curves.append(Curve(shape, axis, beads, weight[beads]))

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
        if (pairs := checked_pairs(pairs, beads, owner)).stands_for is not None:
            pairs = Pairs(pairs.first, pairs.second, pairs.totals)
        term = ListedPairs(pairs, shape)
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

    def joint_types(self) -> np.ndarray:
        """A number from 0 for each bead, the same for beads that no typed term tells apart."""
        joint = np.zeros(len(self.bins), np.int64)
        for term in self.typed:
            joint = np.unique(joint * len(term.strength) + term.types, return_inverse=True)[1]
        return joint.astype(np.int32)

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
        points = np.zeros((len(self.bins) + 1, 3))
        points[:-1] = xyz
        for term in self.listed:
            for start in range(0, len(term.pairs), PAIRS_AT_ONCE):
                part = slice(start, start + PAIRS_AT_ONCE)
                distance = _lengths(term.pairs[part], points)
                values = term.shape(distance) if term.parameter is None else term.shape(distance, term.parameter[part])
                yield term.shape, (term.pairs.weight[part] * values).sum()
        alike = [TypedPairs(shape, np.zeros(len(xyz), int), np.ones((1, 1))) for shape in self.all_pairs]
        yield from ((typed.shape, _between_all(typed, points[:-1])) for typed in (*alike, *self.typed))
        yield from ((curve.shape, curve.energy(xyz)) for curve in self.curves)
        for crowding in self.crowding:
            cell = np.unique(cell_keys(xyz // crowding.side), return_inverse=True)[1]
            yield crowding.shape, crowding.shape(np.bincount(cell, crowding.size)).sum()


def by_type(term: TypedPairs, pairs: Pairs) -> Pairs:
    """`pairs`, weighted by the strength between their types."""
    if len(term.strength) == 1:
        return pairs.weighted(term.strength[0, 0])
    return pairs.weighted(term.strength.take(term.types[pairs.first] * len(term.strength) + term.types[pairs.second]))


def _lengths(pairs: Pairs, points: np.ndarray) -> np.ndarray:
    measure(points, pairs.first, pairs.second, CLOSEST, distance := np.empty(len(pairs)))
    return distance


def _between_all(term: TypedPairs, xyz: np.ndarray) -> float:
    """Pairs out of reach all have the shape's limit, so they are only counted."""
    values, limit = faded(term.shape(DISTANCES), FADED)
    counts = np.bincount(term.types, minlength=len(term.strength))
    total = limit * (counts @ term.strength @ counts - counts @ term.strength.diagonal()) / 2
    felt = np.count_nonzero(term.strength, axis=1)[term.types] > 0
    if values.any() and felt.any():
        term, xyz = replace(term, types=term.types[felt]), xyz[felt]
        for pairs in pairs_within(xyz, reach(values) if values[-1] == 0 else np.inf):
            distance = _lengths(pairs, xyz)
            total += (by_type(term, pairs).weight * (term.shape(distance) - limit)).sum()
    return total


def _checked_types(term: TypedPairs, shape: CheckedShape, beads: int) -> TypedPairs:
    with blame(owner := shape.owner):
        types, strength = np.asarray(term.types), np.array(term.strength, np.float64)
    if strength.ndim != 2 or not np.array_equal(strength, strength.T) or not (np.abs(strength) < 1e15).all():
        raise PluginError(f"{owner} must give the strengths between types as a finite, symmetric matrix")
    if types.shape != (beads,) or types.dtype.kind not in "biu" or not 0 <= types.min() <= types.max() < len(strength):
        raise PluginError(f"{owner} must give each of {beads} beads a whole type from 0 to {len(strength) - 1}")
    if np.isinf(shape(DISTANCES)).any():
        raise PluginError(f"{owner} forbids a distance by type; give it a high cost, or forbid it with OtherPairs")
    return TypedPairs(shape, types.astype(np.int64), strength)


def _pairs(first: np.ndarray, second: np.ndarray, weight: np.ndarray | float, owner: str) -> Pairs:
    with blame(owner):
        return Pairs(first, second, np.zeros(len(first))).weighted(weight)
