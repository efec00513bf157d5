from typing import Any

import click

from lj3dkit.cli._structures import (
    contacts_option,
    echo_notes,
    feature_options,
    model_option,
    names_option,
    overwrite_option,
    positions_option,
    track_option,
)


@click.command("features")
@click.argument("structure")
@click.option("--output", "-o", metavar="DIR", required=True, help="The folder for beads.csv and chains.csv.")
@names_option
@track_option
@contacts_option
@feature_options
@model_option
@positions_option
@click.option("--chrom", metavar="NAME", help="The chromosome of a file that names none.")
@click.option("--resolution", "-r", metavar="SIZE", help="Base pairs per bead, if the file does not say.")
@overwrite_option
def command(structure: str, output: str, **options: Any) -> None:
    """Measure each locus and chromosome of a STRUCTURE.

    `lj3dkit plugins list` names the features.
    """
    from lj3dkit.measuring import features

    found = features(structure, output, **options)
    echo_notes(found.notes)
    click.echo(f"Written to beads.csv and chains.csv in {output}. Unit of length: {found.unit}")
