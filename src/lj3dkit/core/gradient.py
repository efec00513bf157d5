"""Minimises an objective off the lattice. Slopes come from the plugins' own functions, at two close distances."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache
from typing import Any

import numpy as np

from lj3dkit.contacts import Pairs
from lj3dkit.core._forces import accumulate, measure
from lj3dkit.core.objective import CLOSEST, DISTANCES, Objective, by_type, reach
from lj3dkit.core.smoothing import USE_LATTICE, smoothed
from lj3dkit.errors import InputError
from lj3dkit.genome import Bins
from lj3dkit.terms import ListedPairs

MOST_DENSE_BEADS = 20_000  # for work on every pair of beads
MOST_NEIGHBOURS = 20_000_000  # pairs in a neighbour list; past this, all pairs are walked instead
STRETCH = 2.0**-24  # balances the error of a one-sided difference against rounding
PAIRS_AT_ONCE = 12_000  # a plugin's temporaries stay in the cache, and below the size at which malloc maps pages
SKIN = 0.3  # how far past its reach a neighbour list looks, so that it lasts several steps
PATIENCE = 200  # plain steps gain little each, so this many together must fall short of the tolerance
FURTHEST = 1e100  # squared distances overflow not far past this
NEGLIGIBLE = 1e-12


def check_dense(bins: Bins, what: str) -> None:
    """Refuse work on every pair of beads past the limit."""
    if len(bins) > MOST_DENSE_BEADS:
        raise InputError(
            f"{what} works on every pair of beads, and {len(bins):,} beads are past its limit of {MOST_DENSE_BEADS:,}; "
            "choose a coarser --resolution, or a part of the genome with --chrom or --region"
        )


def pair_rows(beads: int, at_once: int) -> Iterator[Pairs]:
    """Every pair of beads, a few rows of the map at a time."""
    rows, columns = max(1, at_once // beads), np.arange(beads, dtype=np.int32)
    for start in range(0, beads - 1, rows):
        first, second = np.nonzero(columns[start : start + rows, None] < columns)
        yield Pairs((first + start).astype(np.int32), second.astype(np.int32), first).weighted(1)


class Landscape:
    """The energy and gradient of an objective, for one thread. `checkpoint` raises to stop the run."""

    def __init__(
        self,
        objective: Objective,
        checkpoint: Callable[[], None] = lambda: None,
        watch: Callable[[np.ndarray], None] | None = None,
    ) -> None:
        self._objective, self._checkpoint, self._watch = smoothed(objective), checkpoint, watch
        shapes = [self._objective.between_all, *(term.shape for term in self._objective.typed if term.strength.any())]
        self._reach = max(reach(np.abs(shape(DISTANCES)) > NEGLIGIBLE) for shape in shapes)
        self._neighbours: tuple[np.ndarray, Pairs] | None = None  # where the beads were, and the pairs near then

    def __call__(self, xyz: np.ndarray) -> tuple[float, np.ndarray]:
        if not np.abs(xyz).max() < FURTHEST:
            raise InputError("the energy has no minimum: it drives the beads apart without end; check its sign")
        if self._watch:
            self._watch(xyz)
        points = np.vstack([xyz, np.zeros(3)])
        energy, gradient = 0.0, np.zeros_like(points)
        for term in self._terms(xyz):
            for start in range(0, len(term.pairs), PAIRS_AT_ONCE):
                self._checkpoint()
                part = slice(start, start + PAIRS_AT_ONCE)
                pairs, extra = term.pairs[part], () if term.parameter is None else (term.parameter[part],)
                distance = np.empty(len(pairs))
                measure(points, pairs.first, pairs.second, CLOSEST, distance)
                here, further = (term.shape(distance * factor, *extra) for factor in (1, 1 + STRETCH))
                energy += accumulate(
                    points, pairs.first, pairs.second, pairs.weight, distance, here, further, STRETCH, gradient
                )
        energy += sum(curve.add_gradient(xyz, gradient) for curve in self._objective.curves)
        if not np.isfinite(gradient).all():
            raise InputError(f"an energy is infinite at a distance that the optimiser reached; {USE_LATTICE}")
        return energy, gradient[:-1]

    def _terms(self, xyz: np.ndarray) -> Iterator[ListedPairs]:
        yield from self._objective.listed
        if self._reach >= 0:
            near = self._near(xyz)
            if near is None:
                check_dense(self._objective.bins, "an energy whose reach spans the structure")
            for pairs in pair_rows(len(xyz), PAIRS_AT_ONCE) if near is None else [near]:
                yield ListedPairs(pairs, self._objective.between_all)
                yield from (ListedPairs(by_type(term, pairs), term.shape) for term in self._objective.typed)

    def _near(self, xyz: np.ndarray) -> Pairs | None:
        """At least the pairs within reach, or None if they are too many to list."""
        from scipy.spatial import KDTree

        if self._neighbours is not None:
            before, pairs = self._neighbours
            if ((xyz - before) ** 2).sum(axis=1).max() <= (SKIN * self._reach / 2) ** 2:
                return pairs
        tree, radius = KDTree(xyz), (1 + SKIN) * self._reach
        crowd = tree.query_ball_point(xyz[:: len(xyz) // 64 + 1], radius, return_length=True).mean()
        if crowd * len(xyz) / 2 > MOST_NEIGHBOURS:
            return None
        first, second = tree.query_pairs(radius, output_type="ndarray").T.astype(np.int32)
        self._neighbours = xyz.copy(), Pairs(first, second, first).weighted(1)
        return self._neighbours[1]


class _OneBlasThread:
    """BLAS's own threads make L-BFGS ten times slower, and its sums depend on their number.

    The limit holds for the whole process, so the first thread to enter sets it and the last to leave lifts it.
    """

    def __init__(self) -> None:
        self._lock, self._users, self._limit = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.close()


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


_ONE_BLAS_THREAD = _OneBlasThread()


def minimise(landscape: Landscape, xyz: np.ndarray, steps: int, tolerance: float) -> tuple[np.ndarray, list[float]]:
    """L-BFGS, until a step gains less than `tolerance` of the energy. Return the points and each step's energy."""
    from scipy.optimize import OptimizeResult, minimize

    energies: list[float] = []

    def flat(x: np.ndarray) -> tuple[float, np.ndarray]:
        energy, gradient = landscape(x.reshape(-1, 3))
        if not energies:
            energies.append(energy)
        return energy, gradient.ravel()

    def record(intermediate_result: OptimizeResult) -> None:
        energies.append(float(intermediate_result.fun))

    options: Any = {"maxiter": steps, "maxfun": 20 * steps, "ftol": tolerance, "gtol": 0, "maxls": 40}
    with _ONE_BLAS_THREAD:
        found = minimize(flat, xyz.ravel(), jac=True, method="L-BFGS-B", callback=record, options=options)
    return found.x.reshape(-1, 3), energies


def descend(
    landscape: Landscape, xyz: np.ndarray, steps: int, tolerance: float, rate: float
) -> tuple[np.ndarray, list[float]]:
    """Plain steps of `rate` x gradient. One that would raise the energy is not taken, and halves the rate."""
    energy, gradient = landscape(xyz)
    energies = [energy]
    for _ in range(steps):
        trial = xyz - rate * gradient
        energy, slope = landscape(trial)
        if energy > energies[-1]:
            rate /= 2
            continue
        xyz, gradient = trial, slope
        energies.append(energy)
        if len(energies) > PATIENCE and energies[-PATIENCE] - energy <= tolerance * abs(energy):
            break
    return xyz, energies
