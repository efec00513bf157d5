"""The stage `write`: a result folder, whole or not at all."""

from collections.abc import Iterable
from pathlib import Path

from lj3dkit.io.contacts import write_pairs
from lj3dkit.io.results import FORMATS, check_destination, result_folder, write_result
from lj3dkit.io.stored_paths import public_result
from lj3dkit.io.structures.archive import as_stored
from lj3dkit.parameters import refuse_unknown
from lj3dkit.result import Result

OUTPUTS = (*FORMATS, "report")
HAPLOTYPES, TRAJECTORY = "haplotypes", "trajectory"  # only written when asked for


def save(
    result: Result,
    output: str | Path,
    *,
    write: str | Iterable[str] | None = None,
    overwrite: bool = False,
    cell: str | None = None,
) -> None:
    """Write a result folder. `write` picks among cif, pdb, 3dg, report, haplotypes and trajectory."""
    outputs = chosen_outputs(write)
    check_destination(output, overwrite, [result.settings])
    result = as_stored(result)  # the pages too need no more of a large map
    with result_folder(output, overwrite) as scratch:
        result.summary["notes"] += write_result(public_result(result, output), scratch, outputs & set(FORMATS))
        if HAPLOTYPES in outputs and result.haplotypes is None:
            result.summary["notes"].append("haplotypes.pairs.gz was left out: no haplotypes had to be inferred.")
        elif HAPLOTYPES in outputs and result.haplotypes is not None:
            contacts, chances = result.haplotypes
            write_pairs(contacts, scratch / "haplotypes.pairs.gz", phase_probabilities=chances)
        if TRAJECTORY in outputs and result.trajectory is None:
            result.summary["notes"].append("The trajectory was left out: `fold` records one only if `write` asks.")
        if outputs - {"3dg", HAPLOTYPES}:
            from lj3dkit import report

            report.write_viewer_scripts(result, scratch)
            if TRAJECTORY in outputs and result.trajectory is not None:
                report.write_trajectory(result.trajectory, result.structure, scratch)
            if "report" in outputs:
                report.write_report(result, scratch, cell=cell)  # its name in a batch


def chosen_outputs(write: str | Iterable[str] | None) -> set[str]:
    names = OUTPUTS if write is None else write.split(",") if isinstance(write, str) else write
    outputs = {str(name).strip().lower() for name in names} - {""}
    refuse_unknown("output", outputs, (*OUTPUTS, HAPLOTYPES, TRAJECTORY, "none"))
    return outputs - {"none"} | ({"cif"} if TRAJECTORY in outputs else set())  # the frames move the atoms of that
