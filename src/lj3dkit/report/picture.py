"""A still picture or a turning GIF of a structure, with its legend."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from lj3dkit.analysis.copy_labels import arbitrary_remark
from lj3dkit.analysis.unmapped import unmapped_beads
from lj3dkit.errors import InputError
from lj3dkit.io.atomic import atomic_file
from lj3dkit.io.inputs import protect_inputs
from lj3dkit.io.values import TrackSource, with_track
from lj3dkit.report.colours import Colouring, choose_colouring
from lj3dkit.report.palettes import LEVELS
from lj3dkit.report.parts import beads_of, part
from lj3dkit.report.render import Tubes
from lj3dkit.report.tracks import track_name
from lj3dkit.structure import Structure

SIZES = range(100, 3001)
MAX_GIF_PIXELS = 500_000_000
TURN_SECONDS = 6
_LEGEND_NAMES = 96


def write_picture(
    structure: Structure,
    path: str | Path,
    *,
    colour: str | None = None,
    track: TrackSource | None = None,
    chrom: str | None = None,
    slab: float | None = None,
    unmapped: bool = False,
    label: str | None = None,
    size: int | None = None,
    frames: int = 60,
    legend: bool = True,
    overwrite: bool = False,
) -> None:
    """Write a .png or .jpg picture, or a .gif of one turn in `frames` steps, `size` pixels wide (900; 480 for GIF).

    `colour` is "chromosome", "position", "copy", "track", a feature or one of `structure.values`; `label` names it in
    the legend. `slab` cuts a section through the centre, as a share of the depth. `unmapped` also draws long
    stretches without contacts.
    """
    suffix = Path(path).suffix.lower()
    if suffix not in (".png", ".jpg", ".jpeg", ".gif"):
        raise InputError(f"{path} names no picture format; end it in .png, .jpg or .gif")
    protect_inputs([track], [path])
    turning = suffix == ".gif"
    size = (480 if turning else 900) if size is None else size
    if size not in SIZES:
        raise InputError(f"the size must lie between {SIZES[0]} and {SIZES[-1]:,} pixels")
    if turning and not 1 <= frames <= MAX_GIF_PIXELS // size**2:
        raise InputError(f"a GIF of {size} pixels takes from 1 to {MAX_GIF_PIXELS // size**2:,} frames")
    if slab is not None and not 0 < slab <= 1:
        raise InputError(f"the slab is a share of the depth, above 0 and up to 1, such as 0.1; not {slab}")
    beads = beads_of(structure.bins, chrom)
    mapped = beads[~unmapped_beads(structure)[beads]]
    left_out = 0 if unmapped or not len(mapped) else len(beads) - len(mapped)
    beads = mapped if left_out else beads
    whole = with_track(structure, track)
    shown = part(whole, beads)
    # A chromosome on its own keeps the colour, and the radial positions, that it has in its genome.
    basis = beads_of(structure.bins, chrom if colour in (None, "position") else None)
    coloured = part(whole, basis)
    colouring = choose_colouring(coloured, colour)
    if not label and colouring.label == "Track" and isinstance(track, str | Path):
        label = track_name(track)
    colouring = replace(colouring, label=label or colouring.label)
    index = colouring.index[np.searchsorted(basis, beads)]
    remarks = [f"Not drawn: {left_out:,} beads in long stretches without contacts"] if left_out else []
    remarks += filter(None, [arbitrary_remark(structure)])
    key = _legend(colouring, index, size, remarks) if legend else Image.new("RGB", (size, 0))
    bonds = shown.bins.bonds[np.diff(beads)[shown.bins.bonds] == 1]
    with atomic_file(path, overwrite) as scratch:
        tubes = Tubes(shown, bonds, colouring.palette[index], size, slab)
        if not turning:
            _above(_without_blank_rows(tubes.draw()), key).save(scratch, quality=88)
            return
        # One palette for every frame, or the colours would flicker. Both sides of the structure contribute to it.
        palette = _above(_above(tubes.draw(), tubes.draw(180)), key).quantize()
        views = (_above(tubes.draw(360 * frame / frames), key) for frame in range(frames))
        images = (view.quantize(palette=palette, dither=Image.Dither.NONE) for view in views)
        next(images).save(
            scratch, save_all=True, append_images=images, duration=max(20, 1000 * TURN_SECONDS // frames), loop=0
        )


def _without_blank_rows(picture: Image.Image) -> Image.Image:
    drawn, margin = np.flatnonzero((np.asarray(picture) < 255).any(axis=(1, 2))).tolist(), picture.width // 30
    return picture.crop((0, max(drawn[0] - margin, 0), picture.width, min(drawn[-1] + margin, picture.height)))


def _above(picture: Image.Image, legend: Image.Image) -> Image.Image:
    return Image.fromarray(np.vstack([np.asarray(picture), np.asarray(legend)])) if legend.height else picture


def _legend(colouring: Colouring, index: np.ndarray, width: int, remarks: list[str]) -> Image.Image:
    text = max(9, width // 52)
    line, font = round(1.5 * text), ImageFont.load_default(text)
    image = Image.new("RGB", (width, line * (_LEGEND_NAMES + 6)), "white")
    pen = ImageDraw.Draw(image)
    used = [number for number in np.unique(index).tolist() if number in colouring.swatches][:_LEGEND_NAMES]
    keys, top = [(colouring.swatches[number][:24], tuple(colouring.palette[number])) for number in used], 0
    if colouring.values is not None:
        pen.text((width // 2, 0), colouring.label, "black", font, anchor="ma")
        top += line
    if colouring.ticks:
        left, right = width // 4, 3 * width // 4
        low, _, high = (tick.replace("≤", "<=").replace("≥", ">=") for tick in colouring.ticks)  # the font lacks them
        image.paste(Image.fromarray(colouring.palette[None, :LEVELS]).resize((right - left, text)), (left, top))
        pen.text((left - text // 2, top), low, "black", font, anchor="ra")
        pen.text((right + text // 2, top), high, "black", font, anchor="la")
        top += line
    cell = int(max((font.getlength(name) for name, _ in keys), default=0)) + 2 * line
    columns = max(1, min(len(keys), width // cell))
    for number, (name, colour) in enumerate(keys):
        x, y = (width - columns * cell + line) // 2 + number % columns * cell, top + number // columns * line
        pen.rectangle((x, y + 1, x + text, y + text), colour)
        pen.text((x + line, y), name, "black", font)
    bottom = top + line * -(-len(keys) // columns)
    for row, remark in enumerate(remarks):
        pen.text((width // 2, bottom + row * line), remark, "gray", font, anchor="ma")
    return image.crop((0, 0, width, bottom + line * len(remarks) + text // 2))
