"""The data inside a report or an overview, and the map that a report should show."""

import json
import re

import numpy as np


def page_data(path, name="data"):
    return json.loads(re.search(f'id="{name}" type="application/json">(.*?)</script>', path.read_text("utf-8"))[1])


def counts_of(result):
    """Between every two beads, above the diagonal."""
    bins, contacts = result.ensemble.bins, result.contacts
    counts = np.zeros((len(bins), len(bins)))
    ends = (contacts.chrom1, contacts.pos1), (contacts.chrom2, contacts.pos2)
    np.add.at(counts, tuple(bins.offsets[chain] + place // bins.resolution for chain, place in ends), contacts.count)
    return np.triu(counts + counts.T, 1)
