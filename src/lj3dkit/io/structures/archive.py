"""`ensemble.npz`: every model without loss, with the contacts and the trace. docs/outputs.md lists its arrays."""

import json
import zipfile
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from lj3dkit._repeats import add_repeats
from lj3dkit.contacts import Contacts, Source
from lj3dkit.errors import InputError
from lj3dkit.genome import Bins, Chromosome
from lj3dkit.result import Result
from lj3dkit.structure import Ensemble

ARCHIVE = "ensemble.npz"
VERSION = 2
MAX_STORED_CONTACTS = 2_000_000
_CONTACT_COLUMNS = {"chrom1": "i2", "pos1": "i8", "chrom2": "i2", "pos2": "i8", "count": "f8"}
_CONTACT_COLUMNS |= {"phase1": "i1", "phase2": "i1", "weight": "f8"}


def to_json(content: Any, indent: int | None = None) -> str:
    """JSON of plain data, which may hold NumPy numbers and arrays."""
    return json.dumps(content, indent=indent, default=lambda value: value.tolist())


def as_stored(result: Result) -> Result:
    """With the contacts that the archive keeps."""
    return replace(result, contacts=at_most(result.contacts, MAX_STORED_CONTACTS, result.ensemble.bins.resolution))


def write_archive(result: Result, path: Path) -> None:
    ensemble = result.ensemble
    contacts = as_stored(result).contacts
    about = {
        "chromosomes": [asdict(chromosome) for chromosome in contacts.chromosomes],
        "bin_size": contacts.bin_size,
        "source": asdict(contacts.source),
    }
    arrays: dict[str, Any] = {
        "version": VERSION,
        "xyz": ensemble.xyz,
        "energies": ensemble.energies,
        "selected": result.selected,
        "unit": ensemble.unit,
        "trace": result.trace,
        "trace_term_names": np.array(list(result.trace_terms), str),
        "trace_terms": np.array(list(result.trace_terms.values())),
        "summary": to_json(result.summary),
        "settings": to_json(result.settings),
        "contacts": to_json(about),
    }
    arrays |= _bin_arrays(ensemble.bins, "")
    arrays |= _bin_arrays(contacts.uneven_bins, "contacts_bins_") if contacts.uneven_bins else {}
    arrays |= {f"values_{name}": values for name, values in ensemble.values.items()}
    for name in _CONTACT_COLUMNS:
        if (column := getattr(contacts, name)) is not None:
            small = name.startswith("pos") and column.max(initial=0) < 2**31
            arrays[f"contacts_{name}"] = column.astype(np.int32) if small else column
    np.savez(path, **arrays)


def load_result(folder: str | Path) -> Result:
    """Read a result folder, or its `ensemble.npz`."""
    path = Path(folder)
    archive = path if path.suffix == ".npz" and not path.is_dir() else path / ARCHIVE
    if not archive.is_file():
        raise InputError(f"{path} is not a result: there is no {archive}; give a folder that lj3dkit fold wrote")
    return read_archive(archive)


def read_archive(path: Path) -> Result:
    try:
        with open(path, "rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as stored:
            if (version := int(stored["version"])) > VERSION:
                raise InputError(f"{path} has format version {version} and this lj3dkit reads {VERSION}; upgrade it")
            values = {key.removeprefix("values_"): stored[key] for key in stored if key.startswith("values_")}
            ensemble = Ensemble(_bins(stored, ""), stored["xyz"], stored["energies"], str(stored["unit"]), values)
            summary, settings = (json.loads(str(stored[key])) for key in ("summary", "settings"))
            result = Result(ensemble, int(stored["selected"]), _contacts(stored), stored["trace"], summary, settings)
            terms = zip(stored["trace_term_names"].tolist(), stored["trace_terms"], strict=True) if version > 1 else ()
            return replace(result, trace_terms=dict(terms))
    except InputError:
        raise
    except (KeyError, ValueError, EOFError, NotImplementedError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is damaged, or is not an ensemble written by lj3dkit fold: {error}") from None


def at_most(contacts: Contacts, rows: int, bin_size: int) -> Contacts:
    """The contacts themselves or, if they are more than `rows`, their sums in bins of `bin_size` times 1, 2, 4..."""
    longest = max(chromosome.end for chromosome in contacts.chromosomes)
    while len(contacts) > rows and bin_size < 2 * longest:
        if bin_size > (contacts.bin_size or 0):
            contacts = _summed(contacts, bin_size, rows if bin_size < longest else len(contacts)) or contacts
        bin_size *= 2
    return contacts


def _summed(contacts: Contacts, bin_size: int, rows: int) -> Contacts | None:
    """None as soon as the pixels are seen to be more than `rows`."""
    bins, parts = Bins.regular(contacts.chromosomes, bin_size), []
    for band in contacts.bands(bins):
        parts.append(add_repeats(*band.beads(bins), band.count))
        if (rows := rows - len(parts[-1][0])) < 0:
            return None
    first, second, count = map(np.concatenate, zip(*parts, strict=True))
    chain, centre = bins.chain.astype(np.int16), bins.centre.astype(np.int64)
    ends = chain[first], centre[first], chain[second], centre[second]
    return Contacts(contacts.chromosomes, *ends, count, bin_size=bin_size, source=contacts.source)


def _bin_arrays(bins: Bins, prefix: str) -> dict[str, Any]:
    return {prefix + name: getattr(bins, name) for name in ("names", "offsets", "start", "end", "resolution")}


def _bins(stored: np.lib.npyio.NpzFile, prefix: str) -> Bins:
    offsets, start, end = (stored[prefix + name] for name in ("offsets", "start", "end"))
    return Bins(tuple(stored[f"{prefix}names"].tolist()), offsets, start, end, int(stored[f"{prefix}resolution"]))


def _contacts(stored: np.lib.npyio.NpzFile) -> Contacts:
    about = json.loads(str(stored["contacts"]))
    columns: dict[str, Any] = {
        name: stored[f"contacts_{name}"].astype(kind, copy=False)
        for name, kind in _CONTACT_COLUMNS.items()
        if f"contacts_{name}" in stored
    }
    return Contacts(
        tuple(Chromosome(**chromosome) for chromosome in about["chromosomes"]),
        **columns,
        bin_size=about["bin_size"],
        uneven_bins=_bins(stored, "contacts_bins_") if "contacts_bins_names" in stored else None,
        source=Source(**about["source"] | {"notes": tuple(about["source"]["notes"])}),
    )
