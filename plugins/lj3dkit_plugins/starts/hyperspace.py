from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

import lj3dkit
from lj3dkit import Size, parameter
from lj3dkit_plugins.homologues import LocusPairs

from ._cloud import DIMENSIONS, Cloud
from ._contest import NO_PARENT, Contest
from ._network import Network, weave

Course = tuple[float, float, float, float, float, float, float, float]
COURSE = "repulsion, heat, reach and squeeze at its start, then at its end."


class Networks(NamedTuple):
    """Each has half the bead size of the last."""

    opening: Network
    search: Network
    polish: Network | None


@dataclass(frozen=True)
class Hyperspace(lj3dkit.Folded):
    """Folds coarse beads in eight dimensions, where chains pass each other freely, and squeezes five of them flat.

    A contact with unknown ends is a spring on each pair of copies that it may join, shared among them in proportion
    to (1 + d^2 / reach^2)^-3. Replicas then compete, chromosome by chromosome, and the best is polished on finer beads.
    """

    blobs: int = parameter(750, "The most pieces of chain that repel each other.", least=2, most=10_000)
    smallest: Size = parameter(2_000_000, "They are no shorter than this...")
    fewest: int = parameter(50, "...unless that leaves fewer than these.", least=2, most=10_000)
    if_known: float = parameter(1.0, "The share of `blobs` and `steps`, if no end is unknown.", least=0.01, most=1)
    replicas: int = parameter(14, "Replicas, if ends are unknown...", least=1, most=1000)
    hurried: Size = parameter(1_000_000, "...but a fold this coarse, or more so, gets fewer...")
    full_depth: float = parameter(36.0, "...by the square, under this many contacts a bead.", above=0)
    founders: int = parameter(3, "The first replicas, which nothing guides.", least=1)
    confirmed: tuple[float, float] = parameter(
        (0.85, 1.0), "Between these agreements of replicas, doubt of a chromosome falls to none.", least=0, most=2
    )
    settled: float = parameter(0.5, "The search ends once no chromosome is doubted more.", least=0, most=1)
    freed: float = parameter(0.6, "The chance that a later replica seeks a doubted chromosome anew.", least=0, most=1)
    leeway: float = parameter(0.03, "Added to the chances that guide the other chromosomes.", least=1e-6)
    judging_reach: float = parameter(1.7, "The reach of a contact when replicas are compared.", least=0.01)
    steps: int = parameter(680, "Steps of a replica.", least=1, most=10**7)
    opening_share: float = parameter(0.3, "The share of them on beads twice as wide.", least=0, most=1)
    cycles: int = parameter(2, "How often the others squeeze it flat.", least=1, most=1000)
    polish_steps: int = parameter(500, "Steps on beads half as wide; 0 leaves them out.", least=0, most=10**7)
    last_steps: int = parameter(30, "Cold steps that end a replica, and the polish.", least=1, most=10**7)
    opening: Course = parameter((5, 0.25, 1.4, 0.003, 7, 0.3, 1.2, 0.015), f"The opening's {COURSE}", least=1e-9)
    cycle: Course = parameter((10, 0.35, 1.6, 0.01, 3, 0.3, 0.75, 0.8), f"A cycle's {COURSE}", least=1e-9)
    polish: Course = parameter((6, 0.15, 1.8, 0.015, 1.2, 0.06, 1, 0.5), f"The polish's {COURSE}", least=1e-9)
    last: Course = parameter((2, 0.01, 0.9, 0.7, 2, 0.001, 0.9, 3), f"The cold steps' {COURSE}", least=1e-9)
    scatter: float = parameter(0.3, "How far apart the chains begin.", above=0, most=100)
    spacing: float = parameter(2.2, "The final radius of gyration, in lattice units, / beads^(1/3).", above=0, most=20)
    power: float = parameter(0.7, "Below 1, repeated trans contacts count for less.", least=0, most=1)
    cis_power: tuple[float, float] = parameter((0.45, 0.9), "So for cis: in replicas, in the polish.", least=0, most=1)
    cis: float = parameter(1.7, "Weight of cis contacts.", above=0)
    levelling: float = parameter(0.7, "How far cis and trans contacts are brought to the same total.", least=0, most=1)
    adjacent: float = parameter(0.05, "Factor for contacts between neighbouring beads.", least=0)
    homologues: float = parameter(0.01, "Prior odds of a contact between two homologues.", least=1e-9, most=1)
    unheard: float = parameter(0.02, "Added to a pixel's known ends on each copy, to give the others' odds.", above=0)
    evenly: float = parameter(0.9, "The share of the shortest contacts that both copies get alike...", least=0, most=1)
    diagonal: Size = parameter(6_000_000, "...which fades over this span.")
    bond: float = parameter(2.4, "Stiffness of a bond; a bead's contacts have 10 in all.", above=0, most=1000)
    visibility: float = parameter(0.35, "How far a bead's size follows its contacts.", least=0, most=0.9)
    balance: float = parameter(0.2, "How fast the copy with fewer contacts gains favour.", least=0, most=1)
    leak: tuple[float, float] = parameter(
        (0.18, 0.5), "How fast favour fades: in replicas, in the polish.", least=0, most=2
    )
    balanced_over: Size = parameter(3_000_000, "The stretch over which the copies' contacts are compared.")
    confinement: float = parameter(0.04, "Pull toward the centre.", least=1e-6)
    stray: float = parameter(1e-7, "Odds of a contact that joins no pair of copies.", least=1e-20)
    release: float = parameter(40.0, "The length at which a spring is half as stiff.", least=0.1)
    faintest: float = parameter(0.003, "Weaker springs are left out.", least=0)
    renewal: int = parameter(6, "Steps between two sharings of the springs.", least=2, most=100)
    turn: int = parameter(120, "Steps between turns that bring the widest axes first.", least=1)
    rate: float = parameter(1.3, "A step, over that which would balance a bead's forces.", above=0, most=1.5)
    momentum: float = parameter(0.85, "The share of a step that carries over to the next.", least=0, most=0.99)
    longest_step: float = parameter(1.0, "Along any axis.", above=0, most=10)

    def place(self, level: lj3dkit.Level, bond: float, rng: np.random.Generator) -> np.ndarray:
        if self.if_known < 1 and not lj3dkit.has_unknown_ends(level.contacts):
            blobs, steps = (max(2, round(self.if_known * each)) for each in (self.blobs, self.steps))
            return replace(self, blobs=blobs, steps=steps, if_known=1).place(level, bond, rng)
        wanted = level.bins.resolution
        networks = level.once((self, wanted), lambda: self._networks(level.contacts, wanted))
        replicas = self.replicas
        if (level.finest or wanted) >= self.hurried:
            depth = level.contacts.weighted_count.sum() / len(networks.search.bins)
            replicas = min(replicas, max(self.founders + 1, int(replicas * (depth / self.full_depth) ** 2)))
        xyz = lj3dkit.refined(*self._fold(networks, replicas, rng), level.bins)
        return xyz * (self.spacing * len(xyz) ** (1 / 3) / (lj3dkit.radius_of_gyration(xyz) or 1))

    def fold(self, laid_out: lj3dkit.Contacts, rng: np.random.Generator) -> tuple[lj3dkit.Bins, np.ndarray]:
        """A coarse structure in no particular unit, on beads that follow from the length of all chains."""
        return self._fold(self._networks(laid_out), self.replicas, rng)

    def _networks(self, laid_out: lj3dkit.Contacts, wanted: int = 0) -> Networks:
        length = sum(chain.end - chain.start for chain in laid_out.chromosomes)
        smallest = max(self.smallest, 2 * (laid_out.bin_size or 0))
        blob = max(length // self.blobs, min(smallest, length // self.fewest), 4) // 4 * 4
        pairs = LocusPairs.of(laid_out, lj3dkit.Bins.regular(laid_out.chromosomes, blob // 4))
        middle = pairs.coarser(lj3dkit.Bins.regular(laid_out.chromosomes, blob // 2))
        widest = middle.coarser(lj3dkit.Bins.regular(laid_out.chromosomes, blob))
        search = weave(middle, 2, self.cis_power[0], self)
        is_needed = wanted < search.bins.resolution or len(search.weight)  # finer beads also sort the copies better
        polish = weave(pairs, 4, self.cis_power[1], self) if self.polish_steps and is_needed else None
        return Networks(weave(widest, 1, self.cis_power[0], self), search, polish)

    def _fold(self, networks: Networks, replicas: int, rng: np.random.Generator) -> tuple[lj3dkit.Bins, np.ndarray]:
        if replicas > 1 and len(networks.search.weight):
            xyz = self._search(networks, replicas, rng)
        else:
            xyz = self._replica(networks.opening, networks.search, networks.search, rng)
        if (polish := networks.polish) is None:
            return networks.search.bins, xyz
        points = np.hstack([_finer(networks.search, xyz, polish), self._scattered(polish, rng)[:, 3:]])
        points = self._move(polish, points, rng, self.polish_steps, self.polish, self.leak[1])
        return polish.bins, self._move(polish, points, rng, self.last_steps, self.last, self.leak[1])[:, :3]

    def _search(self, networks: Networks, replicas: int, rng: np.random.Generator) -> np.ndarray:
        contest = Contest(networks.search, self.last[2], self.judging_reach)
        for number in range(replicas):
            doubt = np.interp(contest.confirmation(), self.confirmed, (1, 0))
            if doubt.max() < self.settled:
                break
            opening, guided, parents = networks.opening, networks.search, np.full(len(doubt), NO_PARENT)
            if number >= min(self.founders, max(2, replicas - 1)):
                freed = rng.random(len(doubt)) < self.freed * doubt * (number < replicas - 1)
                parents = np.where(freed, NO_PARENT, contest.best)
                opening, guided = (contest.guided(network, parents, self.leeway) for network in (opening, guided))
            contest.enter(self._replica(opening, guided, networks.search, rng), parents)
        return contest.winner

    def _replica(self, opening: Network, guided: Network, free: Network, rng: np.random.Generator) -> np.ndarray:
        steps, leak = self.steps * self.opening_share, self.leak[0]
        points = self._move(opening, self._scattered(opening, rng), rng, steps, self.opening, leak)
        points, steps = _finer(opening, points, free), (self.steps - steps) / self.cycles
        for network in [guided] + [free] * (self.cycles - 1):
            points = self._move(network, points, rng, steps, self.cycle, leak)
        return self._move(free, points, rng, self.last_steps, self.last, leak)[:, :3]

    def _scattered(self, network: Network, rng: np.random.Generator) -> np.ndarray:
        return rng.normal(0, self.scatter, (len(network.bins.names), DIMENSIONS))[network.bins.chain]

    def _move(
        self, network: Network, points: np.ndarray, rng: np.random.Generator, steps: float, course: Course, leak: float
    ) -> np.ndarray:
        ramps = np.geomspace(course[:4], course[4:], max(1, round(steps / self.renewal)))
        inward = self.confinement + ramps[:, 3:] * (np.arange(DIMENSIONS) >= 3)
        plan, cloud = np.hstack([ramps[:, :3], inward], dtype=np.float32), Cloud(network, points, 0, rng)
        for part in np.array_split(plan, max(1, round(steps / self.turn))):
            cloud.restart(_widest_first(cloud.state()[0]))
            cloud.run(part, self, leak)
        return cloud.state()[0].astype(np.float64)


def _finer(coarse: Network, points: np.ndarray, fine: Network) -> np.ndarray:
    return lj3dkit.refined(coarse.bins, points, fine.bins, 2 ** (1 / 3))


def _widest_first(points: np.ndarray) -> np.ndarray:
    """Turned to its principal axes, so that the squeeze takes the thinnest."""
    points = points - points.mean(axis=0, dtype=np.float64)
    axes = np.linalg.eigh(points.T @ points)[1][:, ::-1]
    # Signs and last bits depend on the processor, and the motion is chaotic.
    axes = np.round(axes * 2**12) / 2**12
    return points @ (axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(DIMENSIONS)]))


@lj3dkit.hookimpl
def register_starts(register: lj3dkit.Register) -> None:
    register("hyperspace", Hyperspace)
