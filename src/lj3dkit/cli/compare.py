from typing import Any

import click

from lj3dkit.cli._figures import as_strict_json, figure, json_option
from lj3dkit.cli._structures import echo_notes, positions_option, relabel_option


@click.command("compare")
@click.argument("structures", nargs=-1, required=True)
@click.option("--per-chromosome", is_flag=True, help="Also superpose and score each chromosome on its own.")
@click.option("--output", "-o", metavar="DIR", help="Write the structures here, superposed on the last one.")
@click.option("--write", type=click.Choice(["3dg", "cif", "pdb"]), default="3dg", show_default=True, help="As what.")
@relabel_option
@positions_option
@click.option("--resolution", "-r", metavar="SIZE", help="Base pairs per bead, if a file does not say.")
@click.option("--chrom", metavar="NAME", help="The chromosome of files that name none.")
@click.option("--overwrite", is_flag=True, help="Replace files of the same name in DIR.")
@json_option
def command(as_json: bool, **options: Any) -> None:
    """RMSD and TM-score between every two STRUCTURES.

    Beads are matched by locus, at those of the later structure. Size and handedness do not count.
    """
    from lj3dkit.judging import compare_files

    pairs, notes = compare_files(**options)
    echo_notes(notes)
    if as_json:
        means = {name: sum(pair[name] for pair in pairs) / len(pairs) for name in ("rmsd", "tm_score")}
        click.echo(as_strict_json(means | {"pairs": pairs}))
        return
    click.echo(f"{'RMSD':>7} {'TM-score':>9} {'beads':>9}")
    for pair in pairs:
        parts = {f"  {name}": scores for name, scores in pair.get("chromosomes", {}).items()}
        for name, scores in ({f"{pair['structure']} on {pair['reference']}": pair} | parts).items():
            numbers = f"{scores['rmsd']:7.4f} {scores['tm_score']:9.4f} {figure(scores['beads']):>9}"
            click.echo(f"{numbers}  {name}{_remarks(scores)}")


def _remarks(scores: dict[str, Any]) -> str:
    hands = {(True, True): "mirrored", (True, False): "mirrored for RMSD", (False, True): "mirrored for TM-score"}
    remarks = [hands.get((scores["mirrored"], scores["tm_mirrored"]))]
    if "swapped" in scores:
        remarks.append(f"arbitrary copy labels, swapped on {', '.join(scores['swapped']) or 'no chromosome'}")
    return f" ({text})" if (text := "; ".join(filter(None, remarks))) else ""
