from pathlib import Path

import click

from lj3dkit.cli._structures import overwrite_option


@click.command("plot")
@click.argument("folder", metavar="DIR")
@click.option("--output", "-o", metavar="FOLDER", required=True, help="Where to put the figures.")
@click.option("--format", "suffix", type=click.Choice(["png", "svg", "pdf"], False), default="png", show_default=True)
@click.option("--chrom", metavar="NAME", help="Plot only this chromosome.")
@overwrite_option
def command(folder: str, output: str, suffix: str, chrom: str | None, overwrite: bool) -> None:
    """Save a result's figures as PNG, SVG or PDF."""
    from lj3dkit.io.inputs import protect_inputs
    from lj3dkit.io.results import load_result
    from lj3dkit.report import save_figures
    from lj3dkit.report.figures import PLOTS

    protect_inputs([folder], [Path(output, f"{name}.{suffix}") for name in PLOTS])
    for path in save_figures(load_result(folder), output, suffix, chrom=chrom, overwrite=overwrite):
        click.echo(f"Written to {path}")
