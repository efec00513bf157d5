"""`index.html`: quality against depth, a place for the embedding, and a table with a link to every cell."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lj3dkit.batch.side_by_side import cell_link
from lj3dkit.batch.store import TABLES
from lj3dkit.folding.verdict import CELL_LIMITS
from lj3dkit.io.atomic import atomic_file
from lj3dkit.report.markup import asset, filled
from lj3dkit.report.verdict import VERDICT_COLOURS
from lj3dkit.summary import Verdict

_SHOWN = (
    *("cell", "status", "verdict", "reason", "findings", "contacts", "cis_share", "resolution"),
    *("replicate_rmsd", "expected_error", "misfit", "seconds"),
)
_WEB = "lj3dkit.batch.web"


def write_overview(root: Path, rows: list[dict[str, Any]], labels: Sequence[str] = ()) -> None:
    """`labels` names the columns that a sheet of the user's gave the rows."""
    links = [row["folder"] and cell_link(root, row["folder"]) for row in rows]
    data = {
        "columns": {name: [_rounded(row[name]) for row in rows] for name in _SHOWN} | {"link": links},
        "labels": [(name, [_rounded(row.get(name)) for row in rows]) for name in labels],
        "verdictColours": VERDICT_COLOURS,
        "goodError": CELL_LIMITS[Verdict.WELL],
    }
    scripts = [asset(f"{name}.js") for name in ("dom", "saving", "chart")]
    scripts += [asset(f"{name}.js", _WEB) for name in ("cells", "table", "scatter", "quality", "embedding", "memory")]
    failed = sum(not link for link in links)
    page = filled(
        asset("overview.html", _WEB),
        [asset("common.css"), asset("overview.css", _WEB)],
        scripts,
        data,
        counts=f"{len(rows) - failed:,} of {len(rows):,} folded" + f", {failed:,} failed" * bool(failed),
        tables=", ".join(f'<a href="{name}">{name}</a>' for name in TABLES if (root / name).exists()),
    )
    with atomic_file(root / "index.html") as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")


def _rounded(value: Any) -> Any:
    if isinstance(value, float):
        return float(f"{value:.9g}") if math.isfinite(value) else None
    return value
