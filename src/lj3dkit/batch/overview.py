"""`index.html`: quality against depth, a place for the embedding, and a link to every cell."""

from base64 import b64encode
from collections.abc import Callable
from hashlib import sha256
from html import escape
from importlib.resources import files
from io import StringIO
from pathlib import Path
from string import Template
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from lj3dkit.batch.side_by_side import cell_link
from lj3dkit.batch.store import TABLES
from lj3dkit.io.atomic import atomic_file
from lj3dkit.report.axes import BLUE, GREY, ORANGE, plain_numbers, say
from lj3dkit.sizes import format_size

_PLOTS = {
    "expected_error": (
        "Expected error (radii of gyration)",
        "Lower is better. A cell whose findings make its shape wrong has none. Choose cells by their verdict.",
    ),
    "misfit": (
        "Misfit",
        "The error on held-out contacts over a sound cell's of that depth. From about 2, see the cell's findings.",
    ),
}
_COLOURS = {"well determined": BLUE, "not assessed": GREY, "poorly determined": "#cf222e"}
_FORMATS: dict[str, Callable[[Any], str]] = {
    "contacts": "{:,.0f}".format,
    "cis_share": "{:.1%}".format,
    "resolution": format_size,
    "replicate_rmsd": "{:.3f}".format,
    "expected_error": "{:.2f}".format,
    "misfit": "{:.2f}".format,
    "seconds": "{:.1f}".format,
}


def write_overview(root: Path, rows: list[dict[str, Any]]) -> None:
    links = {row["cell"]: cell_link(root, row["folder"]) for row in rows if row["folder"]}
    script = files(__package__).joinpath("embedding.js").read_text(encoding="utf-8")
    page = Template(files(__package__).joinpath("overview.html").read_text(encoding="utf-8")).substitute(
        style=files("lj3dkit.report").joinpath("page.css").read_text(encoding="utf-8"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        counts=f"Cells folded: {len(links):,} of {len(rows):,}",
        tables=", ".join(f'<a href="{name}">{name}</a>' for name in TABLES if (root / name).exists()),
        figures="\n".join(_figure(rows, column, links) for column in _PLOTS),
        rows="\n".join(_table_row(row, links.get(row["cell"])) for row in rows),
    )
    with atomic_file(root / "index.html") as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")


def _table_row(row: dict[str, Any], link: str | None) -> str:
    name = f'<a href="{link}">{escape(row["cell"])}</a>' if link else escape(row["cell"])
    figures = "".join(f"<td>{'' if row[key] is None else show(row[key])}" for key, show in _FORMATS.items())
    findings = f"<br>{escape(row['findings'])}" if row["findings"] else ""
    return f'<tr class="{row["status"]}"><td>{name}{figures}<td>{escape(row["reason"] or row["verdict"])}{findings}'


def _figure(rows: list[dict[str, Any]], column: str, links: dict[str, str]) -> str:
    label, caption = _PLOTS[column]
    shown = [row for row in rows if row["cell"] in links and row[column] is not None]
    figure = Figure(figsize=(6, 4.2))
    ax = figure.add_axes((0.12, 0.13, 0.85, 0.84), xlabel="Contacts", ylabel=label)
    for verdict in sorted({row["verdict"] for row in shown}, reverse=True):
        own = [row for row in shown if row["verdict"] == verdict]
        points = [row["contacts"] for row in own], [row[column] for row in own]
        urls = [links[row["cell"]] for row in own]
        ax.scatter(*points, color=_COLOURS.get(verdict, ORANGE), alpha=0.7, linewidths=0, label=verdict, urls=urls)
    if shown:
        depths = [row["contacts"] for row in shown]
        ax.set(xscale="log", xlim=(min(depths) / 2, max(depths) * 2))
        ax.set_ylim(0, 1.05 * max(1, *(row[column] for row in shown)))
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if max(depths) < 30 * min(depths) else (1,)))
        plain_numbers(ax.xaxis)
        for handle in ax.legend().findobj(lambda artist: hasattr(artist, "set_urls")):
            handle.set(urls=[None])
    else:
        say(ax, "Not measured: fold with --models 2 or more" if links else "No cell was folded")
    drawn = StringIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": column}):
        figure.savefig(drawn, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    svg = drawn.getvalue()
    return (
        f"<figure>{svg[svg.index('<svg') :]}<figcaption>{caption} Each point links to its cell.</figcaption></figure>"
    )
