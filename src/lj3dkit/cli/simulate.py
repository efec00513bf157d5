from typing import Any

import click

_GROWTH = ("chromosomes", "length", "assembly", "resolution", "ploidy", "sex")


@click.command("simulate")
@click.option("--output", "-o", metavar="DIR", required=True, help="The folder to write into.")
@click.option("--name", default="cell", show_default=True, help="Write NAME.pairs.gz and NAME.truth.3dg.gz.")
@click.option("--depth", default=10_000, show_default=True, help="The number of contacts.")
@click.option("--false-rate", default=0.0, show_default=True, help="The share of contacts that join random loci.")
@click.option("--phased", default=0.1, show_default=True, help="The share of ends that keep their haplotype, or 0.")
@click.option("--duplicates", default=0.0, show_default=True, help="The mean number of PCR copies added per contact.")
@click.option("--uneven", default=0.0, show_default=True, help="The standard deviation of the log of detection.")
@click.option("--doublet", default=0.0, show_default=True, help="The share of contacts from a second nucleus.")
@click.option("--within", type=click.FloatRange(0), help="How close beads must be to ligate.  [default: 2 bonds]")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--chromosomes", type=int, help="How many chromosomes; the last is chrX.  [default: 4]")
@click.option("--length", metavar="SIZE", help="The length of the longest chromosome.  [default: 80Mb]")
@click.option("--assembly", metavar="NAME", help="Use the chromosomes of an assembly instead, such as mm10.")
@click.option("--resolution", "-r", metavar="SIZE", help="Base pairs per bead of the truth.  [default: 100kb]")
@click.option("--ploidy", type=click.IntRange(1, 2), help="Copies of each chromosome.  [default: 1]")
@click.option("--sex", type=click.Choice(["female", "male"], case_sensitive=False), help="[default: female]")
@click.option("--structure", metavar="FILE", help="Draw contacts from this structure instead of a random nucleus.")
@click.option("--traces", metavar="FILE", help="Draw contacts from an imaging trace instead.")
@click.option("--trace", default=1, show_default=True, help="Which trace, counted from 1.")
@click.option("--loci", metavar="REGION|FILE.bed", help="Where the probes of the traces lie.")
@click.option("--overwrite", is_flag=True, help="Replace files of the same name.")
def command(
    output: str,
    name: str,
    structure: str | None,
    traces: str | None,
    trace: int,
    loci: str | None,
    overwrite: bool,
    **options: Any,
) -> None:
    """Make a cell whose true structure is known."""
    from lj3dkit.io.inputs import protect_inputs
    from lj3dkit.io.structures import read_structure
    from lj3dkit.io.traces import read_traces
    from lj3dkit.simulation import Cell, draw_contacts, simulate
    from lj3dkit.simulation.files import cell_paths, write_cell

    given = {key: value for key, value in options.items() if value is not None}
    grown = [f"--{key}" for key in _GROWTH if key in given]
    if bool(structure) + bool(traces) + bool(grown) > 1:
        raise click.UsageError(f"choose one of --structure, --traces and a random nucleus ({', '.join(grown)})")
    if loci and not traces:
        raise click.UsageError("--loci goes with --traces")
    paths = cell_paths(output, name, overwrite)
    protect_inputs([structure, traces, loci], paths)
    if structure or traces:
        truth = read_traces(traces, loci).structure(trace) if traces else read_structure(str(structure))
        cell = Cell(truth, draw_contacts(truth, **given))
    else:
        cell = simulate(**given)
    write_cell(cell, output, name, overwrite)
    click.echo(f"{paths[0]}: {len(cell.contacts):,} contacts\n{paths[1]}: {len(cell.truth.bins):,} beads")
