"""Coarse folds that are judged on contacts which they never saw."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

import lj3dkit
from lj3dkit_plugins.starts.hyperspace import Hyperspace

PARTS, MOST_IN_A_PART = 4, 1500  # one part of the contacts is held out at a time
MOST_CHROMOSOMES = 64  # the longest ones are tried; scaffolds would only cost time
COVERAGE_BINS = 1000
CIS_PARTS = 12  # from as many chromosomes as there are
DISTANT = 4  # blobs: nearer cis contacts follow from the chain, with any number of copies


class Errors(NamedTuple):
    """The held-out errors that stand for one copy and for two."""

    one: float
    two: float
    spread: float  # the standard error of their difference
    contacts: int


@dataclass(frozen=True, eq=False)
class Trials:
    contacts: lj3dkit.Contacts  # without phases
    credible: float  # the least weight of a contact that is held out
    fewest: int  # held-out contacts that make a test
    steps: int
    rng: np.random.Generator

    @property
    def lengths(self) -> np.ndarray:
        return np.array([chromosome.end - chromosome.start for chromosome in self.contacts.chromosomes])

    @property
    def longest(self) -> np.ndarray:
        return np.sort(np.argsort(-self.lengths)[:MOST_CHROMOSOMES])

    def one_against_two(self, blobs: int) -> Iterator[Errors]:
        """On one more part of the trans contacts each time; nothing if there are too few."""
        contacts, blob = self.contacts.among(self.longest), self.lengths[self.longest].sum() / blobs
        between_beads = (contacts.chrom1 != contacts.chrom2) | (contacts.pos2 - contacts.pos1 > blob / 8)
        contacts = contacts[between_beads & (contacts.weighted_count > contacts.count / 2)]  # two copies fit false ones
        part = self._parts(contacts, contacts.chrom1 != contacts.chrom2)
        if np.count_nonzero(part == PARTS - 1) < self.fewest:
            return
        yield from self._compared((contacts[part != k], contacts[part == k], blob) for k in range(PARTS))

    def one_against_two_in_cis(self, blobs: int, fewest: int) -> Errors | None:
        """The same on distant cis contacts, a chromosome at a time. None if that would test under `fewest`."""
        richest, splits = np.argsort(-np.bincount(self.contacts.chrom1, minlength=len(self.lengths)))[:CIS_PARTS], []
        for index in richest.tolist():
            own, blob = self.contacts.among([index]), self.lengths[index] / blobs
            own = own[(own.pos2 - own.pos1 > blob / 8) & (own.weighted_count > own.count / 2)]
            part = self._parts(own, own.pos2 - own.pos1 > DISTANT * blob)
            if np.count_nonzero(part >= 0) >= self.fewest:
                splits.append((own, part, blob))
        every = ((own[part != k], own[part == k], blob) for k in range(PARTS) for own, part, blob in splits)
        parts = list(islice(every, CIS_PARTS))
        if sum(len(test) for _, test, _ in parts) < fewest:
            return None
        return [None, *self._compared(parts)][-1]

    def _compared(self, parts: Iterable[tuple[lj3dkit.Contacts, lj3dkit.Contacts, float]]) -> Iterator[Errors]:
        """Over all parts so far. Each has contacts to fold, contacts to test, and the length of a blob."""
        losses = np.zeros((2, 0))
        for train, test, blob in parts:
            new = np.array([self._losses(each, test, blob) for each in (train, _doubled(train))])
            one, two = losses = np.hstack([losses, new[:, ~np.isnan(new).any(axis=0)]])
            if len(one):
                yield Errors(float(one.mean()), float(two.mean()), float((one - two).std() / len(one) ** 0.5), len(one))

    def against_others(self, index: int, usual: np.ndarray, blobs: int) -> Errors | None:
        """The cis error of one chain on a chromosome, and on `usual` ones that are cut and thinned to be like it.

        None if it is too short or too sparse: a small territory is hard to predict even when it is alone.
        """
        own, length = self.contacts.among([index]), self.lengths[index]
        blob, theirs = max(length, np.median(self.lengths[usual])) / blobs, []
        part = self._parts(own, own.pos2 - own.pos1 > blob)
        if np.count_nonzero(part == PARTS - 1) < self.fewest or 2 * length < np.median(self.lengths[usual]):
            return None
        for other in np.resize(usual[np.argsort(np.abs(np.log(self.lengths[usual] / length)))], PARTS):
            each = self.contacts.among([other])
            end = replace(each.chromosomes[0], start=max(each.chromosomes[0].start, each.chromosomes[0].end - length))
            each = replace(each, chromosomes=(end,))[each.pos1 >= end.start]
            each = each[self.rng.random(len(each)) * len(each) * length < len(own) * (end.end - end.start)]
            if (test := self._parts(each, each.pos2 - each.pos1 > blob) == 0).any():
                theirs.append(self._losses(each[~test], each[test], blob))
        mine = [self._losses(own[part != k], own[part == k], blob) for k in range(PARTS)]
        one, two = (lost[~np.isnan(lost)] for lost in (np.concatenate(mine), np.concatenate([*theirs, []])))
        if len(two) < self.fewest:
            return None
        return Errors(one.mean(), two.mean(), np.sqrt(one.var() / len(one) + two.var() / len(two)), len(one))

    def coverage(self) -> np.ndarray:
        """Per chromosome, the contact ends in a mapped bin, over those in the median bin's chromosome."""
        contacts, count = self.contacts, min(COVERAGE_BINS, len(self.contacts) // 10 + 1)
        bins = lj3dkit.Bins.regular(contacts.chromosomes, int(self.lengths.sum()) // count + 1)
        first, second = (np.bincount(beads, contacts.count, len(bins)) for beads in contacts.beads(bins))
        ends = first + second
        mapped = ends > 0.1 * np.median(ends)
        mean = np.bincount(bins.chain, ends * mapped) / np.maximum(np.bincount(bins.chain, mapped), 1)
        return mean / np.median(mean[bins.chain[mapped]])

    def _parts(self, contacts: lj3dkit.Contacts, eligible: np.ndarray) -> np.ndarray:
        """Per contact, the test set that it is in, or -1."""
        rows = np.flatnonzero(eligible & (contacts.weighted_count >= self.credible * contacts.count))
        part, rows = np.full(len(contacts), -1), self.rng.permutation(rows)[: PARTS * MOST_IN_A_PART]
        part[rows] = np.arange(len(rows)) % PARTS
        return part

    def _losses(self, train: lj3dkit.Contacts, test: lj3dkit.Contacts, blob: float) -> np.ndarray:
        """Per test contact, the share of decoys that a fold of `train` puts closer. Pieces of `blob` bases repel."""
        blobs = max(2, round(sum(chain.end - chain.start for chain in train.chromosomes) / blob))
        quick = Hyperspace(blobs=blobs, steps=self.steps, replicas=1, polish_steps=0, smallest=lj3dkit.Size(1))
        return lj3dkit.held_out_losses(lj3dkit.Links.of(lj3dkit.Structure(*quick.fold(train, self.rng)), test))


def _doubled(contacts: lj3dkit.Contacts) -> lj3dkit.Contacts:
    unknown, paired = np.full(len(contacts), -1, np.int8), np.full(len(contacts.names), -1)
    return lj3dkit.Copies(replace(contacts, phase1=unknown, phase2=unknown), paired).laid_out()
