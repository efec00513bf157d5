from typing import Any

import click

from lj3dkit.cli._structures import overwrite_option


@click.command("maps")
@click.argument("folder", metavar="DIR")
@click.option("--group-by", metavar="COLUMN", help="A map for each group of this column.  [default: one of all cells]")
@click.option("--sheet", metavar="FILE", help="A sample sheet, if neither batch nor study was given it.")
@click.option("--output", "-o", metavar="DIR", help="Write here.  [default: DIR/maps]")
@click.option("--chrom", metavar="NAME", multiple=True, help="Only this chromosome; repeatable.")
@click.option("--resolution", "-r", metavar="SIZE", help="Base pairs per locus.  [default: the cells' median]")
@overwrite_option
def command(folder: str, **options: Any) -> None:
    """Write mean distance maps of a batch's cells, for HiGlass."""
    from lj3dkit.study import distance_maps

    for path in distance_maps(folder, **options).values():
        click.echo(f"Written to {path}")
