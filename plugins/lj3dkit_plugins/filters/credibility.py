from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

import lj3dkit

from ._mixture import Mixture
from ._nearness import Nearness

MOST_BINS = 8192
FEWEST_ENDS, MOST_ENDS = 2**15, 2**17  # that are paired at random
GOLDEN = (5**0.5 - 1) / 2
NOTABLE = 0.25  # of the trans contacts


class Estimate(NamedTuple):
    total: float  # false contacts at any span
    trans_share: float | None


class RandomPairs(NamedTuple):
    """The ends of contacts, paired anew as false contacts pair them. `first` is sorted."""

    first: np.ndarray
    second: np.ndarray
    first_partner: np.ndarray  # the bin that the first end really joins
    second_partner: np.ndarray

    def where(self, chosen: np.ndarray) -> "RandomPairs":
        return RandomPairs(*(column[chosen] for column in self))


@dataclass(frozen=True)
class Credibility:
    """Weighs each contact by its chance of being real, which it takes from the support of the other contacts.

    Random walks along a chromosome's chain and contacts tell which of its loci lie near each other. A cis contact is
    supported if its ends lie near without it; a trans contact, by others that are near it at both ends. False contacts
    have the support of random pairs, and the loneliest contacts tell how many they are.
    """

    bins: int = lj3dkit.parameter(256, "Bins on the longest chromosome.", least=8, most=2000)
    apart: int = lj3dkit.parameter(3, "Cis contacts that span fewer bins keep their whole weight.", least=1)
    fewest: int = lj3dkit.parameter(100, "With fewer contacts of a longer span, none is weighed.", least=2)
    steps: float = lj3dkit.parameter(14.0, "The mean length of a walk.", least=0.1, most=1000)
    bond: float = lj3dkit.parameter(3.0, "A walk follows the chain as it would this many contacts.", least=0.01)
    benefit: float = lj3dkit.parameter(0.01, "Support that all get, over a random pair's mean.", least=1e-6)
    lonely: float = lj3dkit.parameter(0.5, "The share of random pairs that count as lonely.", least=0.01, most=0.9)
    caution: float = lj3dkit.parameter(3.0, "Of n cis or trans contacts, this times √n more count as real.", least=0)
    rounds: int = lj3dkit.parameter(2, "Later rounds trust the likelier contacts more.", least=1, most=100)
    trust: float = lj3dkit.parameter(0.8, "The part of a contact's support that follows its chance.", least=0, most=1)

    def clean(self, contacts: lj3dkit.Contacts) -> lj3dkit.Cleaned:
        if (contacts.count % 1).any():
            return _unweighed(contacts, "the counts are not whole numbers")
        bins = self._bins(contacts)
        keys, pixel = np.unique(lj3dkit.pair_keys(*np.sort(contacts.beads(bins), axis=0)), return_inverse=True)
        pixels = lj3dkit.Pairs(*lj3dkit.key_ends(keys), np.bincount(pixel, contacts.count))
        is_trans, is_far = self._kinds(bins, pixels.first, pixels.second)
        if pixels.weight[is_trans | is_far].sum() < self.fewest:
            return _unweighed(contacts, f"fewer than {self.fewest} join distant loci")
        chance, false = self._chances(bins, pixels)
        if false is None:
            return _unweighed(contacts, "the chromosomes are too short for these bins")
        share = min(false.total / float(contacts.count.sum()), 1)
        weight = chance[pixel] * (1 if contacts.weight is None else contacts.weight)
        found = {"false_share": share, "false_trans_share": false.trans_share}
        return lj3dkit.Cleaned(replace(contacts, weight=weight), found, _notes(share, false.trans_share))

    def _bins(self, contacts: lj3dkit.Contacts) -> lj3dkit.Bins:
        lengths, unit = [each.end - each.start for each in contacts.chromosomes], contacts.bin_size or 1
        width = max(max(lengths) / self.bins, sum(lengths) / MOST_BINS)
        if contacts.uneven_bins is not None:
            width = max(width, contacts.uneven_bins.resolution)
        return lj3dkit.Bins.regular(contacts.chromosomes, int(np.ceil(width / unit)) * unit)

    def _kinds(self, bins: lj3dkit.Bins, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which pairs are trans, and which are far cis."""
        is_trans = bins.chain[first] != bins.chain[second]
        return is_trans, ~is_trans & (second - first >= self.apart)

    def _chances(self, bins: lj3dkit.Bins, pixels: lj3dkit.Pairs) -> tuple[np.ndarray, Estimate | None]:
        """The chance of each pixel's contacts, and how many are false."""
        is_trans, is_far = self._kinds(bins, pixels.first, pixels.second)
        distant = pixels[is_trans | is_far]
        ends, pairs = distant.per_bead(len(bins)) + 1, _random_pairs(distant)
        pair_is_trans, pair_is_far = self._kinds(bins, pairs.first, pairs.second)
        # If there are no trans contacts they were removed, and the false ones among them too.
        possible = len(pairs.first) if is_trans.any() else np.count_nonzero(~pair_is_trans)
        kinds = [
            (rows, pairs.where(alike), supports)
            for rows, alike, supports in (
                (is_trans, pair_is_trans, _trans_supports),
                (is_far, pair_is_far, _cis_supports),
            )
            if rows.any() and alike.sum() >= self.fewest
        ]
        chance, false, is_link = np.ones(len(pixels)), None, ~is_trans & (pixels.first != pixels.second)
        for _ in range(self.rounds):
            worth = 1 - self.trust + self.trust * chance
            links = pixels.weighted(pixels.weight * worth)[is_link]
            nearness = Nearness.walked(bins, links, ends, self.bond, self.steps)
            for rows, random, supports in kinds:
                count, share = pixels.weight[rows], len(random.first) / possible
                mixture = Mixture.of(*supports(nearness, pixels[rows], worth[rows], random), count, self.benefit)
                if false is None:  # from trans contacts if there are any, since most false ones are trans
                    among = mixture.false_count(self.lonely)
                    false = Estimate(among / share, among / float(count.sum()) if rows is is_trans else None)
                expected = min(false.total * share, count.sum())
                chance[rows] = mixture.chances(expected - self.caution * np.sqrt(count.sum()))
            if (chance == 1).all():
                break
        return chance, false


def _unweighed(contacts: lj3dkit.Contacts, reason: str) -> lj3dkit.Cleaned:
    note = f"False contacts cannot be told from real ones here: {reason}."
    return lj3dkit.Cleaned(contacts, {"false_share": None, "false_trans_share": None}, (note,))


def _notes(share: float, trans_share: float | None) -> tuple[str, ...]:
    if trans_share is None:
        return (f"No trans contacts show the share of false ones; the cis ones suggest {share:.1%}.",)
    note = (
        f"About {share:.0%} of the contacts are false, and {trans_share:.0%} of those between chromosomes; "
        "each counts as its chance of being real."
    )
    return (note,) if trans_share >= NOTABLE else ()


def _random_pairs(pixels: lj3dkit.Pairs) -> RandomPairs:
    """Steps of the golden ratio cover the map more evenly than random draws would."""
    number = int(np.clip(4 * len(pixels), FEWEST_ENDS, MOST_ENDS))
    end, partner = np.append(pixels.first, pixels.second), np.append(pixels.second, pixels.first)
    order = np.argsort(end, kind="stable")
    below = np.tile(pixels.weight, 2)[order].cumsum()
    one = order[np.searchsorted(below, (np.arange(number) + 0.5) * below[-1] / number)]
    other = one[(np.arange(number) * GOLDEN % 1 * number).astype(np.int64)]
    return RandomPairs(end[one], end[other], partner[one], partner[other]).where(end[one] <= end[other])


def _cis_supports(
    nearness: Nearness, cis: lj3dkit.Pairs, worth: np.ndarray, pairs: RandomPairs
) -> tuple[np.ndarray, np.ndarray]:
    return nearness.without(cis.weighted(worth)), nearness.between(pairs.first, pairs.second)


def _trans_supports(
    nearness: Nearness, trans: lj3dkit.Pairs, worth: np.ndarray, pairs: RandomPairs
) -> tuple[np.ndarray, np.ndarray]:
    """Of contacts and of random pairs. Neither is supported by the contacts that its own ends come from."""
    near, weighed = nearness.between, trans.weighted(trans.weight * worth)
    own = worth * near(trans.first, trans.first) * near(trans.second, trans.second)
    lent = near(pairs.first, pairs.first) * near(pairs.second, pairs.first_partner)
    lent += near(pairs.second, pairs.second) * near(pairs.first, pairs.second_partner)
    return (
        nearness.smoothed(weighed, trans.first, trans.second) - own,
        nearness.smoothed(weighed, pairs.first, pairs.second) - lent * np.average(worth, weights=trans.weight),
    )


@lj3dkit.hookimpl
def register_filters(register: lj3dkit.Register) -> None:
    register("credibility", Credibility)
