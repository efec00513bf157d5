"""Tables whose walls, cores and jumps are sloped, so that relaxation feels them from afar and is not thrown by them."""

from dataclasses import replace

import numpy as np

from lj3dkit.core.objective import DISTANCES, SQUARES
from lj3dkit.core.tables import FORBIDDEN, STEEP, Tables

SUDDEN = 8  # a jump is this many times as steep as the table on either side of it...
NOTICED = 0.01  # ...and higher than this


def is_rough(tables: Tables) -> bool:
    """Whether a term forbids values, is steep, or jumps."""
    between_all = tables.soft.reshape(-1, len(SQUARES))
    return (
        tables.has_rules
        or tables.is_steep
        or any(_rough_rows(rows, SQUARES).any() for rows in (tables.shapes, between_all))
        or any(_rough_rows(curve.energy[None], np.arange(len(curve.places))).any() for curve in tables.curves)
    )


def with_slopes_limited(tables: Tables, slope: float) -> Tables:
    """Each rough table becomes the highest one below it whose force, at the mean weight, is nowhere above `slope`."""
    weight = np.ones(len(tables.shapes))
    for pairs in tables.lists:
        weight[pairs.table] = np.abs(pairs.weight).mean()
    between_all = np.where(tables.hard > 0, np.float32(FORBIDDEN), tables.soft).reshape(-1, len(SQUARES))
    curves = []
    for curve in tables.curves:
        limit = np.array([slope / np.abs(curve.weight[curve.weight != 0]).mean()])
        entries = np.arange(len(curve.places))
        curves.append(curve._replace(energy=_limited(curve.energy[None], entries, curve.places, limit)[0]))
    return replace(
        tables,
        shapes=_limited(tables.shapes, SQUARES, DISTANCES, slope / weight),
        soft=_limited(between_all, SQUARES, DISTANCES, np.full(len(between_all), slope)).reshape(tables.soft.shape),
        hard=np.zeros_like(tables.hard),
        curves=curves,
        forbidding=[],
    )


def _rough_rows(rows: np.ndarray, entries: np.ndarray) -> np.ndarray:
    rise = np.abs(np.diff(rows))
    slope = rise / np.diff(entries).astype(rise.dtype)
    jumps = (slope[:, 1:-1] > SUDDEN * np.maximum(slope[:, :-2], slope[:, 2:])) & (rise[:, 1:-1] > NOTICED)
    return jumps.any(axis=1) | (slope > STEEP).any(axis=1)


def _limited(rows: np.ndarray, entries: np.ndarray, places: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """The least of E(y) + slope x |x - y| over all y. Where that is E(x) itself, not even the rounding changes."""
    limited, rough = rows.copy(), _rough_rows(rows, entries)
    values, ramp = rows[rough], slopes[rough, None] * places
    ahead, behind = values + ramp, values - ramp
    least_ahead = np.minimum.accumulate(ahead[:, ::-1], axis=1)[:, ::-1]
    least_behind = np.minimum.accumulate(behind, axis=1)
    limited[rough] = np.minimum(
        np.where(least_ahead < ahead, least_ahead - ramp, values),
        np.where(least_behind < behind, least_behind + ramp, values),
    )
    return limited
