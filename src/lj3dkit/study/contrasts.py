"""`differences`: where two groups of cells differ, in a feature or in the distance between chosen loci."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from lj3dkit import InputError
from lj3dkit.batch.across import place_pairs
from lj3dkit.io.inputs import check_outputs, checksum
from lj3dkit.io.locus_pairs import LocusPair, chosen_pairs
from lj3dkit.io.tables import write_frame
from lj3dkit.io.text import is_grouped, is_number, quoted
from lj3dkit.io.tracks import listed
from lj3dkit.parameters import unknown
from lj3dkit.study.cells import column_of, group_named, groups_of, load_specimen
from lj3dkit.study.regression import FEWEST, adjusted_difference
from lj3dkit.study.storage import FILE, StoredStudy, open_study

REST = "rest"
MOST_GROUPS = MOST_LEVELS = 100
SAME_DEPTH = 1.05  # depths within this ratio explain nothing


@dataclass(frozen=True, eq=False)
class Differences:
    table: pd.DataFrame  # a row for each locus of each comparison, in the order of the genome
    notes: list[str]

    @property
    def significant(self) -> pd.DataFrame:
        return self.table[self.table["significant"]]


@dataclass(frozen=True, eq=False)
class Contrast:
    group: str
    reference: str
    cells: np.ndarray  # those of both
    in_group: np.ndarray
    covariates: np.ndarray


def differences(
    folder: str | Path,
    group_by: str,
    group: object = None,
    reference: object = None,
    *,
    output: str | Path | None = None,
    names: Iterable[str] = (),
    pairs: Iterable[Sequence[str]] = (),
    pairs_file: str | Path | None = None,
    covariates: Iterable[str] = (),
    fdr: float = 0.05,
    overwrite: bool = False,
) -> Differences:
    """Compare the cells of `group` in the column `group_by` with those of `reference`, or else with the rest.

    Without `group`, two groups are compared with each other, and more each with the rest. `folder` holds study.h5ad,
    or is such a file. Tested are the features `names` and the distances of `pairs`; by default, the embedded features.
    Depth, and the columns `covariates`, are adjusted for. `output` is a CSV file.
    """
    from scipy.stats import false_discovery_control

    path, notes = Path(folder).expanduser(), list[str]()
    path = path if path.suffix == ".h5ad" else path / FILE
    if not 0 < fdr < 1:
        raise InputError(f"the false discovery rate must lie between 0 and 1 (0.05 is 5%), not {fdr}")
    if output is not None:
        check_outputs(
            [path, pairs_file, path.with_name("cells.csv"), *path.parent.glob("cells/*")], [output], overwrite
        )
    loci, names, covariates = list(dict.fromkeys(chosen_pairs(pairs, pairs_file))), _listed(names), _listed(covariates)
    with open_study(path) as stored:
        contrasts = list(_contrasts(stored.obs, group_by, group, reference, covariates, notes))
        tables = [
            pd.concat([rows, _compared(values, contrast)], axis=1)
            for rows, values in _tested(stored, path.parent, names, loci, contrasts, notes)
            for contrast in contrasts
        ]
        cells = path.with_name("cells.csv")
        if cells.is_file() and checksum(cells) != stored.about["cells_sha256"]:
            notes.append(f"The batch has changed since {path.name} was written; `lj3dkit study --overwrite` renews it.")
    places = ("feature", "chrom", "start", "end", "chain", *LocusPair._fields)
    table = pd.concat(tables, ignore_index=True)
    table = table[[*(title for title in places if title in table), *(title for title in table if title not in places)]]
    is_tested = table["p"].notna()
    # Loci depend on each other in ways of either sign, under which only Benjamini and Yekutieli's bound holds.
    table["q"] = np.nan
    table.loc[is_tested, "q"] = false_discovery_control(table["p"][is_tested], method="by")
    table["significant"] = table["q"] <= fdr
    if not is_tested.any():
        notes.append("Nothing was tested: too few cells have values, or a covariate alone sets the groups apart.")
    if output is not None:
        write_frame(output, table, overwrite)
    return Differences(table, notes)


def _listed(names: Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(names))


def _contrasts(
    obs: pd.DataFrame, title: str, group: object, reference: object, covariates: list[str], notes: list[str]
) -> Iterator[Contrast]:
    total, depth = obs["contacts"].to_numpy(float), np.maximum(obs["contacts_used"].to_numpy(float), 1)
    if "duplicate_share" in obs:
        total = total * (1 - obs["duplicate_share"].fillna(0).to_numpy(float))
    given = [column_of(obs, name) for name in covariates]
    complete = np.flatnonzero(~pd.concat([obs["contacts"], *given], axis=1).isna().any(axis=1))
    groups = {name: np.intersect1d(cells, complete) for name, cells in groups_of(obs, title).items()}
    if len(complete) < len(obs):
        notes.append(f"Left out, for lack of a covariate: {listed(list(obs.index.delete(complete)))}.")
    if len(groups) < 2 or (group is None and len(groups) > MOST_GROUPS):
        raise InputError(f"the column {title!r} has {len(groups):,} groups; choose one with 2 to {MOST_GROUPS}")
    if group is None and (small := [name for name, cells in groups.items() if len(cells) < FEWEST]):
        notes.append(f"Groups of fewer than {FEWEST} cells are not tested: {listed(small)}.")
    large = [name for name, cells in groups.items() if len(cells) >= FEWEST] or list(groups)
    for name in [group_named(groups, group)] if group is not None else large[: 1 if len(groups) == 2 else None]:
        others = [each for each in groups if each != name] if reference is None else [group_named(groups, reference)]
        other, rest = others[0] if len(others) == 1 else REST, np.concatenate([groups[each] for each in others])
        if name in others or min(len(groups[name]), len(rest)) < FEWEST:
            raise InputError(
                f"cannot compare {name} ({len(groups[name]):,} cells) with {other} ({len(rest):,}); "
                f"a comparison needs two different groups of {FEWEST} cells or more"
            )
        cells = np.append(groups[name], rest)
        in_group = np.arange(len(cells)) < len(groups[name])
        own, theirs = depth[groups[name]], depth[rest]
        # Among cells of one depth, the share of contacts that reach another bead is biology.
        is_uneven = total[cells].max() > SAME_DEPTH * total[cells].min()
        if is_uneven and max(own.min(), theirs.min()) > SAME_DEPTH * min(own.max(), theirs.max()):
            notes.append(
                f"{name} and {other} do not overlap in depth (medians {np.median(own):,.0f} and "
                f"{np.median(theirs):,.0f} contacts used), so little can be told from it; thin the deeper cells."
            )
        terms = [np.log(depth[cells])[:, None]] if is_uneven else []
        # How a cell was folded shapes its features too, and follows its depth.
        terms += [_levels(obs[each].iloc[cells]) for each in ("resolution", "ploidy", "joined") if each in obs]
        for column in (each.iloc[cells] for each in given):
            terms.append(_covariate(column))
        yield Contrast(name, other, cells, in_group, np.hstack(terms))


def _covariate(column: pd.Series) -> np.ndarray:
    """Numbers that were typed so that they read as text must not pass for categories."""
    if column.dtype.kind in "iuf":
        return column.to_numpy(float)[:, None]
    texts = column.astype(str)
    is_numeric = texts.map(lambda text: is_grouped(text) or (is_number(text) and "." in text))
    if is_numeric.mean() > 0.5 and (faulty := [text for text in texts if not is_number(text)]):
        raise InputError(
            f"the covariate {column.name!r} holds {quoted(faulty[0])} among numbers; write those with a decimal point "
            "and nothing else, or give each category a letter"
        )
    return _levels(column)


def _levels(column: pd.Series) -> np.ndarray:
    codes, levels = pd.factorize(column, use_na_sentinel=False)
    if len(levels) > MOST_LEVELS:
        raise InputError(f"the covariate {column.name!r} has {len(levels):,} values, and the limit is {MOST_LEVELS}")
    return (codes[:, None] == np.arange(1, len(levels))).astype(float)


def _tested(
    stored: StoredStudy,
    root: Path,
    names: list[str],
    pairs: list[LocusPair],
    contrasts: list[Contrast],
    notes: list[str],
) -> Iterator[tuple[pd.DataFrame, np.ndarray]]:
    """For each feature, a row for each of its places, and its values as cells by places."""
    names, known = (
        names or ([] if pairs else list(stored.about["embedded"])),
        stored.bead_features + stored.chain_features,
    )
    if strange := [name for name in names if name not in known]:
        raise unknown("feature of this study", strange[0], known)
    loci = (
        stored.var[["chrom", "start", "end", "chain"]].reset_index(drop=True).astype({"start": object, "end": object})
    )
    for name in names:
        if name in stored.bead_features:
            yield loci.assign(feature=name), stored.read(f"layers/{name}")
        else:
            table = stored.read(f"obsm/{name}")
            chains = loci.groupby("chain", observed=True).agg({"chrom": "first", "start": "first", "end": "last"})
            yield chains.reindex(table.columns.rename("chain")).reset_index().assign(feature=name), table.to_numpy()
    if pairs:
        distances = np.full((len(stored.obs), len(pairs)), np.nan, np.float32)
        for cell in np.unique(np.concatenate([contrast.cells for contrast in contrasts])):
            distances[cell] = _pair_distances(root, stored.obs["folder"].iloc[cell], pairs)
        if unplaced := [pairs[index] for index in np.flatnonzero(np.isnan(distances).all(axis=0))]:
            words = [f"{a}:{x} with {b}:{y}" for a, x, b, y in unplaced]
            notes.append(f"No cell's contacts place these pairs of loci; check names and positions: {listed(words)}.")
        yield pd.DataFrame(pairs, dtype=object).assign(feature="distance"), distances


def _pair_distances(root: Path, folder: str, pairs: list[LocusPair]) -> np.ndarray:
    """On one chromosome the mean over its copies, and between two that of the nearest copies."""
    specimen = load_specimen(root, folder)
    placed = place_pairs(specimen.structure, pairs)
    is_cis = placed.chain[0] == placed.chain[1]
    distance = pd.Series(np.where(placed.is_held & (is_cis | specimen.is_joined), placed.distance, np.nan))
    by_pair = distance.groupby(placed.pair)
    return np.where(pd.Series(is_cis).groupby(placed.pair).all(), by_pair.mean(), by_pair.min())


def _compared(values: np.ndarray, contrast: Contrast) -> pd.DataFrame:
    from scipy.stats import t, ttest_ind_from_stats

    values = values[contrast.cells]
    sides = [pd.DataFrame(values[chosen]) for chosen in (contrast.in_group, ~contrast.in_group)]
    (mean, sd, count), other = ([side.mean().astype(float), side.std().astype(float), side.count()] for side in sides)
    fit = adjusted_difference(values, contrast.in_group, contrast.covariates)
    with np.errstate(invalid="ignore", divide="ignore"):
        m1, s1, n1, m2, s2, n2 = np.array([mean, sd, count, *other])
        welch, student = (ttest_ind_from_stats(m1, s1, n1, m2, s2, n2, is_equal) for is_equal in (False, True))
        pooled = np.sqrt(((count - 1) * sd**2 + (other[2] - 1) * other[1] ** 2) / (count + other[2] - 2))
    adjusted = 2 * t.sf(np.abs(fit.difference / fit.error), fit.freedom)
    margin = t.isf(0.025, fit.freedom) * fit.error
    # All must agree. Where depth follows biology within the groups, adjusting for it makes a difference by itself; and
    # with skewed values Welch's test errs when the smaller group happens to lack outliers, where Student's does not.
    plain = np.where(welch.statistic * fit.difference > 0, np.maximum(welch.pvalue, student.pvalue), 1)
    p = np.maximum(adjusted, plain)
    columns = {"group": contrast.group, "reference": contrast.reference, "cells": count, "reference_cells": other[2]}
    columns |= {"mean": mean, "reference_mean": other[0], "difference": fit.difference}
    columns |= {"low": fit.difference - margin, "high": fit.difference + margin}
    return pd.DataFrame(columns | {"effect_size": fit.difference / pooled.where(pooled > 0), "p": p})
