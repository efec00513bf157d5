import sys
from typing import Any

import click

from lj3dkit.cli._structures import echo_notes, feature_options, names_option, overwrite_option, track_option


@click.command("study")
@click.argument("folder", metavar="DIR")
@track_option
@click.option("--sheet", metavar="FILE", help="A sample sheet: a column of cells, and any others.")
@click.option("--output", "-o", metavar="FILE.h5ad", help="Write here.  [default: DIR/study.h5ad]")
@names_option
@feature_options
@click.option("--resolution", "-r", metavar="SIZE", help="Base pairs per locus.  [default: the cells' median]")
@click.option("--copies-apart", is_flag=True, help="Keep chr1a and chr1b as loci of their own, where phases name them.")
@click.option("--workers", type=int, metavar="N", help="Processes.  [default: one a core, for a large study]")
@overwrite_option
def command(folder: str, **options: Any) -> None:
    """Measure and embed the cells of a batch, as AnnData.

    DIR is the folder of `lj3dkit batch`. Nothing is folded again.
    """
    from lj3dkit.study import study

    made = study(folder, progress=sys.stderr.isatty(), **options)
    echo_notes(made.notes)
    click.echo("{:,} cells by {:,} loci: {}".format(*made.shape, ", ".join(made.features)))
    if made.embedded:
        click.echo(f"Embedded by {' and '.join(made.embedded)}")
    click.echo(f"Written to {made.path}")
