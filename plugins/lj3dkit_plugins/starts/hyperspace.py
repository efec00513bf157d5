from dataclasses import dataclass

import numpy as np

import lj3dkit
from lj3dkit import Size, parameter
from lj3dkit_plugins.homologues import LocusPairs

from ._cloud import DIMENSIONS, Cloud
from ._network import Network, weave

Ramp = tuple[float, float]


@dataclass(frozen=True)
class Hyperspace(lj3dkit.Folded):
    """Folds coarse beads in eight dimensions, where chains pass each other freely, and squeezes five of them flat.

    A contact with unknown ends is a spring on each pair of copies that it may join, shared by how near they are.
    """

    blobs: int = parameter(750, "The most pieces of chain that repel each other.", least=2, most=10_000)
    steps: int = parameter(800, "Steps of the main stage.", least=1, most=10**7)
    power: float = parameter(0.5, "Below 1, repeated contacts count for less.", least=0, most=1)
    cis: float = parameter(1.2, "Weight of cis contacts.", above=0)
    levelling: float = parameter(0.3, "How far cis and trans contacts are brought to the same total.", least=0, most=1)
    adjacent: float = parameter(0.1, "Factor for contacts between neighbouring beads.", least=0)
    homologues: float = parameter(0.03, "Prior odds of a contact between two homologues.", least=1e-9, most=1)
    evenly: float = parameter(0.7, "The share of the shortest contacts that both copies get alike...", least=0, most=1)
    diagonal: Size = parameter(12_000_000, "...which fades over this span.")
    bond: float = parameter(1.8, "Stiffness of a bond; a bead's contacts have 10 in all.", above=0)
    visibility: float = parameter(0.2, "How far a bead's size follows its contacts.", least=0, most=0.9)
    balance: float = parameter(0.15, "How fast the copy with fewer contacts gains favour.", least=0, most=1)
    leak: float = parameter(0.5, "How fast it loses it, in proportion.", least=0, most=1)
    balanced_over: Size = parameter(3_000_000, "The stretch over which the copies' contacts are compared.")
    confinement: float = parameter(0.1, "Pull toward the centre.", above=0)
    stray: float = parameter(1e-4, "Odds of a contact that joins no pair of copies.", least=1e-20)
    release: float = parameter(10.0, "The length at which a spring is half as stiff.", least=0.1)
    faintest: float = parameter(0.003, "Weaker springs are left out.", least=0)
    renewal: int = parameter(6, "Steps between two sharings of the springs.", least=2, most=100)
    rate: float = parameter(1.0, "A step, over that which would balance a bead's forces.", above=0, most=1.5)
    momentum: float = parameter(0.85, "The share of a step that carries over to the next.", least=0, most=0.99)
    longest_step: float = parameter(1.0, "Along any axis.", above=0, most=10)

    def place(self, level: lj3dkit.Level, bond: float, rng: np.random.Generator) -> np.ndarray:
        bins, xyz = self.fold(level.contacts, rng)
        xyz = lj3dkit.refined(bins, xyz, level.bins)
        return xyz * (2 * len(xyz) ** (1 / 3) / (lj3dkit.radius_of_gyration(xyz) or 1))

    def fold(self, laid_out: lj3dkit.Contacts, rng: np.random.Generator) -> tuple[lj3dkit.Bins, np.ndarray]:
        """A coarse structure in no particular unit, on beads that follow from the length of all chains."""
        size = -(-sum(chain.end - chain.start for chain in laid_out.chromosomes) // (2 * self.blobs))
        coarse, fine = (
            weave(
                LocusPairs.of(laid_out, lj3dkit.Bins.regular(laid_out.chromosomes, size * wider)),
                2 // wider,
                self.power,
                self.power,
                self.bond,
                self,
            )
            for wider in (2, 1)
        )
        points = 0.3 * rng.normal(size=(len(coarse.bins.names), DIMENSIONS))[coarse.bins.chain]
        state = self._move(
            coarse,
            (points, np.zeros(len(points))),
            rng,
            self.steps // 2,
            (0.6, 2.8),
            (0.2, 0.1),
            (1.3, 1.3),
            (0.02, 0.02),
        )
        state = 1.26 * lj3dkit.refined(coarse.bins, state[0], fine.bins), np.zeros(len(fine.bins))
        state = self._move(fine, state, rng, self.steps, (3, 1.2), (0.2, 0.02), (1.3, 1.1), (0.04, 0.5))
        state = self._move(fine, state, rng, 30, (1.2, 1.2), (0.01, 0.001), (1.1, 1.1), (0.5, 10))
        return fine.bins, state[0][:, :3].astype(np.float64)

    def _move(
        self, network: Network, state: tuple[np.ndarray, np.ndarray], rng: np.random.Generator, steps: int, *ramps: Ramp
    ) -> tuple[np.ndarray, np.ndarray]:
        plan = np.geomspace(*np.transpose(ramps), -(-steps // self.renewal))
        inward = self.confinement + plan[:, 3:] * (np.arange(DIMENSIONS) >= 3)
        cloud = Cloud(network, *state, rng)
        cloud.run(np.hstack([plan[:, :3], inward], dtype=np.float32), self)
        return cloud.state()


@lj3dkit.hookimpl
def register_starts(register: lj3dkit.Register) -> None:
    register("hyperspace", Hyperspace)
