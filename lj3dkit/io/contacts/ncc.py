"""NCC files list every possible mapping of a read pair. Only pairs with one mapping are contacts."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lj3dkit.io.contacts.parser import Block, Parser


def unambiguous(parser: Parser, is_new: bool) -> Iterator[Block]:
    """The rows of a group may lie anywhere in an old file, so a first pass reads the groups of all rows."""
    code = np.concatenate([block.numbers["group"] for block in parser.blocks()])
    # A new file has N.f, where an N above 0 opens a group and f = 0 switches the row off. An old one has group ids.
    is_active = (code % 1 > 0) | (not is_new)
    group = np.cumsum(code >= 1) if is_new else np.unique(code, return_inverse=True)[1]
    is_ambiguous = (np.bincount(group, is_active) > 1)[group]
    done = 0
    for block in parser.blocks():
        rows = slice(done, done := done + len(block.numbers["group"]))
        yield replace(block, rejected={"switched off": ~is_active[rows], "ambiguous": is_ambiguous[rows]})
