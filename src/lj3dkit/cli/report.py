from pathlib import Path
from typing import Any

import click

from lj3dkit.cli._structures import feature_options, overwrite_option


@click.command("report")
@click.argument("folder", metavar="DIR")
@click.option("--track", metavar="[NAME=]FILE", multiple=True, help="A bigWig or bedGraph to colour by; repeatable.")
@click.option("--loci", metavar="FILE.bed", help="Named loci to mark.")
@click.option(
    "--feature", "features", metavar="NAME", multiple=True, help="Also offer this as a colouring, or all; repeatable."
)
@feature_options
@click.option("--output", "-o", metavar="FILE.html", help="Where to write it.  [default: DIR/report.html]")
@overwrite_option
def command(folder: str, output: str | None, **options: Any) -> None:
    """Write a result's report: verdict, 3D view, map and checks."""
    from lj3dkit.io.inputs import protect_inputs
    from lj3dkit.io.results import load_result
    from lj3dkit.report import write_report
    from lj3dkit.report.page import name_in_batch

    home = Path(folder).parent if Path(folder).is_file() else Path(folder)
    path = Path(output or home / "report.html")
    protect_inputs([folder], [path])
    result, cell = load_result(folder), name_in_batch(home) if path.parent.resolve() == home.resolve() else None
    click.echo(f"Written to {write_report(result, path.parent, name=path.name, cell=cell, **options)}")
