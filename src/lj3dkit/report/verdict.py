"""What was built and how far to trust it, as HTML that needs no style sheet or script."""

from collections.abc import Iterator
from html import escape
from pathlib import PurePath
from typing import Any

from lj3dkit.analysis.copy_labels import arbitrary_remark
from lj3dkit.analysis.superposition import radius_of_gyration
from lj3dkit.folding.verdict import CELL_LIMITS
from lj3dkit.genome import UNNAMED
from lj3dkit.io.stored_paths import public_summary
from lj3dkit.report.units import unit_name
from lj3dkit.result import Result
from lj3dkit.sizes import format_size
from lj3dkit.summary import Verdict, findings_in_words, fit_in_words

VERDICT_COLOURS: dict[str, str] = {
    Verdict.WELL: "#1a7f37",
    Verdict.PARTLY: "#9a6700",
    Verdict.POORLY: "#cf222e",
    Verdict.UNKNOWN: "#57606a",
}
_RADIUS = "a typical bead's distance from the centre"
_ASIDE = 'style="color:#57606a;font-size:0.9em"'


def input_name(result: Result) -> str:
    """The file's name without its folder, which a report that is passed on should not give away."""
    return PurePath(str(result.summary.get("input") or "contacts in memory")).name


def size_in_words(result: Result) -> str:
    bins = result.ensemble.bins
    chains = f"{len(bins.names):,} chains" if len(bins.names) > 1 else bins.names[0].replace(UNNAMED, "one chain")
    kind = (
        "A consensus of many cells"
        if result.summary.get("consensus")
        else f"{result.contacts.count.sum():,.0f} contacts"
    )
    return f"{kind}; {len(bins):,} beads of {format_size(bins.resolution)} in {chains}"


def summary_html(result: Result) -> str:
    """The verdict and the figures behind it."""
    return verdict_html(result) + details_html(result)


def verdict_html(result: Result) -> str:
    summary = public_summary(result)
    verdict, reason = str(summary.get("verdict", Verdict.UNKNOWN)), str(summary.get("verdict_reason", ""))
    colour = VERDICT_COLOURS.get(verdict, VERDICT_COLOURS[Verdict.UNKNOWN])
    lines = [f"<p>{escape(reason[:1].upper() + reason[1:])}.</p>"] * bool(reason)
    lines += ["<p><b>{}{}</b>{}</p>".format(*escape(text).partition(":")) for text in findings_in_words(summary)]
    if "radii of gyration" in reason:
        lines.append(f"<p {_ASIDE}>One radius of gyration, {escape(_radius(result))}, is {_RADIUS}.</p>")
    return (
        f'<div class="verdict" style="border-left:5px solid {colour};padding:1px 0 1px 12px">'
        f'<p style="font-size:1.2em;margin:0;color:{colour}"><b>Verdict: {escape(verdict)}</b></p>'
        f"{''.join(lines)}</div>"
    )


def _radius(result: Result) -> str:
    return f"{radius_of_gyration(result.structure.xyz):.3g} {unit_name(result.ensemble)}"


def details_html(result: Result) -> str:
    summary = public_summary(result)
    cell = 'style="text-align:left;vertical-align:top;padding:3px 18px 3px 0;overflow-wrap:break-word"'
    table = "".join(
        f"<tr><th {cell}>{name}</th><td {cell}>{escape(str(text))}</td>"
        f"<td {cell}><span {_ASIDE}>{meaning}</span></td></tr>"
        for name, text, meaning in _rows(result, dict(summary))
        if text
    )
    notes = "".join(f"<li>{escape(str(note))}</li>" for note in summary.get("notes", ()))
    return f"<table>{table}</table>{notes and f'<ul>{notes}</ul>'}"


def _rows(result: Result, summary: dict[str, Any]) -> Iterator[tuple[str, str | None, str]]:
    """A name, a figure if there is one, and what it means."""

    def worded(key: str, words: str) -> str | None:
        return None if summary.get(key) is None else words.format(summary[key])

    ensemble, bare = result.ensemble, summary.get("unsupported_beads")
    yield "Input", f"{input_name(result)}, {result.contacts.count.sum():,.0f} contacts", ""
    yield "Method", summary.get("method"), ""
    yield "Resolution", format_size(ensemble.bins.resolution), "The length of DNA that one bead stands for."
    yield (
        "Models",
        f"{len(ensemble)}, of which number {result.selected + 1} was selected" if len(ensemble) > 1 else "1",
        "Each is a replicate: a fold of the same contacts from another random start.",
    )
    yield "Radius of gyration", _radius(result), f"The model's size: {_RADIUS}. Errors are given as a share of it."
    yield (
        "Expected error",
        worded("expected_error", "RMSD {:.2f} radii of gyration from the true shape"),
        f"RMSD is how far a typical bead is out of place. Under {CELL_LIMITS[Verdict.WELL]} is good.",
    )
    yield (
        "Fit",
        fit_in_words(result.summary),
        "Whether a fold of half the contacts predicts the other half. A misfit over 2 points to a fault in the cell.",
    )
    yield (
        "Agreement between replicates",
        worded("replicate_rmsd", "RMSD {:.3f} radii of gyration") or "not measured",
        "How far a typical bead moves between replicates. Under 0.1 is good, and unrelated shapes give over 1.",
    )
    yield (
        "Sampling error",
        worded("sampling_error", "{:.3f} radii of gyration"),
        "How much the shape owes to which contacts happened to be caught, from folding each half. Lower is better.",
    )
    yield (
        "Frequency against distance",
        worded("spearman", "Spearman's r is {:.3f}"),
        "Whether pairs that meet more often lie closer: -1 is best, and 0 is no relation.",
    )
    yield "Haplotypes", _haplotypes(summary.get("haplotypes")), "Which copy each contact lies on. 50% right is chance."
    yield "Copy labels", arbitrary_remark(ensemble), "No phase says which copy is the father's."
    yield "Single copies", ", ".join(summary.get("single_copy", ())), ""
    yield (
        "Beads without support",
        None if bare is None else f"{bare:,} ({bare / len(ensemble.bins):.1%}) have no contact",
        "Only their neighbours on the chain place them.",
    )
    terms = {name: energy for name, energy in summary.get("energy_terms", {}).items() if energy is not None}
    yield (
        "Energy by term",
        "; ".join(f"{name} {energy:,.6g}" for name, energy in terms.items()),
        "What the method minimised. Compare it only between folds of one cell with the same settings.",
    )
    cube_root = " Mb^(1/3), the cube root of a megabase, is that cube's side." * ("^" in ensemble.unit)
    yield "Model unit", ensemble.unit, f"Contacts do not fix size, so this is no physical length.{cube_root}"


def _haplotypes(figures: dict[str, Any] | None) -> str | None:
    if not figures:
        return None
    inferred = f"inferred, with confidence for {figures['assigned']:.1%} of contacts"
    if not figures["held_out_ends"]:
        return f"{inferred}; not checked"
    return f"{inferred}; {figures['held_out_accuracy']:.1%} of {figures['held_out_ends']:,} held-out phases are right"
