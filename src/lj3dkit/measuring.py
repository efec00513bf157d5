"""`features`: the features of one structure, from any file, as tables."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from lj3dkit.analysis.features import (
    Specimen,
    choose_features,
    measure_all,
    measure_beads,
    not_applicable,
)
from lj3dkit.analysis.loci import Links
from lj3dkit.analysis.positions import settled_by_contacts
from lj3dkit.capabilities import NeedsTrans, PerChain, can
from lj3dkit.contacts import Contacts
from lj3dkit.errors import InputError
from lj3dkit.genome import named_copies
from lj3dkit.io.atomic import atomic_file
from lj3dkit.io.contacts import read_contacts
from lj3dkit.io.inputs import check_outputs
from lj3dkit.io.results import load_result
from lj3dkit.io.structures import position_notes, read_structure
from lj3dkit.io.tables import write_frame
from lj3dkit.io.values import TrackSource, with_track
from lj3dkit.registry import Registry, registry_with
from lj3dkit.result import Result
from lj3dkit.structure import Structure

if TYPE_CHECKING:
    import pandas

TABLES = ("beads.csv", "chains.csv")
CIS_ONLY = "no contact joins two chromosomes, so their places against each other are chance"


@dataclass(frozen=True, eq=False)
class Features:
    """The features of one structure. With several models, `NAME_sd` is the standard deviation between them."""

    beads: "pandas.DataFrame"
    chains: "pandas.DataFrame"
    unit: str  # of lengths
    notes: list[str]


def features(
    structure: Structure | Result | str | Path,
    output: str | Path | None = None,
    *,
    names: Iterable[str] = (),
    track: TrackSource | None = None,
    contacts: Contacts | str | Path | None = None,
    parameters: Mapping[str, Any] | None = None,
    plugins: Iterable[str | Path] = (),
    overwrite: bool = False,
    **reading: Any,
) -> Features:
    """Measure the features `names`, or all that apply; write beads.csv and chains.csv if `output` names a folder.

    A result brings its own contacts. `parameters` are as in `{"density.neighbours": 50}`, and `reading` holds the
    options of `read_structure`.
    """
    import pandas

    names, plugins = [names] if isinstance(names, str) else list(names), list(plugins)
    targets = [Path(output, name) for name in TABLES] if output is not None else []
    check_outputs([structure, track, contacts, plugins, parameters], targets, overwrite)
    registry = registry_with(plugins)
    chosen = choose_features(registry, names, parameters)
    (specimen, *others), notes = _specimens(structure, track, contacts, registry, reading)
    found = measure_all(chosen, specimen, bool(names))
    lacking = [name for name in chosen if name not in found]
    if names and lacking:
        raise not_applicable(lacking[0])
    replicates = [found, *(measure_all({name: chosen[name] for name in found}, other, True) for other in others)]

    model, bins = specimen.structure, specimen.structure.bins
    chromosomes, beads = [name for name, _ in named_copies(bins.names)], model.to_frame()
    chains = pandas.DataFrame({"chrom": chromosomes, "chain": bins.names, "beads": np.diff(bins.offsets)})
    for name, values in found.items():
        table = chains if can(chosen[name], PerChain) else beads
        if name in table.columns and name not in model.values:
            raise InputError(f"the feature {name!r} has the name of another column; rename it")
        table[name] = values
        if others:
            table[f"{name}_sd"] = pandas.DataFrame([each.get(name, values * np.nan) for each in replicates]).std()
    for table in (beads, chains) if model.arbitrary_copies else ():
        table["arbitrary_copy"] = table["chrom"].isin(model.arbitrary_copies) & (table["chrom"] != table["chain"])
    if by_chance := [name for name in chosen if not specimen.is_joined and can(chosen[name], NeedsTrans)]:
        notes.append(f"{'Unsound' if names else 'Left out'}, as {CIS_ONLY}: {', '.join(by_chance)}.")
    if unmet := [name for name in lacking if name not in by_chance]:
        notes.append(f"Left out, for lack of what `lj3dkit plugins show NAME` asks for: {', '.join(unmet)}.")
    with ExitStack() as stack:  # both are written before either appears
        for target, table in zip(targets, (beads, chains), strict=False):
            write_frame(stack.enter_context(atomic_file(target, overwrite)), table)
    return Features(beads, chains, model.unit, notes)


def with_value(
    path: str,
    name: str | None,
    *,
    track: TrackSource | None = None,
    contacts: str | None = None,
    parameters: Mapping[str, Any] | None = None,
    plugins: Iterable[str] = (),
    **reading: Any,
) -> tuple[Structure, list[str]]:
    """The structure in a file, with the track and, if `name` is a feature, that among its values; and notes."""
    registry = registry_with(plugins)
    is_feature = name in registry.entries["feature"]
    (specimen, *_), notes = _specimens(path, track, contacts, registry, reading, is_feature)
    if name is None or not is_feature:
        return specimen.structure, notes
    feature = choose_features(registry, name, parameters)[name]
    if can(feature, NeedsTrans) and not specimen.is_joined:
        notes.append(f"{name} is unsound, as {CIS_ONLY}.")
    values = specimen.structure.values | {name: measure_beads(name, feature, specimen)}
    return replace(specimen.structure, values=values), notes


def _specimens(
    source: Structure | Result | str | Path,
    track: TrackSource | None,
    contacts: Contacts | str | Path | None,
    registry: Registry,
    reading: dict[str, Any],
    needs_pairs: bool = True,
) -> tuple[list[Specimen], list[str]]:
    """The chosen model, then any others of its result; and notes on what was assumed."""
    path, pairs, others = source if isinstance(source, str | Path) else None, None, []
    if path is not None and (Path(path).expanduser().is_dir() or Path(path).suffix == ".npz"):
        source = load_result(Path(path).expanduser())
    if isinstance(source, Result):
        number = reading.get("model")
        structure = source.model(number, path or "the result")
        index = source.selected if number is None else number - 1
        others = [xyz for each, xyz in enumerate(source.ensemble.xyz) if each != index]
        pairs = source.contacts.binned(structure.bins) if needs_pairs else None
    else:
        structure = source if isinstance(source, Structure) else read_structure(source, **reading)
    if contacts is not None:
        given = read_contacts(contacts, registry=registry) if isinstance(contacts, str | Path) else contacts
        structure = settled_by_contacts(structure, given)
        pairs = Links.of(structure, given).pairs()
    structure = with_track(structure, track)
    notes = [f"Not loaded: {problem}" for problem in registry.problems]
    notes += position_notes(path, structure) if path and not reading.get("positions") else []
    return [Specimen(replace(structure, xyz=xyz), pairs) for xyz in (structure.xyz, *others)], notes
