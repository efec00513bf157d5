import json
import sys
from typing import Any

import click

from lj3dkit.cli._folding import folding_options
from lj3dkit.sizes import format_size
from lj3dkit.summary import Summary, findings_in_words, fit_in_words


@click.command("fold")
@click.argument("files", metavar="[CONTACTS]...", nargs=-1)
@click.option("--output", "-o", metavar="DIR", required=True, help="The result folder.")
@folding_options
@click.option("--threads", type=int, metavar="N", help="Never changes the result.  [default: all cores]")
@click.option("--overwrite", is_flag=True, help="Replace a result that is already in DIR.")
@click.option("--progress/--no-progress", default=None, help="Show a progress bar.  [default: in a terminal]")
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
def command(files: tuple[str, ...], output: str, progress: bool | None, as_json: bool, **options: Any) -> None:
    """Fold CONTACTS into a 3D structure."""
    from lj3dkit.pipeline import fold

    contacts = files[0] if len(files) == 1 else files or None
    summary = fold(contacts, output, progress=sys.stderr.isatty() if progress is None else progress, **options).summary
    click.echo(json.dumps(summary, indent=2) if as_json else _in_words(summary, output))


def _in_words(summary: Summary, output: str) -> str:
    chains, per_bead = summary["chains"], summary["per_bead"]
    rows = {
        "Contacts": f"kept {summary['contacts_kept']:,.0f} of {summary['contacts']:,.0f}; the rest lie within one bead",
        "Beads": f"{summary['beads']:,} of {format_size(summary['resolution'])} in "
        + (chains[0] if len(chains) == 1 else f"{len(chains)} chains"),
        "Method": f"{summary['method']}; selected model {summary['selected'] + 1} of {summary['models']}",
        "Unit": summary["unit"],
        "Support": f"median {per_bead['support']['median']:.3g} contacts a bead; "
        f"{summary['unsupported_beads']:,} beads have none",
        "Fit": fit_in_words(summary),
    }
    if summary["consensus"]:
        del rows["Support"]  # these may be balanced values
        rows["Contacts"] = f"{summary['contacts_kept'] / summary['contacts']:.1%} join different beads"
    if spread := per_bead.get("uncertainty"):
        sampling = "" if summary["sampling_error"] is None else f"; sampling error {summary['sampling_error']:.3f}"
        rows["Replicates"] = f"RMSD {summary['replicate_rmsd']:.3f} radii of gyration{sampling}"
        rows["Uncertainty"] = f"median {spread['median']:.3g} units a bead; 90% within {spread['p90']:.3g}"
    lines = [*rows.items(), *(("Finding", text) for text in findings_in_words(summary))]
    lines += [("Verdict", f"{summary['verdict']}: {summary['verdict_reason']}"), ("Written to", output)]
    notes = [f"Note: {note}" for note in summary["notes"]]
    return "\n".join([*notes, *(f"{label:<12}{text}" for label, text in lines if text)])
