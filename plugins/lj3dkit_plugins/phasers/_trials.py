"""Coarse folds that are judged on contacts which they never saw."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

import lj3dkit
from lj3dkit_plugins.starts.hyperspace import Hyperspace

PARTS, MOST_IN_A_PART = 4, 1500  # one part of the contacts is held out at a time
MOST_CHROMOSOMES = 64  # the longest ones are tried; scaffolds would only cost time
COVERAGE_BINS = 1000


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
        one, two = np.zeros((2, 0))
        for train, test in ((contacts[part != k], contacts[part == k]) for k in range(PARTS)):
            one = np.append(one, self._losses(train, test, blob))
            two = np.append(two, self._losses(_doubled(train), test, blob))
            yield Errors(float(one.mean()), float(two.mean()), float((one - two).std() / np.sqrt(len(one))), len(one))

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
