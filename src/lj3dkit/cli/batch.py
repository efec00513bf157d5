import json
import sys
from typing import Any

import click

from lj3dkit.cli._folding import folding_options

SOME_FAILED = 3
_MOST_SHOWN = 10


@click.command("batch")
@click.argument("cells", nargs=-1, required=True)
@click.option("--output", "-o", metavar="DIR", required=True, help="The study's folder. Name it again to resume.")
@folding_options
@click.option("--min-contacts", type=int, metavar="N", help="Fold no sparser cell.  [default: one for every 2 Mb]")
@click.option("--barcodes", metavar="FILE", help="Keep only the cells that this list or sheet names.")
@click.option("--group-by", metavar="COLUMN", help="Pool each group of --barcodes, or of a sheet of files.")
@click.option(
    "--pair",
    "pairs",
    nargs=2,
    multiple=True,
    metavar="LOCUS LOCUS",
    help="Measure a distance, as in chr1:10Mb chr2:35Mb; repeatable.",
)
@click.option("--pairs", "pairs_file", metavar="FILE.bedpe", help="Measure the distance of each pair in a file.")
@click.option("--workers", type=int, metavar="N", help="Cells to fold at once on this machine.  [default: one a core]")
@click.option("--threads", type=int, metavar="N", help="Threads in all; with --scheduler, for each cell.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster, such as tcp://HOST:8786.")
@click.option("--overwrite", is_flag=True, help="Delete results that are replaced, instead of setting them aside.")
@click.option("--progress/--no-progress", default=None, help="Show a progress bar.  [default: in a terminal]")
@click.option("--json", "as_json", is_flag=True, help="Print the counts and the table as JSON.")
def command(cells: tuple[str, ...], output: str, progress: bool | None, as_json: bool, **options: Any) -> None:
    """Fold many CELLS, resumably.

    CELLS are files, folders, lists of files, tar archives, or files of many cells.
    The exit status is 3 if some cells failed; cells.csv says why.
    """
    from lj3dkit.batch import batch

    study = batch(cells, output, progress=sys.stderr.isatty() if progress is None else progress, **options)
    failed = study.failed
    counts = {"folded": len(study.cells) - study.reused - len(failed), "reused": study.reused, "failed": len(failed)}
    if as_json:
        click.echo(json.dumps(counts | {"notes": study.notes, "cells": study.cells}, indent=2))
    else:
        for note in study.notes:
            click.echo(f"Note: {note}")
        click.echo("{folded:,} folded, {reused:,} finished already, {failed:,} failed".format(**counts))
        click.echo(f"See {study.folder / 'index.html'} and cells.csv")
    for row in failed[:_MOST_SHOWN]:
        click.echo(f"Failed: {row['cell']}: {row['reason']}", err=True)
    if failed:
        sys.exit(SOME_FAILED)
