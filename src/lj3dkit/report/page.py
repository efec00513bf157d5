"""`report.html`: one file that works offline."""

import base64
import json
import zlib
from html import escape
from importlib.resources import files
from io import BytesIO
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from lj3dkit.analysis.copy_labels import arbitrary_remark
from lj3dkit.analysis.unmapped import unmapped_beads
from lj3dkit.io.atomic import atomic_file, refuse_existing
from lj3dkit.io.inputs import protect_inputs
from lj3dkit.io.structures.atoms import residue_numbers
from lj3dkit.io.values import TrackSource, with_track
from lj3dkit.report.colours import colourings, hex_colours, track_label, unit_name
from lj3dkit.report.figures import PLOTS, draw_figure
from lj3dkit.report.verdict import input_name, summary_html
from lj3dkit.result import Result
from lj3dkit.structure import Structure

VIEW_BEADS = 80_000


def write_report(
    result: Result,
    folder: str | Path,
    track: TrackSource | None = None,
    *,
    name: str = "report.html",
    overwrite: bool = False,
) -> Path:
    """Write the report in `folder`. `track` is a bedGraph file, or one number per bead, to colour by.

    An earlier report of the same models is refreshed unasked, unless it was edited or holds a track.
    """
    from plotly.offline import get_plotlyjs

    path = Path(folder, name)
    protect_inputs([track], [path])
    overwrite = overwrite or _can_be_made_again(path, result)
    refuse_existing(path, overwrite)
    structure = with_track(result.structure, track)
    step = -(-len(structure.bins) // VIEW_BEADS)
    thinned = f"The view is thinned to one bead in {step} of {len(structure.bins):,}; the model files hold them all."
    view, remark = _view_data(structure, step, track), arbitrary_remark(structure)
    page = Template(_asset("page.html")).substitute(
        title=escape(input_name(result)),
        style=_asset("page.css"),
        summary=summary_html(result),
        copies=remark and f"{remark}.",
        thinned=thinned if step > 1 else "",
        figures="\n".join(_figure(result, plot) for plot in PLOTS),
        data=json.dumps(view).replace("<", r"\u003c"),  # so that no name can close the script element
        plotly=get_plotlyjs(),
        viewer=_asset("viewer.js"),
    )
    content = page.encode(errors="replace")
    with atomic_file(path, overwrite) as scratch:
        scratch.write_bytes(content + (_seal(content, result) if track is None else b""))
    return path


def _seal(content: bytes, result: Result) -> bytes:
    return b"<!-- %08x -->\n" % zlib.crc32(content, zlib.crc32(result.structure.xyz.tobytes()))


def _can_be_made_again(path: Path, result: Result) -> bool:
    content = path.read_bytes() if path.is_file() else b""
    return content.endswith(_seal(content[: -len(_seal(b"", result))], result))


def _asset(name: str) -> str:
    return files("lj3dkit.report").joinpath(name).read_text(encoding="utf-8")


def _figure(result: Result, name: str) -> str:
    drawn = BytesIO()
    draw_figure(result, name, drawn, "svg")
    source = f"data:image/svg+xml;base64,{base64.b64encode(drawn.getvalue()).decode()}"
    caption = escape(PLOTS[name].caption)
    return f'<figure><img alt="{name.replace("-", " ")}" src="{source}"><figcaption>{caption}</figcaption></figure>'


def _view_data(structure: Structure, step: int, track: TrackSource | None) -> dict[str, Any]:
    bins = structure.bins
    shown = (residue_numbers(bins) - 1) % step == 0
    shown[bins.offsets[1:] - 1] = True

    def packed(column: np.ndarray, kind: str) -> str:
        return base64.b64encode(column[shown].astype(kind).tobytes()).decode()

    layers = colourings(structure)
    return {
        "names": bins.names,
        "unit": unit_name(structure),
        "xyz": packed(structure.xyz - structure.xyz.mean(axis=0), "<f4"),
        "chain": packed(bins.chain, "<u2"),
        "start": packed(bins.start, "<f8"),
        "width": packed(bins.end - bins.start, "<u4"),
        "unmapped": packed(unmapped_beads(structure), "u1"),
        "first": "track" if "track" in layers else next(iter(layers)),
        "colourings": {
            name: {
                "label": track_label(layer.label, track),
                "palette": hex_colours(layer.palette),
                "index": packed(layer.index, "<u2"),
                "values": None if layer.values is None else packed(layer.values, "<f4"),
                "range": [layer.low, layer.high],
            }
            for name, layer in layers.items()
        },
    }
