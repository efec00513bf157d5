"""Energies that the toolkit knows nothing of, as a user would write them. energies.py folds with these."""

from dataclasses import dataclass

import numpy as np

import lj3dkit


@dataclass(frozen=True)
class Mie:
    """A 20-10 well, cut off at 1.6 times its rest."""

    def terms(self, level):
        yield lj3dkit.ListedPairs(level.pairs, lambda d: np.where(d < 4.8, (3 / d) ** 20 - 2 * (3 / d) ** 10, 0))


@dataclass(frozen=True)
class Square:
    """A hard core and a flat well."""

    def terms(self, level):
        yield lj3dkit.ListedPairs(level.pairs, lambda d: np.where(d < 4, np.inf, -2.0 * (d < 9)))


@dataclass(frozen=True)
class Tether:
    """A spring that cannot be longer than 30."""

    def terms(self, level):
        yield lj3dkit.ListedPairs(level.pairs, lambda d: np.where(d < 30, d**2 / (900.01 - d**2), np.inf))


@dataclass(frozen=True)
class Zero:
    """Nothing, between all pairs."""

    def terms(self, level):
        yield lj3dkit.OtherPairs(np.zeros_like)


@dataclass(frozen=True)
class Wall:
    """A hard sphere, wider than the models."""

    def terms(self, level):
        yield lj3dkit.Field(lambda radius: np.where(radius > 150, np.inf, 0))


@lj3dkit.hookimpl
def register_energies(register):
    for energy in (Mie, Square, Tether, Zero, Wall):
        register(energy.__name__.lower(), energy)
