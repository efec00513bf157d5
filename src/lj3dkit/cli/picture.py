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


@click.command("picture")
@click.argument("structure")
@click.argument("out")
@click.option(
    "--colour", "--color", metavar="NAME", help="chromosome, position, uncertainty, support, track or a feature."
)
@track_option
@contacts_option
@feature_options
@click.option("--chrom", metavar="NAME", help="Show only this chromosome.")
@click.option("--slab", type=float, metavar="SHARE", help="Show a central section with this share of the depth: 0.1.")
@click.option("--unmapped", is_flag=True, help="Also draw long stretches without contacts, such as centromeres.")
@click.option("--label", metavar="TEXT", help="What the legend calls the values.")
@model_option
@positions_option
@click.option("--size", type=int, metavar="PIXELS", help="The width.  [default: 900, or 480 for a GIF]")
@click.option("--frames", type=int, default=60, show_default=True, help="In one turn of a GIF.")
@click.option("--legend/--no-legend", default=True, show_default=True, help="Explain the colours.")
@overwrite_option
def command(structure: str, out: str, **options: Any) -> None:
    """Draw a STRUCTURE as a picture or a turning GIF.

    OUT ends in .png, .jpg or .gif.
    """
    from lj3dkit.io.inputs import protect_inputs
    from lj3dkit.measuring import with_value
    from lj3dkit.report import write_picture

    given = {name: options.pop(name) for name in ("contacts", "parameters", "plugins", "model", "positions")}
    protect_inputs([structure, given], [out])
    is_for_feature = options["colour"] not in (None, "track")
    read, notes = with_value(structure, options["colour"], track=options["track"] if is_for_feature else None, **given)
    echo_notes(notes)
    write_picture(read, out, **options)
    click.echo(f"Written to {out}")
