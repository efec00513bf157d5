import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

import lj3dkit
from lj3dkit_plugins.calibration import Calibration, calibrate
from lj3dkit_plugins.targets import lattice_size, observed, power_law


@dataclass(frozen=True)
class Stress(lj3dkit.HasUnit, lj3dkit.HasFigures):
    """E = (d - D)^2 / D^2 over pairs of frequency f, with D = f^-alpha, or with D fitted to distances from FISH."""

    alpha: float | None = lj3dkit.parameter(
        None, "The exponent that turns frequency into distance; if absent, fitted to FISH, or else 1.", above=0, most=10
    )
    fish: lj3dkit.File | None = lj3dkit.parameter(
        None, "Rows of `chrom1 pos1 chrom2 pos2 distance`, or a square matrix."
    )
    loci: str | None = lj3dkit.parameter(None, "For a matrix: a BED file of its probes, or the region that they tile.")
    low: float = lj3dkit.parameter(0.0, "The curve is level below this quantile of frequency.", least=0, most=1)
    high: float = lj3dkit.parameter(1.0, "The curve is level above this quantile of frequency.", least=0, most=1)
    held_out: float = lj3dkit.parameter(0.0, "The share of FISH pairs kept aside for a test.", least=0, most=0.9)
    loop: bool = lj3dkit.parameter(False, "Close each chain into a loop.")

    def __post_init__(self) -> None:
        for name, path in (("fish", self.fish), ("loci", self.loci)):
            if path and os.path.exists(path):  # so that run.toml works from any folder
                object.__setattr__(self, name, os.path.abspath(path))
        if self.low >= self.high:
            raise lj3dkit.InputError(f"the threshold low = {self.low:g} must be below high = {self.high:g}")
        if self.fish is None and (self.loci, self.low, self.high, self.held_out) != (None, 0, 1, 0):
            raise lj3dkit.InputError("loci, low, high and held_out need FISH distances; add --set energy.fish=FILE")

    def terms(self, level: lj3dkit.Level) -> Iterator[lj3dkit.Term]:
        if not len(pairs := observed(level.pairs)):
            return
        size = lattice_size(level.bins)
        if curve := self._curve(level):
            targets = curve(pairs.weight)
            targets *= size / pairs.mean(targets)
        else:  # also at a level too coarse for the FISH pairs
            targets = power_law(pairs, self.alpha or 1.0, size)
        yield lj3dkit.ListedPairs(pairs.weighted(1), lambda d, target: self.cost(d, target, size), targets)
        if self.loop:
            yield _closing(level.bins, pairs, targets)

    def cost(self, distance: np.ndarray, target: np.ndarray, mean: float) -> np.ndarray:
        return (distance / target - 1) ** 2

    def unit(self, level: lj3dkit.Level) -> tuple[str, float]:
        if self.fish is None:
            return "arbitrary: the mean target distance is 1", lattice_size(level.bins)
        if not (curve := self._curve(level)):
            raise lj3dkit.InputError(
                f"no curve fits {self.fish}: it takes 3 or more measured pairs of different beads that have contacts, "
                "with distances that fall as frequency rises; check the assembly, the region and --resolution"
            )
        pairs = observed(level.pairs)
        return "that of the FISH distances", lattice_size(level.bins) / pairs.mean(curve(pairs.weight))

    def figures(self, level: lj3dkit.Level, structure: lj3dkit.Structure) -> dict[str, float]:
        if not (curve := self._curve(level)):
            return {}
        figures = {"exponent": -curve.alpha, "curve_explains": curve.explained}
        for name, measured in zip(("fish", "held_out"), self._measured, strict=True):
            if len(measured.distance):
                scores = lj3dkit.imaging_agreement(structure, measured)
                figures[f"{name}_pearson"] = scores["imaging_pearson"]
                figures[f"{name}_baseline"] = scores.get("imaging_baseline", np.nan)
        return figures

    def _curve(self, level: lj3dkit.Level) -> Calibration | None:
        return calibrate(level, self._measured[0], self.low, self.high, self.alpha) if self.fish else None

    @cached_property
    def _measured(self) -> list[lj3dkit.Measured]:
        """The FISH pairs to calibrate on, and those held out."""
        measured = lj3dkit.read_fish(str(self.fish), self.loci)
        rows = len(measured.distance)
        aside = np.random.default_rng(0).permutation(rows) < int(self.held_out * rows)
        return [lj3dkit.Measured(measured.loci[chosen], measured.distance[chosen]) for chosen in (~aside, aside)]


@dataclass(frozen=True)
class Sammon(Stress):
    """E = (d - D)^2 / (D x mean D), with D as in `stress`. Distant pairs count for more, and there are fewer traps."""

    def cost(self, distance: np.ndarray, target: np.ndarray, mean: float) -> np.ndarray:
        return (distance - target) ** 2 / (target * mean)


def _closing(bins: lj3dkit.Bins, pairs: lj3dkit.Pairs, targets: np.ndarray) -> lj3dkit.Term:
    """A usual bond between the outermost mapped beads of each chain, as strong as all their other pairs together."""
    mapped = pairs.per_bead(len(bins)) > 0
    chains = [np.flatnonzero(mapped[chain]) + chain.start for chain in bins.slices]
    first, last = np.array([beads[[0, -1]] for beads in chains if len(beads) > 2], np.int32).reshape(-1, 2).T
    neighbours = targets[pairs.second - pairs.first == 1]
    bond = np.median(neighbours) if len(neighbours) else targets.min()
    return lj3dkit.ListedPairs(lj3dkit.Pairs(first, last, first).weighted(len(bins)), lambda d: (d / bond - 1) ** 2)


@lj3dkit.hookimpl
def register_energies(register: lj3dkit.Register) -> None:
    register("stress", Stress)
    register("sammon", Sammon)
