import click

from lj3dkit.cli._structures import model_option, overwrite_option, positions_option, read_and_tell


@click.command("export")
@click.argument("structure")
@click.argument("value")
@click.argument("out")
@click.option(
    "--copy",
    type=click.Choice(["a", "b", "mean", "both"]),
    help="For a diploid structure: one homologue, their mean, or both under the names chr1a and chr1b.",
)
@model_option
@positions_option
@overwrite_option
def command(
    structure: str, value: str, out: str, copy: str | None, model: int | None, positions: str | None, overwrite: bool
) -> None:
    """Write a per-bead VALUE as bedGraph or CSV.

    VALUE is radial, for any STRUCTURE, or uncertainty, support or track, for a result folder.
    If OUT ends in .csv it also gets the coordinates, and VALUE may be `all`.
    """
    from lj3dkit.io.inputs import protect_inputs
    from lj3dkit.report import export_values

    protect_inputs([structure], [out])
    export_values(read_and_tell(structure, positions, model=model), value, out, copy=copy, overwrite=overwrite)
    click.echo(f"Written to {out}")
