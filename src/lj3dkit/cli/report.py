from pathlib import Path

import click

from lj3dkit.cli._structures import overwrite_option, track_option


@click.command("report")
@click.argument("folder", metavar="DIR")
@track_option
@click.option("--output", "-o", metavar="FILE.html", help="Where to write it.  [default: DIR/report.html]")
@overwrite_option
def command(folder: str, track: str | None, output: str | None, overwrite: bool) -> None:
    """Write a result's report: verdict, 3D view and figures."""
    from lj3dkit.io.inputs import protect_inputs
    from lj3dkit.io.results import load_result
    from lj3dkit.report import write_report

    path = Path(output or (Path(folder).parent if Path(folder).is_file() else Path(folder)) / "report.html")
    protect_inputs([folder], [path])
    result = load_result(folder)
    click.echo(f"Written to {write_report(result, path.parent, track, name=path.name, overwrite=overwrite)}")
