from typing import Any

import click

from lj3dkit.cli._structures import model_option, overwrite_option, positions_option, read_and_tell, track_option


@click.command("picture")
@click.argument("structure")
@click.argument("out")
@click.option(
    "--colour", "--color", metavar="NAME", help="chromosome, position, uncertainty, support, radial or track."
)
@track_option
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
def command(structure: str, out: str, model: int | None, positions: str | None, **options: Any) -> None:
    """Draw a STRUCTURE as a picture or a turning GIF.

    OUT ends in .png, .jpg or .gif.
    """
    from lj3dkit.io.inputs import protect_inputs
    from lj3dkit.report import write_picture

    protect_inputs([structure], [out])
    write_picture(read_and_tell(structure, positions, model=model), out, **options)
    click.echo(f"Written to {out}")
