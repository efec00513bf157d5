"""`study`: the features of every cell of a batch, as cells by loci."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib.metadata import version
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from lj3dkit import Bins, InputError, Lj3dkitError, NeedsTrans, PerChain, TellsTypes, load_track
from lj3dkit.analysis.embedding import FEWEST_CELLS
from lj3dkit.analysis.features import Feature, choose_features, measure_all, not_applicable
from lj3dkit.batch.grid import common_grid, grid_chains, merged_copies, values_on
from lj3dkit.batch.run import COLUMNS
from lj3dkit.batch.side_by_side import embed_features, show_embedding
from lj3dkit.capabilities import can
from lj3dkit.genome import named_copies
from lj3dkit.io.atomic import refuse_existing, require_room
from lj3dkit.io.inputs import check_outputs, checksum
from lj3dkit.io.tracks import Track
from lj3dkit.jobs import DIED, Fingerprint, located
from lj3dkit.jobs.executor import open_executor
from lj3dkit.measuring import CIS_ONLY
from lj3dkit.parameters import whole_number
from lj3dkit.pipeline import available_cores
from lj3dkit.registry import registry_with
from lj3dkit.sizes import parse_size
from lj3dkit.study.cells import UNIT, cell_table, load_specimen, read_cells
from lj3dkit.study.measures import Measures, open_store
from lj3dkit.study.storage import FILE, anndata, write_study

MOST_ENTRIES = 2_000_000_000  # of one layer: 8 GB
BEADS_A_WORKER = 500_000  # fewer are measured sooner than a process starts
_STORED = ("support", "uncertainty")


@dataclass(frozen=True)
class StudyFile:
    """What `study` wrote."""

    path: Path
    shape: tuple[int, int]  # cells and loci
    features: list[str]
    embedded: list[str]  # the features behind obsm["X_pca"]; none if there is no embedding
    notes: list[str]

    def load(self) -> Any:
        """The AnnData."""
        return anndata().read_h5ad(self.path)


@dataclass(frozen=True)
class Measurement:
    """What to measure in every cell. It is small, as workers get it with each."""

    root: Path
    track: str | None
    names: tuple[str, ...]
    parameters: tuple[tuple[str, Any], ...]
    plugins: tuple[str, ...]
    copies_apart: bool

    def tools(self) -> tuple[dict[str, Feature], Track | None]:
        registry = registry_with(self.plugins)
        features = choose_features(registry, self.names, dict(self.parameters))
        return features, load_track(self.track) if self.track else None


def study(
    folder: str | Path,
    output: str | Path | None = None,
    *,
    track: str | Path | None = None,
    sheet: str | Path | None = None,
    names: Iterable[str] = (),
    resolution: str | int | None = None,
    copies_apart: bool = False,
    parameters: Mapping[str, Any] | None = None,
    plugins: Iterable[str | Path] = (),
    workers: int | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> StudyFile:
    """Measure the features `names`, or all that apply, in the cells of a batch, and write `folder`/study.h5ad.

    `sheet` adds columns to the cells. The two copies of a locus are averaged; with `copies_apart`, only in cells whose
    labels of them are arbitrary.
    """
    anndata()
    root, notes, plugins = Path(folder).expanduser().absolute(), list[str](), [str(Path(p).absolute()) for p in plugins]
    path, size = Path(output or root / FILE), None if resolution is None else parse_size(resolution)
    cells = read_cells(root, sheet, notes)
    results = [root / each for each in cells["folder"]]
    check_outputs([track, sheet, plugins, parameters, root / "cells.csv", *results], [path], overwrite)
    chosen = (names,) if isinstance(names, str) else tuple(names)
    given = tuple((key, tuple(each) if isinstance(each, list) else each) for key, each in (parameters or {}).items())
    task = Measurement(
        root, str(Path(track).absolute()) if track else None, chosen, given, tuple(plugins), copies_apart
    )
    _tools.cache_clear()
    features, values = _tools(task)

    settings = Fingerprint.of([replace(task, root=Path()), located(dict(given), plugins)])  # files count by content
    with open_store(path, root, settings.digest) as store:
        found, folders = Counter[str](), cells["folder"]
        beads = dict(zip(folders, cells.get("beads", repeat(0)), strict=False))
        waiting = [each for each in folders if not store.has(each)]
        workers = whole_number("workers", workers, 1, 4096)
        answers = _measured(task, waiting, sum(beads[each] for each in waiting), workers)
        for each, measures in tqdm(answers, "Measuring", len(waiting), leave=False, unit="cell", disable=not progress):
            store.write(each, measures)
        for measures in map(store.read, folders):
            found.update([*measures.structure.values, *measures.chains])
        if len(waiting) < len(folders):
            notes.append(f"{len(folders) - len(waiting):,} cells were measured already, by a run that was stopped.")
        if absent := [name for name in chosen if name not in found]:
            raise not_applicable(absent[0])
        grid = common_grid((store.read(each).structure for each in folders), notes, size)
        if len(grid) * len(folders) > MOST_ENTRIES:
            raise InputError(f"{len(folders):,} cells by {len(grid):,} loci are too many; give a coarser --resolution")
        of_chains = [name for name in features if name in found and can(features[name], PerChain)]
        layers = [name for name in dict.fromkeys([*features, *_STORED]) if name in found and name not in of_chains]
        files = {name: store.scratch / f"layer{number}" for number, name in enumerate(layers)}
        by_chain, figures = _lay_out(map(store.read, folders), grid, files, of_chains)
        first = next((title for title in cells if title not in COLUMNS), None)  # a sheet's, to colour the cells by
        cells |= {title: [each[title] for each in figures] for title in figures[0]}

        def layer(name: str) -> np.ndarray:
            return np.fromfile(files[name], np.float32).reshape(len(folders), len(grid))

        measured = [name for name in layers if name in features]
        embedded = [name for name in measured if can(features[name], TellsTypes)] or measured or layers[:1]
        matrix = np.empty((len(folders), len(embedded), len(grid)), np.float32)
        for number, name in enumerate(embedded):
            matrix[:, number] = layer(name)
        embedding = embed_features(matrix, grid)
        obs, var = cell_table(cells), _loci(grid, values)
        obsm = {name: pd.DataFrame(table, obs.index, list(grid.names)) for name, table in by_chain.items()}
        for name, table in obsm.items():
            obs[f"mean_{name}"] = table.mean(axis=1)
        about = {"version": version("lj3dkit"), "unit": UNIT, "resolution": grid.resolution, "embedded": embedded}
        about |= {"chain_features": of_chains, "cells_sha256": checksum(root / "cells.csv")}
        uns: dict[str, Any] = {"lj3dkit": about}
        if embedding:
            obsm["X_pca"], uns["pca"] = embedding.points, {"variance_ratio": embedding.variance_ratio}
        matrix = matrix.sum(axis=1)
        written = store.scratch / FILE
        tables = sum(table.memory_usage(deep=True).sum() for table in (obs, var, *map(pd.DataFrame, obsm.values())))
        require_room(store.scratch, (len(layers) + 1) * matrix.nbytes + int(tables))
        write_study(written, ((name, layer(name)) for name in layers), X=matrix, obs=obs, var=var, obsm=obsm, uns=uns)
        refuse_existing(path, overwrite)
        written.replace(path)

    notes += _left_out(features, found, cells["joined"], bool(chosen))
    cells |= {f"mean_{name}": obs[f"mean_{name}"].tolist() for name in of_chains}
    if not embedding:
        notes.append(f"There is no embedding: it needs {FEWEST_CELLS} cells that differ at the loci that they share.")
    elif output is None and not show_embedding(root, embedding, embedded, cells, first):
        notes.append("index.html has no place for the embedding; repeat the `batch` command to write it anew.")
    return StudyFile(path, (len(folders), len(grid)), [*measured, *of_chains], embedded if embedding else [], notes)


_tools = cache(Measurement.tools)


def _measure(task: Measurement, folder: str) -> Measures:
    (features, track), specimen = _tools(task), load_specimen(task.root, folder)
    structure = specimen.structure
    if track:
        structure = replace(structure, values=structure.values | {"track": track.per_bead(structure.bins)})
    found = measure_all(features, replace(specimen, structure=structure), bool(task.names))
    chains = {name: found.pop(name) for name in list(found) if can(features[name], PerChain)}
    values = {name: structure.values[name] for name in _STORED if name in structure.values} | found
    values = {name: column.astype(np.float32) for name, column in values.items()}
    light = replace(structure, bins=replace(structure.bins), xyz=np.empty((0, 3)), values=values)
    assert specimen.pairs is not None
    figures = {"contacts_used": float(specimen.pairs.weight.sum()), "joined": specimen.is_joined}
    return Measures(light if task.copies_apart else merged_copies(light), chains, figures)


def _measured(task: Measurement, folders: list[str], beads: int, workers: int | None) -> Iterator[tuple[str, Measures]]:
    workers = workers or min(available_cores(), beads // BEADS_A_WORKER)
    if workers <= 1:
        yield from ((folder, _measure(task, folder)) for folder in folders)
        return
    with open_executor(workers) as executor:
        for folder, measures in executor.run(partial(_measure, task), folders):
            if measures is None:
                raise Lj3dkitError(f"cannot measure {folder}: {DIED}")
            yield folder, measures


def _lay_out(
    cells: Iterable[Measures], grid: Bins, files: dict[str, Path], of_chains: list[str]
) -> tuple[dict[str, np.ndarray], list[dict[str, Any]]]:
    """Write a row for each cell to each layer's file. Returns the features of chains, and each cell's figures."""
    rows, figures = {name: list[np.ndarray]() for name in of_chains}, []
    with ExitStack() as stack:
        opened = [stack.enter_context(path.open("wb")) for path in files.values()]
        for structure, chains, own in cells:
            for file, row in zip(opened, values_on(structure, grid, files), strict=True):
                file.write(row.astype(np.float32).tobytes())
            home = grid_chains(structure, grid)
            for name in of_chains:
                values = chains.get(name, np.full(len(home), np.nan))
                known = np.isfinite(values)
                count, total = (np.bincount(home[known], each, len(grid.names)) for each in (None, values[known]))
                rows[name].append(total / np.where(count > 0, count, np.nan))
            figures.append(own)
    return {name: np.array(table) for name, table in rows.items()}, figures


def _loci(grid: Bins, track: Track | None) -> pd.DataFrame:
    chain, chrom = (
        np.array(grid.names)[grid.chain],
        np.array([name for name, _ in named_copies(grid.names)])[grid.chain],
    )
    columns = {"chrom": pd.Categorical(chrom), "start": grid.start, "end": grid.end, "chain": pd.Categorical(chain)}
    index = pd.Index([f"{name}:{a}-{b}" for name, a, b in zip(chain, grid.start, grid.end, strict=True)], dtype=object)
    return pd.DataFrame(columns | ({"track": track.per_bead(grid)} if track else {}), index)


def _left_out(features: dict[str, Feature], found: Counter[str], joined: list[bool], is_asked: bool) -> list[str]:
    notes, apart = [], joined.count(False)
    if by_chance := [name for name, feature in features.items() if apart and can(feature, NeedsTrans)]:
        fate = "Unsound" if is_asked else "Left out"
        notes.append(f"{fate} in {apart:,} of {len(joined):,} cells, as {CIS_ONLY}: {', '.join(by_chance)}.")
    if unmet := [name for name in features if name not in found and name not in by_chance]:
        notes.append(f"Left out, for lack of what `lj3dkit plugins show NAME` asks for: {', '.join(unmet)}.")
    return notes
