from dataclasses import asdict

import click

from lj3dkit.cli._figures import as_strict_json
from lj3dkit.cli._structures import echo_notes, positions_option, read_and_tell


@click.command("locate")
@click.argument("structure")
@click.argument("loci", metavar="LOCUS...", nargs=-1, required=True)
@positions_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(structure: str, loci: tuple[str, ...], positions: str | None, as_json: bool) -> None:
    """Find the chain and residues of a LOCUS.

    LOCUS is chr1, chr1:10Mb or chr1:10Mb-12Mb, counted from 0. A residue, written /A:17, gives its locus.
    """
    from lj3dkit.analysis.copy_labels import arbitrary_remark
    from lj3dkit.io.structures.residues import find_residues

    read = read_and_tell(structure, positions)
    found = [each for locus in loci for each in find_residues(read.bins, locus)]
    echo_notes([f"{arbitrary_remark(read)}."] if arbitrary_remark(read) else [])
    if as_json:
        click.echo(as_strict_json([asdict(each) | {"pymol": each.pymol, "chimerax": each.chimerax} for each in found]))
        return
    for each in found:
        click.echo(f"{each.chromosome}:{each.start:,}-{each.end:,}    PyMOL: {each.pymol}    ChimeraX: {each.chimerax}")
