"""Colours: one for each chain, and ramps for values."""

from functools import cache

import numpy as np

from lj3dkit.genome import Bins, named_copies

BLUE, ORANGE, GREY, BLACK = "#2166ac", "#e08214", "#777777", "#1f2328"
MISSING = (190, 190, 190)
LEVELS = 128
# Samples of viridis, plasma and turbo, and of ColorBrewer's RdYlBu and YlOrRd.
_RAMPS = {
    "value": "46085c 46327e 3b528b 2c728e 21918c 28ae80 5ec962 addc30 ece51b",
    "doubt": "20068f 5302a3 8305a7 ad2793 cc4778 e56b5d f89441 fdc328 f4ed27",
    "along": "3b2f80 466be3 28bceb 32f298 a4fc3c eecf3a fb7e21 d02f05 920b01",
    "distance": "a50026 d73027 f46d43 fdae61 fee090 ffffbf e0f3f8 abd9e9 74add1 4575b4 313695",
    "error": "ffffcc fed976 fd8d3c e31a1c 800026",
}
_FIRST = "e6194b 3cb44b 4363d8 f58231 911eb4 22b8d8 e6c200 9a6324"  # of Sasha Trubetskoy's distinct colours
PALER = 0.35  # of the way to white, for the second copy of a chromosome
MOST_CHOSEN = 200  # past this the eye tells no more apart, and colours need only differ


def _parsed(text: str) -> np.ndarray:
    return np.frombuffer(bytes.fromhex(text), np.uint8).reshape(-1, 3).astype(float)


def hex_colours(palette: np.ndarray) -> list[str]:
    return [f"#{colour.tobytes().hex()}" for colour in palette]


def ramp(name: str, levels: int = LEVELS) -> np.ndarray:
    """uint8 (levels, 3)."""
    stops = _parsed(_RAMPS[name])
    places = np.linspace(0, len(stops) - 1, levels)
    channels = [np.interp(places, np.arange(len(stops)), channel) for channel in stops.T]
    return np.column_stack(channels).round().astype(np.uint8)


def chain_colours(bins: Bins) -> np.ndarray:
    """A colour of its own for each chain. A chromosome's second copy is its first one, paler."""
    copies = named_copies(bins.names)
    number = {name: index for index, name in enumerate(dict.fromkeys(name for name, _ in copies))}
    colours = distinct_colours(len(number))[[number[name] for name, _ in copies]]
    return np.where([[copy == 1] for _, copy in copies], _paler(colours), colours).astype(np.uint8)


@cache
def distinct_colours(count: int) -> np.ndarray:
    """Each colour, and its paler form, is as far as can be from all the earlier ones in either form."""
    steps = np.linspace(15, 240, max(11, int(np.cbrt(3 * count)) + 1)).round()
    grid = np.stack(np.meshgrid(steps, steps, steps), axis=-1).reshape(-1, 3)
    lightness, *hue = _oklab(grid).T
    chroma = np.hypot(*hue)
    # Shading needs room on both sides, and grey is for beads without a value.
    first = _parsed(_FIRST)
    options = np.vstack([first, grid[(lightness > 0.46) & (lightness < 0.84) & (chroma > 0.05) & (chroma < 0.22)]])
    looks = np.stack([_oklab(options), _oklab(_paler(options))])
    room, chosen = np.full(len(options), np.inf), []
    for number in range(min(count, MOST_CHOSEN)):
        chosen.append(number if number < len(first) else int(room.argmax()))
        apart = looks[:, None] - looks[None, :, chosen[-1], None]
        room = np.minimum(room, np.einsum("abij,abij->abi", apart, apart).min(axis=(0, 1)))
    if count > len(chosen):
        chosen += np.random.default_rng(0).permutation(np.flatnonzero(room > 0))[: count - len(chosen)].tolist()
    return options[chosen]


def _paler(colours: np.ndarray) -> np.ndarray:
    return colours + PALER * (255 - colours)


def _oklab(colours: np.ndarray) -> np.ndarray:
    """Ottosson's space, in which distance follows how different colours look."""
    to_cones = [[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.63]]
    to_lab = [[0.2105, 0.7936, -0.0041], [1.978, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]]
    return np.cbrt((colours / 255) ** 2.2 @ np.transpose(to_cones)) @ np.transpose(to_lab)
