from dataclasses import dataclass, replace

import numpy as np

import lj3dkit

from ._tree import Tree

BLOCK = 2.0**37  # bases from one chromosome to the next, on each axis; every position stays exact
PROBE_SHIFT = 5  # times `within`: clear of a contact's own copies, but in the same part of the map
PROBES = 2_000  # for each octave of span
MOST_USES = 4  # a cell's restriction fragment ends no more contacts; positions that do are bins
NOTABLE = 0.01


@dataclass(frozen=True)
class Duplicates:
    """Merges the reads of one molecule: rows whose two ends both lie close together, and the counts of unbinned rows.

    Where the map is so dense that distinct contacts would often lie that close, as near the diagonal of a deep cell,
    the distance shrinks. The reads vote on each end's phase.
    """

    within: int = lj3dkit.parameter(1000, "Bases by which each end of two copies may differ.", least=0, most=100_000)
    mistaken: float = lj3dkit.parameter(0.05, "The most that may be merged by chance, at any span.", least=0, most=1)

    def clean(self, contacts: lj3dkit.Contacts) -> lj3dkit.Cleaned:
        xy = np.column_stack([contacts.chrom1 * BLOCK + contacts.pos1, contacts.chrom2 * BLOCK + contacts.pos2])
        if not self._holds_reads(contacts, xy):
            return lj3dkit.Cleaned(contacts, {"duplicate_share": None})
        group = self._groups(xy)
        first = np.flatnonzero(group == np.arange(len(group)))
        merged = replace(contacts[first], count=np.ones(len(first)))
        if contacts.phase1 is not None and contacts.phase2 is not None:
            phase1, phase2 = (_vote(group, end, contacts.count) for end in (contacts.phase1, contacts.phase2))
            merged = replace(merged, phase1=phase1[first], phase2=phase2[first])
        # Readers keep one of several rows that are exactly alike.
        reads = contacts.count.sum() + contacts.source.dropped.get("repeated", 0)
        share = float(1 - len(merged) / reads)
        note = f"{share:.0%} of the reads are duplicates; merging them leaves {len(merged):,} contacts."
        return lj3dkit.Cleaned(merged, {"duplicate_share": share}, (note,) if share >= NOTABLE else ())

    def _holds_reads(self, contacts: lj3dkit.Contacts, xy: np.ndarray) -> bool:
        """In a pixel, copies of one contact cannot be told from several contacts."""
        if contacts.bin_size or contacts.uneven_bins is not None or (contacts.count % 1).any():
            return False
        return bool((contacts.count == 1).all() or xy.size <= MOST_USES * len(np.unique(xy)))

    def _groups(self, xy: np.ndarray) -> np.ndarray:
        """For each row, the first row of its molecule. Rows moved along the diagonal show how close strangers come."""
        octave = np.log2(np.minimum(np.abs(xy[:, 1] - xy[:, 0]), BLOCK / 2) + self.within + 1).astype(np.int8)
        alike = {each: np.flatnonzero(octave == each) for each in np.flatnonzero(np.bincount(octave))}
        probes = {
            each: xy[rows[:: len(rows) // PROBES + 1]] + PROBE_SHIFT * self.within for each, rows in alike.items()
        }
        group, reach = np.arange(len(xy)), np.zeros(octave.max() + 1)
        rows = _crowded(np.concatenate([xy[:, 0], *(each[:, 0] for each in probes.values())]), self.within + 1)
        if len(rows := rows[rows < len(xy)]):
            tree = Tree(xy[rows])
            for each, points in probes.items():
                reach[each] = np.quantile(tree.nearest(points, self.within + 1), self.mistaken, method="higher") - 1
            if np.ptp(reach[[*probes]]):  # groups then depend on the order in the tree, which all rows must set
                rows, tree = np.arange(len(xy)), Tree(xy)
            found = tree.groups(reach[octave[rows]])
            first = np.full(found.max() + 1, len(xy))
            np.minimum.at(first, found, rows)
            group[rows] = first[found]
        return group


def _crowded(places: np.ndarray, reach: float) -> np.ndarray:
    """Those with another within `reach`, ascending. In a usual cell they are few, which spares most of the tree."""
    order = np.argsort(places, kind="stable")
    close = np.diff(places[order]) <= reach
    return np.sort(order[np.append(close, False) | np.append(False, close)])


def _vote(group: np.ndarray, phase: np.ndarray, reads: np.ndarray) -> np.ndarray:
    """The phase that most reads of each group show, and unknown on a tie."""
    lead = np.bincount(group, reads * (phase == 1)) - np.bincount(group, reads * (phase == 0))
    return np.where(lead == 0, -1, lead > 0).astype(np.int8)


@lj3dkit.hookimpl
def register_filters(register: lj3dkit.Register) -> None:
    register("duplicates", Duplicates)
