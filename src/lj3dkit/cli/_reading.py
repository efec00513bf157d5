"""The options of every command that reads contacts. They are the fields of `ReadOptions`, and None or () if absent."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

resolution_option = click.option(
    "--resolution", "-r", metavar="SIZE", help="Base pairs per bead, such as 500kb, 0.5Mb or 500000."
)

_OPTIONS = (
    click.option("--format", metavar="NAME", help="The format of the contacts, if it is not to be recognised."),
    click.option("--chrom", metavar="NAME", multiple=True, help="Use only this chromosome; repeatable."),
    click.option("--region", metavar="CHROM:START-END", help="Use only this region, such as chr1:10Mb-40Mb."),
    click.option("--assembly", metavar="NAME", help="Take chromosome sizes from an assembly, such as hg38 or mm10."),
    click.option("--chrom-sizes", metavar="FILE", help="Take chromosome sizes from rows of `name length`."),
    click.option("--exclude", metavar="FILE.bed", help="Drop contacts with an end in these intervals."),
    click.option("--bins", metavar="FILE.bed", help="The bins of a HiC-Pro matrix, an index list or a dense matrix."),
    click.option("--cell", metavar="NAME", help="The cell to read from a file that holds several."),
    click.option("--pool", is_flag=True, default=None, help="Sum the cells of the input into one bulk map."),
    click.option("--cell-column", metavar="NAME|N", multiple=True, help="A column that names cells, or `none`."),
    click.option("--balance", metavar="NAME", help="Apply stored weights of a cooler or .hic, such as weight or KR."),
    click.option("--min-mapq", metavar="N", type=int, help="The least mapping quality, if listed.  [default: 1]"),
    click.option("--scaffolds", is_flag=True, default=None, help="Keep scaffolds and organelle genomes."),
)


def reading_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
