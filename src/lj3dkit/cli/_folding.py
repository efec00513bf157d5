"""The options that `fold` and `batch` share. They are the keyword arguments of `lj3dkit.fold`."""

import click

from lj3dkit.cli._reading import Command, reading_options, resolution_option

_OPTIONS = (
    click.option("--method", "-m", metavar="NAME", help="See `lj3dkit plugins list`.  [default: what suits the input]"),
    resolution_option,
    click.option("--models", type=int, metavar="N", help="Independent models to build.  [default: the method's]"),
    click.option("--seed", type=int, metavar="S", help="The same seed gives the same result.  [default: 0]"),
    click.option("--ploidy", type=int, metavar="1|2", help="Copies of each chromosome.  [default: from the phases]"),
    click.option("--single-copy", metavar="NAMES", help="Chromosomes of a diploid cell that have one copy, or `none`."),
    reading_options,
    click.option(
        "--filter", metavar="NAME", multiple=True, help="Replace the method's cleaning; repeatable, or `none`."
    ),
    click.option("--phaser", metavar="NAME", help="Replace the method's way to settle the copies."),
    click.option("--start", metavar="NAME", help="Replace the method's first positions."),
    click.option("--imputer", metavar="NAME", help="Replace the method's imputer."),
    click.option("--energy", metavar="NAME", help="Replace the method's energy for contacts."),
    click.option("--add", metavar="NAME", multiple=True, help="Add an energy, such as a constraint; repeatable."),
    click.option("--guide", metavar="NAME", help="The energy that finds the shape for another --energy, or `none`."),
    click.option("--sampler", metavar="NAME", multiple=True, help="Replace the method's moves; repeat to mix."),
    click.option("--selector", metavar="NAME", help="Replace the method's choice among models."),
    click.option("--schedule", metavar="NAME", help="Replace the method's schedule."),
    click.option("--score", metavar="NAME", multiple=True, help="Put this score in the summary; repeatable."),
    click.option("--set", "parameters", metavar="PART.NAME=VALUE", multiple=True, help="Such as energy.n=2."),
    click.option("--config", metavar="run.toml", help="Take settings from a file; options override it."),
    click.option("--plugin", "plugins", metavar="FILE.py", multiple=True, help="Load plugins from a file."),
    click.option(
        "--write", metavar="LIST", help="Of cif,pdb,3dg,report,haplotypes,trajectory.  [default: the first four]"
    ),
    click.option("--track", metavar="FILE", help="A bigWig or bedGraph to colour the report and the B-factors by."),
)


def folding_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
