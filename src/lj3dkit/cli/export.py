from typing import Any

import click

from lj3dkit.cli._structures import (
    contacts_option,
    echo_notes,
    feature_options,
    model_option,
    overwrite_option,
    positions_option,
    track_option,
)


@click.command("export")
@click.argument("structure")
@click.argument("value")
@click.argument("out")
@click.option(
    "--copy",
    type=click.Choice(["a", "b", "mean", "both"]),
    help="For a diploid structure: one homologue, their mean, or both under the names chr1a and chr1b.",
)
@track_option
@contacts_option
@feature_options
@model_option
@positions_option
@overwrite_option
def command(structure: str, value: str, out: str, copy: str | None, overwrite: bool, **options: Any) -> None:
    """Write a per-bead VALUE as bedGraph or CSV.

    VALUE is a feature such as radial, for any STRUCTURE, or uncertainty, support or track, for a result folder.
    If OUT ends in .csv it also gets the coordinates, and VALUE may be `all`.
    """
    from lj3dkit.io.inputs import protect_inputs
    from lj3dkit.measuring import with_value
    from lj3dkit.report import export_values

    protect_inputs([structure, options], [out])
    read, notes = with_value(structure, value, **options)
    echo_notes(notes)
    export_values(read, value, out, copy=copy, overwrite=overwrite)
    click.echo(f"Written to {out}")
