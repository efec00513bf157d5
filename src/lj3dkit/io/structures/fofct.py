"""The core table of the 4DN FISH Omics Format for Chromatin Tracing (FOF-CT), version 1.0."""

import re
from dataclasses import replace
from importlib.metadata import version
from typing import IO

import numpy as np

from lj3dkit.analysis.copy_labels import arbitrary_remark
from lj3dkit.errors import InputError
from lj3dkit.genome import named_copies
from lj3dkit.io.columns import AXES, CHROM, END, START, table_columns, titled_columns
from lj3dkit.io.structures.labels import word
from lj3dkit.io.structures.spots import Spots, numbered, structure_items, table_spots
from lj3dkit.io.text import Table
from lj3dkit.structure import Structure

COLUMNS = "Spot_ID, Trace_ID, X, Y, Z, Chrom, Chrom_Start, Chrom_End, Cell_ID"
_REQUIRED = {"chrom": CHROM, "start": START, "end": END, **AXES, "trace": ("traceid",)}
_LENGTHS = ("nm", "micron", "mm")
_BUILDS = {"hg19": "GRCh37", "hg38": "GRCh38", "mm10": "GRCm38", "mm39": "GRCm39"}  # as the 4DN portal spells them


def is_fofct(line: str) -> bool:
    """Whether a line of a file's head shows the format. Tables are also met with a plain header alone."""
    return re.search(r"^\W*FOF-CT_version|^(\W*columns\W|[^#]).*trace[ _]?id.*chrom", line, re.IGNORECASE) is not None


def read_fofct(table: Table) -> Spots:
    lines = (re.fullmatch(r'[#" ]*([\w-]+) *[=:]+(.*)', comment) for comment in table.comments)
    texts = {line[1].lower(): line[2].strip(' "()') for line in lines if line}
    header, cell = {key: re.findall(r"[\w%=./~-]+", text) for key, text in texts.items()}, {"cell": ("cellid",)}
    listing = texts.get("columns", "")
    titles = re.split(r"[,;\t]", listing) if re.search(r"[,;\t]", listing) else listing.split()
    columns = titled_columns(titles, _REQUIRED, cell) or table_columns(table, _REQUIRED, cell)
    if not columns:
        raise InputError(f"{table.path} is not FOF-CT's core table; give the one with the columns {COLUMNS}")
    # A spot may belong to no trace.
    table = replace(table, rows=[row for row in table.rows if row.fields[columns["trace"] :][:1] != [""]])
    cells = ["".join(row.fields[columns["cell"] :][:1]) if "cell" in columns else "" for row in table.rows]
    traces = zip(cells, table.texts(columns["trace"]), strict=True)  # some files restart the numbers in each cell
    spots = table_spots(table, [columns[name] for name in ("chrom", "start", "end", *"xyz")], traces)
    unit = " ".join(header.get("xyz_unit", ())) or "arbitrary"
    return replace(spots, cell=numbered(cells) if any(cells) else None, unit=unit, items=header)


def write_fofct(structure: Structure, file: IO[str], assembly: str) -> list[str]:
    """One cell, with a trace for each chain and a spot for each bead. Returns notes."""
    bins, unit = structure.bins, structure.unit if structure.unit in _LENGTHS else "arbitrary"
    machine = {"FOF-CT_Version": "v1.0", "Table_Namespace": "4dn_FOF-CT_core"}
    machine |= {"Genome_Assembly": word(_BUILDS.get(assembly, assembly)), "XYZ_Unit": unit}
    description = ["A structure with a trace for each chromosome copy", arbitrary_remark(structure)]
    human = dict.fromkeys(("Lab_Name", "Experimenter_Name", "Experimenter_Contact"), "not given") | {
        "Description": ". ".join(filter(None, description)),
        "Software_Title": f"lj3dkit {version('lj3dkit')}",
        "Software_Type": "Other",
        "Software_Authors": "not given",
        "Software_Description": "Builds 3D structures from Hi-C contacts and converts them",
        "Software_Repository": "not given",
        "Software_PreferredCitationID": "not given",
        "Additional_Tables": "none",
    }
    human |= {key.title(): " ".join(words) for key, words in structure_items(structure).items()}
    file.writelines(f"##{key}={value}\n" for key, value in machine.items())
    file.writelines(f"#{key}: {value}\n" for key, value in human.items())
    file.write(f"##Columns=({COLUMNS})\n")
    rows = np.empty((len(bins), 6), object)
    rows[:, 0], rows[:, 1:4], rows[:, 4], rows[:, 5] = np.arange(len(bins)) + 1, structure.xyz, bins.start, bins.end
    for trace, ((name, _), beads) in enumerate(zip(named_copies(bins.names), bins.slices, strict=True), 1):
        # Encoded, a name is no formula to a spreadsheet and holds no comma.
        chrom = re.sub("^-", "%2D", word(name)).replace("%", "%%")
        file.write(f"%d,{trace},%.7g,%.7g,%.7g,{chrom},%d,%d,1\n" * len(rows[beads]) % tuple(rows[beads].ravel()))
    scale = " and scale the coordinates to microns" if unit == "arbitrary" else ""
    return [f"Before you submit this table to 4DN, fill in the header lines that say 'not given'{scale}."]
