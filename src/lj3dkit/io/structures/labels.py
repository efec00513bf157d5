"""What is known of the copies, as words that any format can hold: the items `arbitrary_copies` and `lone_copies`."""

import re
from collections.abc import Mapping
from dataclasses import replace
from urllib.parse import quote, unquote

from lj3dkit.genome import COPY_SUFFIXES
from lj3dkit.structure import Structure


def word(text: str) -> str:
    """Text as one plain word. Biopython takes `_name` and `loop_` for mmCIF syntax even within quotes."""
    return re.sub("^_|_$", "%5F", quote(text))


def label_items(structure: Structure) -> dict[str, list[str]]:
    """Only the items that have words, which are percent-encoded: `chr1` and `chrX=a`."""
    lone = structure.single_copy_haplotypes.items()
    items = {
        "arbitrary_copies": [word(name) for name in structure.arbitrary_copies],
        "lone_copies": [f"{word(name)}={COPY_SUFFIXES[haplotype]}" for name, haplotype in lone],
    }
    return {key: words for key, words in items.items() if words}


def with_labels(structure: Structure, items: Mapping[str, list[str]]) -> Structure:
    """Undo `label_items`. Other items are passed over."""
    lone = (text.rpartition("=") for text in items.get("lone_copies", ()))
    haplotypes = {unquote(name): COPY_SUFFIXES.index(copy) for name, _, copy in lone if copy in COPY_SUFFIXES}
    return replace(
        structure,
        arbitrary_copies=tuple(map(unquote, items.get("arbitrary_copies", ()))),
        single_copy_haplotypes=structure.single_copy_haplotypes | haplotypes,
    )
