"""Contacts as points in one plane, in which each pair of chromosomes has a block far from all others."""

import numpy as np

import lj3dkit

BLOCK = 2.0**37  # bases from one chromosome to the next; 2^15 chromosomes still leave every position exact
APART = BLOCK / 2  # points that differ by more lie on different chromosomes


def in_plane(contacts: lj3dkit.Contacts) -> np.ndarray:
    return np.column_stack([contacts.chrom1 * BLOCK + contacts.pos1, contacts.chrom2 * BLOCK + contacts.pos2])


def spans(xy: np.ndarray) -> np.ndarray:
    """The distance between each contact's ends, which is `APART` for a trans contact."""
    return np.minimum(np.abs(xy[:, 1] - xy[:, 0]), APART)
