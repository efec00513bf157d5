"""The error to expect of a cell's model, overall and at each bead, from how far other folds of it stray."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from lj3dkit.analysis.superposition import normalised, radius_of_gyration, superpose
from lj3dkit.folding.tails import if_traded
from lj3dkit.genome import Bins
from lj3dkit.structure import Ensemble, Structure, refined

# Variances are these multiples of `Agreement`'s terms. tests/benchmarks/calibration.py fits them to known structures.
OF_THE_MODEL = (1.07, 0.47, 1.0, 2.03, 1.24, 0.058)
OF_A_BEAD = (1.0, 2.2, 0.77, 0.27, 0.1, 0.03)
MOST_COMPARED, MOST_AVERAGED = 50, 16
NEARBY, AROUND = 3, 12  # beads to either side, over which contacts and differences are averaged
STRAY = 0.02  # of the mean bead's contacts: a chain with fewer, such as a Y of mismapped reads, is not judged
CHAIN_SUPPORT = 0.2  # what its chain does for a bead, as a share of the mean bead's contacts


@dataclass(frozen=True, eq=False)
class Agreement:
    """Squared distances at each bead, in radii of gyration. They cover beads without contacts too."""

    bins: Bins
    replicates: np.ndarray  # (models - 1, beads): from the selected model to each other one
    halves: np.ndarray  # (2, beads): from it to the fold of each half of the contacts
    sampling: float  # the mean between those two, over four
    traded: np.ndarray  # (beads): from the model to itself with the tails of homologues traded
    judged: np.ndarray  # the beads of all but stray chains

    @classmethod
    def of(
        cls,
        ensemble: Ensemble,
        selected: int,
        halves: list[Structure],
        support: np.ndarray,
        unphased: Collection[str] = (),
    ) -> "Agreement":
        bins, model = ensemble.bins, normalised(ensemble.xyz[selected])
        judged = np.flatnonzero(~_stray_chains(bins, support)[bins.chain])
        model = model / (radius_of_gyration(model[judged]) or 1)
        others = np.delete(ensemble.xyz[:MOST_COMPARED], min(selected, MOST_COMPARED - 1), axis=0)
        replicates = np.stack([_squared(superpose(other, model, judged) - model) for other in others])
        # A coarse fold lacks the other's detail, which is no disagreement.
        coarse = max(bins, halves[0].bins, key=lambda each: each.resolution)
        outline = superpose(_blurred(Structure(bins, model), coarse, bins), model, judged)
        placed = [superpose(_blurred(half, coarse, bins), outline, judged) for half in halves]
        sampling = float(_squared(placed[0] - placed[1])[judged].mean() / 4)
        to_halves = np.stack([_squared(half - outline) for half in placed])
        return cls(bins, replicates, to_halves, sampling, if_traded(bins, model, unphased), judged)

    @property
    def strays(self) -> list[str]:
        """The chains that are not judged."""
        return np.delete(self.bins.names, self.bins.chain[self.judged]).tolist()

    @property
    def dissent(self) -> float:
        """The RMSD that a quarter of the replicates reach. Where folds part, the minority may be right."""
        return float(np.sqrt(np.quantile(self.replicates[:, self.judged].mean(axis=1), 0.75, method="higher")))

    def error(self, prediction_error: float, unknown: float) -> float:
        """The expected RMSD from the true structure. No two shapes differ by more than √2."""
        return float(np.sqrt(min(2, np.dot(OF_THE_MODEL, self.model_terms(prediction_error, unknown)))))

    def per_bead(self, support: np.ndarray, distant: np.ndarray) -> np.ndarray:
        """Each bead's error over the model's, given its contacts and those of them that are distant."""
        variance = np.dot(OF_A_BEAD, self.bead_terms(support, distant))
        return np.sqrt(variance / variance[self.judged].mean())

    def model_terms(self, prediction_error: float, unknown: float) -> list[float]:
        """`unknown` is the share of contact ends whose copy is not known."""
        # One half may misfold where the model has not, and both lack the model's detail alike.
        half = self.halves[:, self.judged].mean(axis=1).min()
        return [
            self._bead_size,
            self.replicates[:, self.judged].mean(),
            np.sqrt(half * min(half, self.sampling)),
            prediction_error * np.sqrt(self._bead_size),
            unknown * self._bead_size,  # wide beads sort those ends wrongly in every fold alike
            self.traded.mean(),
        ]

    def bead_terms(self, support: np.ndarray, distant: np.ndarray) -> list[np.ndarray]:
        def loose(contacts: np.ndarray) -> np.ndarray:
            return self._bead_size / (CHAIN_SUPPORT + contacts / (contacts.mean() or 1))

        return [
            np.full(len(self.bins), self._bead_size),
            loose(self._smoothed(distant, NEARBY)),
            loose(support),
            self._smoothed(self.replicates.mean(axis=0), AROUND),
            np.min([self._smoothed(half, AROUND) for half in self.halves], axis=0),
            self.traded,
        ]

    @property
    def _bead_size(self) -> float:
        """Squared, up to a factor. No fold shows what lies within a bead, so no comparison of folds can."""
        return len(self.bins) ** (-2 / 3)

    def _smoothed(self, values: np.ndarray, reach: int) -> np.ndarray:
        bead, chain, total = np.arange(len(values)), self.bins.chain, np.append(0, values.cumsum())
        first = np.maximum(bead - reach, self.bins.offsets[chain])
        last = np.minimum(bead + reach + 1, self.bins.offsets[chain + 1])
        return (total[last] - total[first]) / (last - first)


def _stray_chains(bins: Bins, support: np.ndarray) -> np.ndarray:
    """Per chain, whether it has next to no contacts. It lies anywhere, which says nothing about the others."""
    return np.bincount(bins.chain, support) < STRAY * support.mean() * np.diff(bins.offsets)


def _blurred(model: Structure, coarse: Bins, bins: Bins) -> np.ndarray:
    """On `bins`, with no more detail than `coarse` can hold."""
    parts = min(MOST_AVERAGED, round(coarse.resolution / model.bins.resolution))
    loci = coarse.start + np.outer((np.arange(parts) + 0.5) / parts, coarse.end - coarse.start).astype(np.int64)
    return refined(coarse, np.mean([model.locate(coarse.chain, each) for each in loci], axis=0), bins)


def _squared(offsets: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", offsets, offsets)
