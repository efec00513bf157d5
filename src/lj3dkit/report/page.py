"""`report.html`: one file that works offline."""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from html import escape
from pathlib import Path
from typing import Any

from lj3dkit.analysis.copy_labels import arbitrary_remark
from lj3dkit.io.atomic import atomic_file
from lj3dkit.io.inputs import check_outputs
from lj3dkit.registry import registry_with
from lj3dkit.report import charts, energy_charts
from lj3dkit.report.markup import asset, filled
from lj3dkit.report.offered import offered_colourings
from lj3dkit.report.scene import scene_data
from lj3dkit.report.tracks import Tracks, named_sources, read_loci, read_tracks
from lj3dkit.report.verdict import details_html, input_name, size_in_words, verdict_html
from lj3dkit.result import Result
from lj3dkit.summary import Verdict

# In the order in which they need each other.
_SCRIPTS = (
    "dom saving chart model state loci camera shaders tubes pieces overlay view gestures key picture "
    "map-pixels map-marks map selection finder chains controls report"
)
_BACK = '<a id="back" href="../../index.html">← All cells</a>'


def write_report(
    result: Result,
    folder: str | Path,
    track: Tracks | None = None,
    *,
    loci: str | Path | None = None,
    features: Iterable[str] = (),
    parameters: Mapping[str, Any] | None = None,
    plugins: Iterable[str | Path] = (),
    cell: str | None = None,
    name: str = "report.html",
    overwrite: bool = False,
) -> Path:
    """Write the report in `folder`.

    `track` is a file or one number per bead to colour by, a list of files, or a dict of either by name. `loci` is a
    BED file to mark. `features` names those to offer beside the quick ones, or is "all"; `parameters` and `plugins` are
    as for `lj3dkit.features`. `cell` is the result's name in a batch, to whose overview the page then links.

    An earlier report of the same models is refreshed unasked, unless it was edited or holds what a file of yours gave.
    """
    path, plugins = Path(folder, name), list(plugins)
    inputs = [*(source for _, source in named_sources(track)), *filter(None, [loci, parameters]), *plugins]
    overwrite = overwrite or _can_be_made_again(path, result)
    check_outputs(inputs, [path], overwrite)
    page = report_page(result, track, loci=loci, features=features, parameters=parameters, plugins=plugins, cell=cell)
    content = page.encode(errors="replace")
    with atomic_file(path, overwrite) as scratch:
        scratch.write_bytes(content + (b"" if inputs else _seal(content, result)))
    return path


def report_page(
    result: Result,
    track: Tracks | None = None,
    *,
    loci: str | Path | None = None,
    features: Iterable[str] = (),
    parameters: Mapping[str, Any] | None = None,
    plugins: Iterable[str | Path] = (),
    cell: str | None = None,
) -> str:
    structure, title = result.structure, cell or input_name(result)
    marked = None if loci is None else read_loci(loci, structure.bins.names)
    tracks, weighted = read_tracks(result, named_sources(track)), result.contacts.binned(structure.bins)
    offers, untried = offered_colourings(structure, weighted, tracks, registry_with(plugins), features, parameters)
    counts = (
        weighted if result.contacts.weight is None else replace(result.contacts, weight=None).binned(structure.bins)
    )
    drawn = {
        "theta-classes": charts.theta_chart(result),
        "replicates": charts.replicates_chart(result),
        "contact-probability": charts.contact_probability_chart(result),
        "radial-position": charts.radial_chart(result),
        "annealing": energy_charts.annealing_chart(result),
    }
    if not (terms := energy_charts.energy_terms_chart(result)).excuse:
        drawn["energy-terms"] = terms
    data = scene_data(result, counts, offers) | {
        "title": title,
        "verdict": result.summary.get("verdict", Verdict.UNKNOWN),
        "firstColouring": next((f"track: {name}" for name in tracks), next(iter(offers))),
        "untried": untried,
        "copiesRemark": arbitrary_remark(structure),
        "loci": marked,
        "charts": drawn,
    }
    return filled(
        asset("page.html"),
        map(asset, ("common.css", "page.css")),
        (asset(f"{name}.js") for name in _SCRIPTS.split()),
        data,
        title=escape(title),
        back=_BACK if cell else "",
        size=escape(size_in_words(result)),
        verdict=verdict_html(result),
        details=details_html(result),
    )


def name_in_batch(folder: Path) -> str | None:
    """The name of a result's folder, if a batch's overview lists it."""
    folder = folder.resolve()
    is_listed = folder.parent.name == "cells" and all(
        (folder.parent.parent / name).is_file() for name in ("index.html", "cells.csv")
    )
    return folder.name if is_listed else None


def _seal(content: bytes, result: Result) -> bytes:
    return b"<!-- %08x -->\n" % zlib.crc32(content, zlib.crc32(result.structure.xyz.tobytes()))


def _can_be_made_again(path: Path, result: Result) -> bool:
    content = path.read_bytes() if path.is_file() else b""
    return content.endswith(_seal(content[: -len(_seal(b"", result))], result))
