from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

import lj3dkit
from lj3dkit import Influence, Links, ScoreValue

EDGES = (2, 4, 16, 64, 256)  # the least separation of each band, in bins
FEWEST_HITS = 5  # for a band to count
DECOYS, LEAST_DECOYS = 20_000, 10  # per band, and per hit


@dataclass(frozen=True)
class BandedAuc:
    """How well distance tells the bin pairs that only test contacts hit from those without any contact.

    It is the mean ROC AUC over five bands of separation within chromosomes, as U-Chrom's benchmark `screcon` defines
    it. Decoys have a hit's chromosome and separation, and lie anywhere in the span of the contacts, mappable or not.
    """

    grid: lj3dkit.Size = lj3dkit.parameter(100_000, "The size of the bins, whatever that of the beads.", least=1)

    def score(self, structure: lj3dkit.Structure, evidence: lj3dkit.Evidence) -> Iterator[ScoreValue]:
        if evidence.test_links is None or evidence.test is evidence.contacts:
            return
        train, test = (self._binned(links) for links in (evidence.links, evidence.test_links))
        seen, hit, span = np.unique(self._keys(train)), self._keys(test), self._span(evidence)
        rows = np.unique(hit, axis=1, return_index=True)[1]
        hits, taken = test[rows[~_among(hit[:, rows], seen)]], np.union1d(seen, hit)
        band, rng = np.digitize(np.ptp(hits.position, axis=0) // self.grid, EDGES), np.random.default_rng(1)
        groups = (hits[band == number] for number in range(1, len(EDGES) + 1))
        bands = [found for own in groups if (found := self._band(own, span, taken, rng))]
        if bands:
            influence = Influence.combined((1 / len(bands), each) for _, each in bands)
            meaning = "new test contacts against pairs without contact; 0.5 is chance and 1 is best"
            yield ScoreValue("banded_auc", float(np.mean([auc for auc, _ in bands])), meaning, influence)
            yield ScoreValue("n_banded_auc", len(influence.values))

    def _binned(self, links: Links) -> Links:
        """The links within chromosomes, in order, with their ends at the middles of bins."""
        cis = links[links.is_cis]
        order = np.argsort(cis.position, axis=0)
        home, position = (np.take_along_axis(each, order, axis=0) for each in (cis.home, cis.position))
        return replace(cis, home=home, position=position.astype(np.int64) // self.grid * self.grid + self.grid // 2)

    def _keys(self, links: Links) -> np.ndarray:
        """(2, links): the bin pair on either chain that a link may lie on."""
        first, second = links.homes[links.home]
        chains = np.where((first[:, 0] == first[:, 1])[:, None], first, second).T.astype(np.int64)
        width = 2 + int(links.structure.bins.end.max()) // self.grid
        low, high = np.clip(links.position // self.grid, 0, width - 1)
        return np.asarray((chains * width + low) * width + high)

    def _span(self, evidence: lj3dkit.Evidence) -> np.ndarray:
        """(2, chains): the first and the last bin that a contact hits."""
        span = np.repeat([[np.iinfo(np.int64).max], [0]], len(evidence.structure.bins.names), axis=1)
        for links in filter(None, (evidence.links, evidence.test_links)):
            for chains in links.homes[links.home.ravel()].T:
                bins = links.position.ravel().astype(np.int64) // self.grid
                np.minimum.at(span[0], chains, bins)
                np.maximum.at(span[1], chains, bins)
        return span

    def _band(
        self, hits: Links, span: np.ndarray, taken: np.ndarray, rng: np.random.Generator
    ) -> tuple[float, Influence] | None:
        if len(hits) < FEWEST_HITS:
            return None
        owner = np.repeat(np.arange(len(hits)), max(LEAST_DECOYS, DECOYS // len(hits)))
        decoys = hits[owner]
        (first, last), apart = span[:, decoys.homes[decoys.home[0], 0]], np.ptp(decoys.position, axis=0)
        start = rng.integers(first, last - apart // self.grid + 1) * self.grid + self.grid // 2
        decoys = replace(decoys, position=np.stack([start, start + apart]))
        is_free = ~_among(self._keys(decoys), taken)
        kept, owner, counts = np.unique(owner[is_free], return_inverse=True, return_counts=True)
        if len(kept) < FEWEST_HITS:
            return None
        hits, share = hits[kept], 1 / counts[owner] / len(kept)  # every hit's decoys weigh the same in all
        real, decoy = hits.distances(), decoys[is_free].distances()
        beaten = 1 - _share_below(real, decoy, share)
        beating = np.bincount(owner, _share_below(decoy, real, np.full(len(real), 1 / len(real))) / counts[owner])
        auc = float(beaten.mean())
        return auc, Influence.of(hits, (beaten + beating - 2 * auc) / len(hits))  # a hit brings its decoys with it


def _among(keys: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Whether either of a link's keys is one of the sorted `known`."""
    return np.asarray((np.append(known, -1)[np.searchsorted(known, keys)] == keys).any(axis=0))


def _share_below(lengths: np.ndarray, others: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The summed shares of the `others` that are shorter than each length; a tie counts half."""
    order = np.argsort(others)
    others, below = others[order], np.append(0, shares[order].cumsum())
    return np.asarray(below[np.searchsorted(others, lengths)] + below[np.searchsorted(others, lengths, "right")]) / 2


@lj3dkit.hookimpl
def register_scores(register: lj3dkit.Register) -> None:
    register("banded-auc", BandedAuc)
