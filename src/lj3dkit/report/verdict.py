"""What was built and how far to trust it, as HTML."""

from html import escape
from pathlib import PurePath
from typing import Any

from lj3dkit.analysis.copy_labels import arbitrary_remark
from lj3dkit.io.stored_paths import public_summary
from lj3dkit.result import Result
from lj3dkit.sizes import format_size
from lj3dkit.summary import findings_in_words, fit_in_words

_COLOURS = {"well determined": "#1a7f37", "not assessed": "#57606a", "poorly determined": "#cf222e"}


def input_name(result: Result) -> str:
    """The file's name without its folder, which a report that is passed on should not give away."""
    return PurePath(str(result.summary.get("input") or "contacts in memory")).name


def _haplotypes(figures: dict[str, Any] | None) -> str | None:
    if not figures:
        return None
    inferred = f"inferred, with confidence for {figures['assigned']:.1%} of contacts"
    if not figures["held_out_ends"]:
        return f"{inferred}; not checked"
    return f"{inferred}; {figures['held_out_accuracy']:.1%} of {figures['held_out_ends']:,} held-out phases are right"


def summary_html(result: Result) -> str:
    """A fragment that needs no style sheet or script: the top of the report, and a result's face in a notebook."""
    summary, ensemble = public_summary(result), result.ensemble
    bins = ensemble.bins
    chains = bins.names[0] if len(bins.names) == 1 else f"{len(bins.names):,} chains"
    rmsd, expected = summary.get("replicate_rmsd"), summary.get("expected_error")
    bare = summary.get("unsupported_beads")
    spearman = summary.get("spearman")
    rows = {
        "Input": f"{input_name(result)}, {result.contacts.count.sum():,.0f} contacts",
        "Method": summary.get("method"),
        "Resolution": f"{format_size(bins.resolution)}: {len(bins):,} beads in {chains}",
        "Models": f"{len(ensemble)}, of which number {result.selected + 1} was selected" if len(ensemble) > 1 else "1",
        "Expected error": None if expected is None else f"RMSD {expected:.2f} radii of gyration from the true shape",
        "Fit": fit_in_words(summary),
        "Agreement between replicates": "not measured"
        if rmsd is None
        else f"RMSD {rmsd:.3f} radii of gyration (0 is identical; unrelated shapes give over 1)",
        "Sampling error": None
        if (error := summary.get("sampling_error")) is None
        else f"{error:.3f} radii of gyration, from folding each half of the contacts",
        "Frequency against distance": None if spearman is None else f"Spearman's r is {spearman:.3f} (-1 is best)",
        "Haplotypes": _haplotypes(summary.get("haplotypes")),
        "Copy labels": arbitrary_remark(ensemble),
        "Single copies": ", ".join(summary.get("single_copy", ())),
        "Beads without support": None if bare is None else f"{bare:,} ({bare / len(bins):.1%}) have no contact",
        "Unit of length": ensemble.unit,
    }
    verdict = str(summary.get("verdict", "not assessed"))
    cell = 'style="text-align:left;vertical-align:top;padding:2px 18px 2px 0"'
    table = "".join(
        f"<tr><th {cell}>{key}</th><td {cell}>{escape(str(text))}</td></tr>" for key, text in rows.items() if text
    )
    notes = "".join(f"<li>{escape(str(note))}</li>" for note in summary.get("notes", ()))
    findings = "".join(f"<p><b>{escape(text)}</b></p>" for text in findings_in_words(summary))
    reason = str(summary.get("verdict_reason", ""))
    return (
        f'<div style="border-left:5px solid {_COLOURS.get(verdict, "#bf8700")};padding:2px 16px">'
        f'<p style="font-size:1.3em;margin:0"><b>Verdict: {escape(verdict)}</b></p>'
        f"<p>{escape(reason[:1].upper() + reason[1:])}</p>{findings}"
        f"<table>{table}</table>{notes and f'<ul>{notes}</ul>'}</div>"
    )
