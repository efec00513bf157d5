"""The terms of a recipe's energies, each under the name by which its energy is reported."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from lj3dkit.contracts import Level
from lj3dkit.core.objective import Objective
from lj3dkit.errors import PluginError, blame
from lj3dkit.folding.recipe import Component
from lj3dkit.genome import Bins
from lj3dkit.terms import Term


class NamedTerm(NamedTuple):
    name: str
    owner: str
    term: Term


def terms_of(energy: Component, level: Level) -> list[NamedTerm]:
    """A lone term has its plugin's name. Several are `NAME/KIND`, with a number from 1 if a kind repeats."""
    with blame(energy.owner):
        given = energy.plugin.terms(level)
        terms = [given] if isinstance(given, Term) else list(given)
    if strange := [type(term).__name__ for term in terms if not isinstance(term, Term)]:
        raise PluginError(f"{energy.owner} gave {strange[0]} where a term, such as ListedPairs, is expected")
    kinds = [type(term).__name__ for term in terms]
    repeats, named = Counter(kinds), []
    for index, (kind, term) in enumerate(zip(kinds, terms, strict=True)):
        number = kinds[: index + 1].count(kind) if repeats[kind] > 1 else ""
        name = f"{energy.entry.name}/{kind}{number}" if len(terms) > 1 else energy.entry.name
        named.append(NamedTerm(name, energy.owner, term))
    return named


def objective_of(terms: Iterable[NamedTerm], bins: Bins) -> Objective:
    objective = Objective(bins)
    for _, owner, term in terms:
        with blame(owner):
            objective.add(term, owner)
    return objective


def energies_of(terms: Iterable[NamedTerm], bins: Bins, xyz: np.ndarray) -> dict[str, float]:
    xyz = np.asarray(xyz, np.float64)
    return {named.name: objective_of([named], bins).total(xyz) for named in terms}
