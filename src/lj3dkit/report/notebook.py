"""The report in a notebook's cell."""

from dataclasses import dataclass, field
from html import escape
from typing import Any

from lj3dkit.report.page import report_page
from lj3dkit.report.tracks import Tracks
from lj3dkit.report.verdict import summary_html
from lj3dkit.result import Result


@dataclass(frozen=True)
class NotebookView:
    html: str = field(repr=False)

    def _repr_html_(self) -> str:
        return self.html


def view(result: Result, track: Tracks | None = None, *, height: int = 860, **options: Any) -> NotebookView:
    """The report, for a notebook to display in a frame `height` pixels high.

    `options` are `loci`, `features`, `parameters` and `plugins`, as for `write_report`.
    """
    page = report_page(result, track, **options).replace("&", "&amp;").replace("'", "&#39;").replace("<", "&lt;")
    frame = (
        f'<iframe title="3D structure" sandbox="allow-scripts allow-downloads" allow="fullscreen" '
        f"style=\"width:100%;height:{int(height)}px;border:1px solid #d0d7de\" srcdoc='{page}'></iframe>"
    )
    # Notebooks that are not trusted, and GitHub, drop the frame and keep this.
    verdict = escape(str(result.summary.get("verdict", "not assessed")))
    return NotebookView(f"{frame}<details><summary>Verdict: {verdict}</summary>{summary_html(result)}</details>")
