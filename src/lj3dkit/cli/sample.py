from typing import Any

import click

from lj3dkit.cli._structures import overwrite_option

_MOST_SHOWN = 20


@click.command("sample")
@click.argument("result", metavar="DIR")
@click.option("--output", "-o", metavar="DIR", help="Where the files go.  [default: beside the result]")
@click.option("--samples", type=int, default=100, show_default=True, metavar="N", help="Structures to draw.")
@click.option("--temperature", type=float, default=1.0, show_default=True, help="In the energy's unit.")
@click.option("--sweeps", type=int, default=30, show_default=True, metavar="N", help="Sweeps between two samples.")
@click.option(
    "--pair", "pairs", nargs=2, multiple=True, metavar="LOCUS LOCUS", help="As in chr1:10Mb chr2:35Mb; repeatable."
)
@click.option("--pairs", "pairs_file", metavar="FILE.bedpe", help="Measure each pair in a file.")
@click.option("--map", "with_map", is_flag=True, help="Also write how often each pair of beads touches.")
@click.option("--within", type=click.FloatRange(0), help="How close beads must be to touch.  [default: 2.5 bonds]")
@click.option("--seed", type=int, default=0, metavar="S", help="The same seed gives the same samples.  [default: 0]")
@click.option("--threads", type=int, metavar="N", help="Never changes the result.  [default: all cores]")
@overwrite_option
def command(**options: Any) -> None:
    """Draw thermal structures around the fold in DIR, for error bars and contact probabilities."""
    from lj3dkit.thermal import sample_files

    rows, written = sample_files(**options)
    for chrom1, pos1, chrom2, pos2, median, low, high, touching in rows[:_MOST_SHOWN]:
        loci = f"{chrom1}:{pos1:,} {chrom2}:{pos2:,}"
        click.echo(f"{loci}  {median:.3g} (90% within {low:.3g}-{high:.3g}); touching in {touching:.0%}")
    click.echo(f"Written to {', '.join(map(str, written))}")
