"""Sizes, bins and pairs, against plain Python."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lj3dkit import Bins, Chromosome, InputError, Pairs
from lj3dkit._repeats import add_repeats
from lj3dkit.sizes import format_size, parse_size


@pytest.mark.parametrize("text", ["500kb", "0.5Mb", "500000", "500,000", " 500 KB ", "5e5", "500k", 500_000, 5e5])
def test_a_size_is_read_however_it_is_typed(text):
    assert parse_size(text) == 500_000


@pytest.mark.parametrize("text", ["", "0", "-5", "0.5", "1,5Mb", "nan", "5 parsecs", "1e99"])
def test_what_is_no_size_is_refused(text):
    with pytest.raises(InputError):
        parse_size(text)


@given(st.integers(1, 10**6), st.sampled_from([1, 10, 1000, 10**5, 10**6]))
def test_a_formatted_size_reads_back(number, unit):
    assert parse_size(format_size(number * unit)) == number * unit


@given(st.lists(st.tuples(st.integers(0, 50), st.integers(1, 80)), min_size=1, max_size=4), st.integers(1, 30))
def test_every_position_falls_in_the_bin_that_holds_it(spans, resolution):
    bins = Bins.regular([Chromosome(str(k), start + size, start) for k, (start, size) in enumerate(spans)], resolution)
    for chain, (start, size) in enumerate(spans):
        positions, beads = np.arange(start, start + size), bins.slices[chain]
        found = bins.bead_at(np.full(size, chain), positions)
        assert ((bins.chain[found] == chain) & (bins.start[found] <= positions) & (positions < bins.end[found])).all()
        values = np.sin(bins.centre)[:, None]
        expected = np.interp(positions, bins.centre[beads], values[beads, 0])
        assert bins.interpolate(values, np.full(size, chain), positions)[:, 0] == pytest.approx(expected)


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1))
def test_summed_pairs_count_each_unordered_pair(rows):
    pairs = Pairs.summed(*np.array(rows).T, np.ones(len(rows)))
    counted = Counter(tuple(sorted(row)) for row in rows if row[0] != row[1])
    assert dict(zip(zip(pairs.first, pairs.second, strict=True), pairs.weight, strict=True)) == counted


@given(st.lists(st.tuples(st.integers(3, 9), st.integers(0, 5), st.floats(0, 1e6))), st.booleans())
def test_repeats_add_up_in_the_order_given_and_come_out_sorted(rows, is_sorted):
    rows, expected = sorted(rows) if is_sorted else rows, Counter()
    for first, second, weight in rows:
        expected[first, second] += weight
    first, second, weight = add_repeats(*np.reshape(rows, (-1, 3)).T)
    assert [*zip(zip(first, second, strict=True), weight, strict=True)] == sorted(expected.items())
