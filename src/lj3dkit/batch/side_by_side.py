"""The embedding of a batch's cells, and its place in the overview."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lj3dkit import Bins, Result, Specimen, Structure, TellsTypes
from lj3dkit.analysis.embedding import Embedding, embed, standardise
from lj3dkit.analysis.features import choose_features, measure_all
from lj3dkit.batch.grid import coarsened, common_grid, merged_copies, values_on
from lj3dkit.capabilities import can
from lj3dkit.io.atomic import atomic_file
from lj3dkit.registry import BUILT_IN, Registry

MOST_LOCI, MOST_CELLS = 4_000, 20_000  # in the overview that `batch` itself writes
_DATA = re.compile(r'(<script id="embedding" type="application/json">).*?(</script>)', re.DOTALL)
_NOT_COLOURS = ("cell", "status", "reason", "seed", "folder", "input", "notes", "findings")


def telling_values(result: Result, registry: Registry) -> dict[str, np.ndarray]:
    """The built-in features that go into the embedding."""
    entries = registry.entries["feature"].values()
    names = [entry.name for entry in entries if entry.origin == BUILT_IN and can(entry.thing, TellsTypes)]
    specimen = Specimen(result.structure, result.contacts.binned(result.ensemble.bins))
    found = measure_all(choose_features(registry, names), specimen)
    return {name: values.astype(np.float32) for name, values in found.items()}


def embed_cells(cells: Mapping[str, Structure], names: Sequence[str]) -> tuple[Embedding | None, list[str]]:
    """From every value of the structures but their support. Also returns the names of those values."""
    features = [name for name in cells[names[0]].values if name != "support"]
    if not features or len(names) > MOST_CELLS:
        return None, features
    grid = coarsened(common_grid((merged_copies(cells[name]) for name in names), []), MOST_LOCI)
    matrix = np.empty((len(names), len(features), len(grid)), np.float32)
    for rows, name in zip(matrix, names, strict=True):
        rows[:] = list(values_on(merged_copies(cells[name]), grid, features))
    return embed_features(matrix, grid), features


def embed_features(matrix: np.ndarray, grid: Bins) -> Embedding | None:
    """`matrix` is (cells, features, loci), and is left standardised and centred."""
    for feature in range(matrix.shape[1]):
        standardise(matrix[:, feature], grid)
    return embed(matrix.reshape(len(matrix), -1))


def cell_link(root: Path, folder: str) -> str:
    """Folders have plain names, which need no quoting."""
    return f"{folder}/report.html" if (root / folder / "report.html").exists() else f"{folder}/"


def show_embedding(
    root: Path, embedding: Embedding, features: Sequence[str], columns: Mapping[str, list[Any]], first: str | None
) -> bool:
    """Put it in index.html, coloured at first by the column `first`. False if the page has no place for it."""
    path = root / "index.html"
    if not path.is_file() or not _DATA.search(page := path.read_text(encoding="utf-8", errors="replace")):
        return False
    plain = {name: [*map(_plain, values)] for name, values in columns.items() if name not in _NOT_COLOURS}
    data = {
        "points": embedding.points.astype(float).round(4).T.tolist(),
        "shares": embedding.variance_ratio.astype(float).round(4).tolist(),
        "features": ", ".join(features),
        "cells": columns["cell"],
        "links": [cell_link(root, folder) for folder in columns["folder"]],
        "columns": [[name, values] for name, values in plain.items() if any(each is not None for each in values)],
        "first": first,
    }
    text = json.dumps(data, separators=(",", ":")).replace("<", r"\u003c")  # so that no name can close the element
    with atomic_file(path, overwrite=True) as scratch:
        scratch.write_text(_DATA.sub(lambda found: found[1] + text + found[2], page), encoding="utf-8")
    return True


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return float(f"{value:.7g}") if math.isfinite(value) else None
    return value if value != "" else None
