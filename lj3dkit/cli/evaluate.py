from typing import Any

import click

from lj3dkit.cli._figures import as_strict_json, figure, json_option
from lj3dkit.cli._reading import reading_options

MEANINGS = {
    "contacts_left_out": "on chromosomes or regions that the structure lacks",
    "satisfied": "share of contacts whose beads touch",
    "spearman": "count against distance, for bulk maps; -1 is best",
    "theta_pearson": "theta against distance; a straight line gets about -0.2",
    "theta_high_median": "distance of pairs with theta = 1",
    "theta_middle_median": "0.7 < theta < 1",
    "theta_low_median": "theta <= 0.7",
    "theta_high_middle_p": "Mann-Whitney",
    "contact_slope": "-1 in a fractal globule, -1.5 in an ideal chain",
    "near": "held-out error, 0.3-2 Mb apart; 0.5 is chance and 0 is best",
    "far": "held-out error, over 2 Mb apart",
    "trans": "held-out error, between chromosomes",
    "rmsd": "from the reference, in radii of gyration",
    "radial": "Pearson of the track with distance from the centre",
    "imaging_baseline": "what genomic separation alone achieves",
    "imaging_partial": "agreement beyond genomic separation",
}


@click.command("evaluate")
@click.argument("structure")
@click.argument("contacts")
@click.option("--test", metavar="CONTACTS", help="Contacts that the structure never saw.  [default: CONTACTS]")
@click.option("--reference", metavar="STRUCTURE", help="A known structure, for RMSD.")
@click.option("--track", metavar="FILE.bedGraph", help="Values to correlate with radial position.")
@click.option("--fish", metavar="FILE", help="Measured distances: a list of pairs, or a matrix with --loci.")
@click.option("--traces", metavar="FILE", help="Imaging traces, with --loci; their median distances are used.")
@click.option("--trace", type=int, metavar="N", help="Use only this trace, counted from 1.")
@click.option("--loci", metavar="REGION|FILE.bed", help="Where the probes of a matrix or of traces lie.")
@click.option("--within", type=click.FloatRange(0), help="How close beads must be to touch.  [default: 2.5 bonds]")
@click.option("--resolution", "-r", metavar="SIZE", help="Base pairs per bead, if a file does not say.")
@reading_options
@json_option
def command(as_json: bool, **options: Any) -> None:
    """Score a STRUCTURE from any program against CONTACTS."""
    from lj3dkit.harness.files import evaluate_files

    scores = evaluate_files(**options)
    if as_json:
        click.echo(as_strict_json(scores))
        return
    for name, value in scores.items():
        click.echo(f"{name:<26}{figure(value):>11}  {MEANINGS.get(name, '')}".rstrip())
    if not options["test"]:
        click.echo("Note: near, far and trans are held out only if the structure never saw these contacts; see --test.")
