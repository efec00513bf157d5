import math
from typing import Any

import click

from lj3dkit.cli._figures import as_strict_json, figure, json_option
from lj3dkit.cli._reading import reading_options
from lj3dkit.cli._structures import echo_notes, positions_option, relabel_option


@click.command("evaluate")
@click.argument("structure")
@click.argument("contacts")
@click.option("--test", metavar="CONTACTS", help="Contacts that the structure never saw.  [default: CONTACTS]")
@click.option("--reference", metavar="STRUCTURE", help="A known structure, for RMSD.")
@click.option("--track", metavar="FILE", help="A bigWig or bedGraph to correlate with radial position.")
@click.option("--fish", metavar="FILE", help="Measured distances: a list of pairs, or a matrix with --loci.")
@click.option("--traces", metavar="FILE", help="Imaging traces, such as FOF-CT; their median distances are used.")
@click.option("--trace", type=int, metavar="N", help="Use only this trace, counted from 1.")
@click.option("--loci", metavar="REGION|FILE.bed", help="Where the probes lie, if the file does not say.")
@click.option("--within", type=click.FloatRange(0), help="How close beads must be to touch.  [default: 2.5 bonds]")
@relabel_option
@positions_option
@click.option("--plugin", "plugins", metavar="FILE.py", multiple=True, help="Load more scores or readers from a file.")
@click.option("--set", "parameters", metavar="SCORE.PARAMETER=VALUE", multiple=True, help="Change a parameter.")
@click.option("--resolution", "-r", metavar="SIZE", help="Base pairs per bead, if a file does not say.")
@reading_options
@json_option
def command(as_json: bool, **options: Any) -> None:
    """Score a STRUCTURE from any program against CONTACTS."""
    from lj3dkit.judging import evaluate_files

    scores, notes = evaluate_files(**options)
    echo_notes(notes)
    if as_json:
        click.echo(as_strict_json({each.name: each.value for each in scores}))
        return
    for name, value, meaning, influence in scores:
        error = influence.variance**0.5 if influence else math.nan
        precision = f" (standard error {error:.2g})" if math.isfinite(error) else ""
        click.echo(f"{name:<26}{figure(value):>11}  {meaning}{precision}".rstrip())
    if not options["test"]:
        click.echo("Note: near, far and trans are held out only if the structure never saw these contacts; see --test.")
