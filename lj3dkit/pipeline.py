"""`fold`: read contacts, run a method, write the result folder."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from lj3dkit.contacts import Contacts
from lj3dkit.errors import InputError
from lj3dkit.folding.request import Request, make_request, whole_number
from lj3dkit.folding.run import PHASING_IMPUTER, fold_contacts
from lj3dkit.genome import Bins
from lj3dkit.io.contacts import read_contacts, write_pairs
from lj3dkit.io.contacts.options import FILE_OPTIONS
from lj3dkit.io.inputs import checksum, named_files
from lj3dkit.io.results import FORMATS, check_destination, result_folder, write_result
from lj3dkit.io.stored_paths import public_result, public_summary
from lj3dkit.io.tracks import read_track
from lj3dkit.parameters import unknown
from lj3dkit.registry import Registry
from lj3dkit.result import Result
from lj3dkit.sizes import LONGEST

OUTPUTS = (*FORMATS, "report")
HAPLOTYPES = "haplotypes"  # only written when asked for


def fold(
    contacts: Any = None,
    output: str | Path | None = None,
    *,
    write: str | Iterable[str] | None = None,
    track: str | Path | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    progress: bool = False,
    **options: Any,
) -> Result:
    """Fold `contacts` (anything that `read_contacts` takes), and write the result folder if `output` is given.

    `options` are those of the command: `method`, `resolution`, `models`, `seed`, `ploidy`, `single_copy`, `imputer`,
    `energy`, `add`, `sampler`, `selector`, `schedule`, `parameters` (for `--set`: `{"energy.n": 2}`), `plugins`,
    `config`, and the fields of `ReadOptions`, such as `chrom`, `region` and `assembly`.
    """
    request, outputs = make_request(**options), chosen_outputs(write)
    threads = whole_number("threads", threads, 1, 4096) or available_cores()
    if output is not None:
        named = [options.get("config"), track, request.plugins, request.reading, request.parameters]
        parts = [part.parameters for parts in (*request.swaps.values(), request.added) for part in parts]
        source = request.recorded_input.get("path") if contacts is None else contacts
        check_destination(output, overwrite, [source, *named, parts])
    registry = Registry(request.plugins)
    if request.method is not None:
        # A mistyped name need not wait for a large file to be read. The imputer's must: the contacts may choose it.
        settled = {
            k: v for k, v in request.parameters.items() if k.partition(".")[0] not in ("imputer", PHASING_IMPUTER)
        }
        replace(request, parameters=settled).recipe(registry, request.method)
    loaded, described = read_input(contacts, request)
    result = fold_input(loaded, described, request, registry, track, threads, progress)
    if output is not None:
        save(result, output, write=outputs, overwrite=overwrite)
    return result


def read_input(contacts: Any, request: Request) -> tuple[Contacts, dict[str, Any]]:
    """The contacts, or else those of the request's run.toml, and the [input] table that describes them."""
    source = request.recorded_input.get("path") if contacts is None else contacts
    if source is None:
        raise InputError("no contacts were given; name a file, or a --config that names one")
    if contacts is None and not any(named_files(source)):
        raise InputError(f"cannot find {source}, the contacts of that run; name the file beside --config")
    described = {
        name: os.path.abspath(value) if name in FILE_OPTIONS else value for name, value in request.reading.items()
    }
    if isinstance(source, str | os.PathLike):
        described = {"path": os.path.abspath(source), "sha256": checksum(os.fspath(source)), **described}
        if contacts is None and request.recorded_input.get("sha256") not in (None, described["sha256"]):
            raise InputError(f"{source} has changed since that run; to fold it as it is now, name it beside --config")
    return read_contacts(source, resolution=request.resolution, **request.reading), described


def fold_input(
    contacts: Contacts,
    described: dict[str, Any],
    request: Request,
    registry: Registry,
    track: str | Path | None,
    threads: int,
    progress: bool = False,
) -> Result:
    """Fold what `read_input` gave, and lay the track along the beads."""
    if track is not None:  # a faulty track should not cost a fold
        read_track(track, Bins.regular(contacts.chromosomes, LONGEST))
    result = fold_contacts(contacts, request, registry, threads, progress)
    result.settings["input"] = described
    result.summary.update(public_summary(result))
    if track is not None:
        result.ensemble.values["track"] = read_track(track, result.ensemble.bins)
    return result


def save(
    result: Result, output: str | Path, *, write: str | Iterable[str] | None = None, overwrite: bool = False
) -> None:
    """Write a result folder, whole or not at all. `write` picks among cif, pdb, 3dg, report and haplotypes."""
    outputs = chosen_outputs(write)
    check_destination(output, overwrite, [result.settings])
    with result_folder(output, overwrite) as scratch:
        result.summary["notes"] += write_result(public_result(result, output), scratch, outputs & set(FORMATS))
        if HAPLOTYPES in outputs and result.haplotypes is None:
            result.summary["notes"].append("haplotypes.pairs.gz was left out: no haplotypes had to be inferred.")
        elif HAPLOTYPES in outputs and result.haplotypes is not None:
            contacts, chances = result.haplotypes
            write_pairs(contacts, scratch / "haplotypes.pairs.gz", phase_probabilities=chances)
        if outputs - {"3dg", HAPLOTYPES}:
            from lj3dkit import report

            report.write_viewer_scripts(result, scratch)
            if "report" in outputs:
                report.write_report(result, scratch)


def chosen_outputs(write: str | Iterable[str] | None) -> set[str]:
    names = OUTPUTS if write is None else write.split(",") if isinstance(write, str) else write
    outputs = {str(name).strip().lower() for name in names} - {"", "none"}
    for name in outputs - {*OUTPUTS, HAPLOTYPES}:
        raise unknown("output", name, (*OUTPUTS, HAPLOTYPES, "none"))
    return outputs


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
