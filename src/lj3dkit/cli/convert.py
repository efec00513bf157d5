from typing import Any

import click

from lj3dkit.cli._structures import (
    echo_notes,
    model_option,
    overwrite_option,
    positions_option,
    read_and_tell,
    track_option,
)


@click.command("convert")
@click.argument("structure")
@click.argument("out")
@click.option("--dialect", type=click.Choice(["hickit", "dip-c"]), default="hickit", show_default=True, help="Of 3DG.")
@click.option("--haploid", is_flag=True, help="For dip-c: chr2a and chr2b are two chromosomes, not copies of one.")
@click.option("--assembly", metavar="NAME", help="For FOF-CT and Spacewalk.  [default: by the lengths of the chains]")
@click.option("--values", metavar="NAME", help="For the B-factor column: uncertainty, support, track or a feature.")
@track_option
@model_option
@positions_option
@click.option("--chrom", metavar="NAME", help="The chromosome of a file that names none.")
@click.option("--resolution", "-r", metavar="SIZE", help="Base pairs per bead, if the file does not say.")
@overwrite_option
def command(
    structure: str, out: str, track: str | None, model: int | None, chrom: str, resolution: str, **writing: Any
) -> None:
    """Write a STRUCTURE as 3DG, PDB, mmCIF, FOF-CT or for Spacewalk.

    STRUCTURE is a result folder, ensemble.npz, 3DG, PDB, mmCIF, nucle3d, N3D, FOF-CT, Spacewalk or rows of `x y z`.
    OUT ends in .3dg, .pdb, .cif or .csv (FOF-CT), with or without .gz, or in .sw (Spacewalk).
    """
    from lj3dkit.io.inputs import protect_inputs
    from lj3dkit.io.structures import write_structure
    from lj3dkit.io.values import with_track

    protect_inputs([structure, track], [out])
    read = read_and_tell(structure, writing.pop("positions"), chrom=chrom, resolution=resolution, model=model)
    echo_notes(write_structure(with_track(read, track), out, **writing))
    click.echo(f"Written to {out}")
