from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

import lj3dkit
from lj3dkit import Model, Problem, Size, parameter
from lj3dkit_plugins.homologues import phased_ends, phased_share
from lj3dkit_plugins.islands import islands, side_by_side

COOLING_STAGES = 6  # points of the trace
GUIDED_SHARE = 0.3  # of the work, for the progress bar
NARROWEST = 0.06  # a well narrower than this share of the guide's still gets steps for that width
ROUGH_STEP = 2.0  # lattice units: the longest step beside a wall at its softest
CREEPING, CREEPING_STEPS = (0.3, 0.1, 0.03), 20  # ever shorter steps, which rattle no bead into a hard wall
COLD = 0.05  # of the last temperature: where a quench ends


class Stage(NamedTuple):
    steps: float  # share of all
    guide: float  # share of its strength
    slope: float  # times the softest
    step: float  # share of the longest


HARDENING = (
    Stage(0.15, 1.0, 4, 1.0),
    Stage(0.15, 0.5, 12, 0.9),
    Stage(0.15, 0.2, 32, 0.8),
    Stage(0.15, 0.0, 64, 0.6),
    Stage(0.40, 0.0, 128, 0.5),
)


@dataclass(frozen=True)
class Multilevel:
    """Fold at the coarsest level, then halve the bins again and again, keeping the better half of the replicas.

    The coarsest level swells, unless the start is folded already, and is annealed on the lattice.
    Every level is then relaxed off the lattice, on the slopes of the same tables. With `hardening`, the method's guide
    stands in for a swapped energy, and walls, steep cores and jumps are sloped, until the last steps. Without it, an
    energy that forbids distances or acts between all pairs is annealed at every level; the result says so.
    """

    coarsest: Size = parameter(8_000_000, "Bins are doubled while they stay within this...")
    fewest: int = parameter(16, "...and leave this many beads.", least=1)
    resume: Size = parameter(1_000_000, "Coarser levels would blur the copies that a folded start has sorted...")
    phased: float = parameter(0.03, "...so they are skipped, unless this share of ends has a phase...", least=0, most=1)
    votes: float = parameter(0.0, "...and each Mb has this many such ends.", least=0)
    replicas: int = parameter(1, "Replicas per model at the coarsest level.", least=1, most=1000)
    first_bond: float = parameter(4.0, "The longest bond of the start.", least=2, most=50)
    slack: float = parameter(0.05, "The share of crowding at which the start begins to swell.", above=0, most=1)
    swelling: int = parameter(6, "The swelling takes this many times `steps`.", least=0, most=1000)
    sweeps: int = parameter(500, "Sweeps at each level that is annealed.", least=1, most=10**7)
    start: float = parameter(3.0, "The first temperature.", above=0)
    final: float = parameter(0.4, "The last temperature.", above=0)
    annealed: int = parameter(1, "How many of the coarsest levels are annealed before they are relaxed.", least=0)
    steps: int = parameter(100, "Relaxation steps at the finest level; 0 only anneals.", least=0, most=10**6)
    effort: float = parameter(
        1.3, "Each coarser level takes this many times the steps: they are cheap.", least=1, most=2
    )
    growth: float = parameter(1.33, "Each level is enlarged by this: a little over 2^(1/3).", least=1, most=2)
    averaged: float = parameter(0.5, "The last share of a level, over which positions are averaged.", least=0, most=1)
    rounds: int = parameter(2, "Imputations per level, for an imputer that uses the structure.", least=1, most=1000)
    round_steps: float = parameter(0.4, "The share of a level's steps after each further imputation.", least=0, most=10)
    rate: float = parameter(1.3, "A step, over that which would balance a bead's forces.", above=0, most=2)
    momentum: float = parameter(0.87, "The share of a step that carries over to the next.", least=0, most=0.999)
    longest_step: float = parameter(4.0, "In lattice units; keeps steep walls from throwing beads.", above=0, most=100)
    gather: bool = parameter(False, "Chains that no contact joins end side by side, unless a constraint places them.")
    hardening: int = parameter(
        0,
        "Last steps, in which a guide fades and walls harden; 0 uses neither.",
        least=0,
        most=10**6,
    )
    soft_slope: float = parameter(0.5, "The greatest force of a wall, core or jump until it hardens.", above=0)
    quench: int = parameter(30, "Sweeps on the lattice that may then improve on such terms.", least=1, most=10**7)
    weight: float | None = parameter(None, "Multiplies a guided energy; unset, it is matched to the guide.", above=0)
    length: float | None = parameter(None, "The same for the distances that it is given.", least=1e-3, most=1e3)
    screen: bool = parameter(True, "A guided energy that never lets go is spared the pairs that the guide left broken.")

    def follows_guide(self) -> bool:
        return bool(self.hardening and self.steps)

    def build(self, problem: Problem, rng: np.random.Generator, advance: Callable[[float], None]) -> Model:
        guide = problem.guide
        part = GUIDED_SHARE if guide else 1
        model, last = self._descend(guide or problem, rng, lambda share: advance(part * share))
        if guide:
            last = problem.given(model.xyz).taking_over(model.xyz, self.weight, self.length, self.screen)
            model = replace(model, guidance=last.guidance, guided=model.xyz)
        if guide or (self.follows_guide() and last.is_rough_at(model.xyz)):
            model = self._harden(last, model, rng)
        return replace(model, energy=last.energy(model.xyz))

    def _descend(
        self, problem: Problem, rng: np.random.Generator, advance: Callable[[float], None]
    ) -> tuple[Model, Problem]:
        """The best model of the finest level, and the problem as that model last met it."""
        levels, coarsest = self._levels(problem), np.inf
        if problem.starts_folded and problem.follows_structure and not self._has_votes(problem):
            coarsest = self.resume
        if resumption := problem.resumption:
            coarsest = min(coarsest, resumption[0])
        skipped = sum(level.bins.resolution > coarsest for level in levels[:-1])
        levels, annealed = levels[skipped:], 0 if resumption else self.annealed
        efforts = self.effort ** np.arange(len(levels))[::-1]
        shares = efforts * 2.0 ** np.arange(len(levels))
        models = [self._begin(levels[0], rng) for _ in range(self.replicas)]
        for depth, level in enumerate(levels):
            bins, steps = level.bins, round(self.steps * efforts[depth])
            if depth:
                models = models[: max(1, len(models) // 2)]
                models = [replace(m, bins=bins, xyz=lj3dkit.refined(m.bins, m.xyz, bins, self.growth)) for m in models]
            folds = [self._fold(level, model, skipped + depth < annealed, steps, rng) for model in models]
            for _ in range(self.rounds - 1 if problem.follows_structure else 0):
                folds = [self._fold(level, model, False, round(self.round_steps * steps), rng) for model, _ in folds]
            if len(folds) > 1:
                folds.sort(key=lambda fold: fold[1].energy(fold[0].xyz))
            models = [model for model, _ in folds]
            advance(shares[depth] / shares.sum())
        best, last = folds[0]
        if 0 < annealed <= skipped and self.steps and not best.notes and _has_own_samplers(problem):
            unused = f"The samplers were not used; --set schedule.annealed={skipped + 1} anneals a level with them."
            best = replace(best, notes=(unused,))
        return best, last

    def _has_votes(self, problem: Problem) -> bool:
        """Whether known phases can settle the coarse levels by themselves."""
        share, megabases = phased_share(problem.contacts), (problem.bins.end - problem.bins.start).sum() / 1e6
        return share == 1 or (share >= self.phased and phased_ends(problem.contacts) >= self.votes * megabases)

    def _levels(self, problem: Problem) -> list[Problem]:
        levels, beads = [problem], len(problem.bins)
        while 2 * levels[0].bins.resolution <= self.coarsest and beads >= 2 * self.fewest:
            levels, beads = [problem.at(2 * levels[0].bins.resolution), *levels], beads // 2
        return levels

    def _begin(self, problem: Problem, rng: np.random.Generator) -> Model:
        """With little crowding the chains shrink until only their slowest modes are left; those then grow first."""
        xyz = problem.start(rng, self.first_bond)
        if self.steps and not problem.starts_folded and not self._obstacle(problem):
            pressures = np.geomspace(self.slack, 1, self.swelling * self.steps)
            xyz = self._softened(problem).relax(xyz, rng, pressures, **self._stride(self.longest_step))
        return Model(problem.bins, xyz, 0)

    def _fold(
        self, level: Problem, model: Model, anneal: bool, steps: int, rng: np.random.Generator
    ) -> tuple[Model, Problem]:
        problem = level.given(model.xyz)
        if obstacle := self.steps and self._obstacle(problem):
            model = replace(model, notes=(f"Every level was annealed on the lattice, and none relaxed: {obstacle}.",))
        if anneal or obstacle or not self.steps:
            model = self._anneal(self._softened(problem), model, rng)
        xyz = model.xyz
        if self.steps and not obstacle:
            averaged, stride = round(self.averaged * steps), self._stride(self.longest_step)
            xyz = self._softened(problem).relax(xyz, rng, np.ones(steps), averaged, **stride)
        if self.gather and level.bins.resolution == problem.unimputed.finest and not problem.is_constrained:
            xyz = side_by_side(xyz, islands(level.bins, problem.level.pairs))
        return replace(model, xyz=xyz, trace=[*model.trace, problem.step(xyz)]), problem

    def _softened(self, problem: Problem) -> Problem:
        return problem.softened(self.soft_slope) if self.follows_guide() else problem

    def _obstacle(self, problem: Problem) -> str | None:
        if self.hardening:
            return None
        return problem.obstacle("relax") or ("an energy acts between all pairs" if problem.acts_between_all else None)

    def _stride(self, longest_step: float) -> dict[str, Any]:
        return {"rate": self.rate, "momentum": self.momentum, "longest_step": longest_step}

    def _anneal(self, problem: Problem, model: Model, rng: np.random.Generator) -> Model:
        replica, trace = problem.lattice(model.xyz, rng), list(model.trace)
        held = round(self.averaged * self.sweeps)
        cooling = np.array_split(np.geomspace(self.start, self.final, self.sweeps - held), COOLING_STAGES)
        for temperatures, sample in (*((stage, False) for stage in cooling), (np.full(held, self.final), True)):
            if len(temperatures):
                attempted, accepted = replica.sweep(temperatures, sample)
                trace.append(problem.step(replica.positions(), temperatures[-1], accepted / attempted))
        return replace(model, xyz=replica.mean_positions(), trace=trace)

    def _harden(self, problem: Problem, model: Model, rng: np.random.Generator) -> Model:
        """Steps stay well within the narrowest well, for a pair that leaps out of a short one never comes back."""
        xyz, trace, guidance = model.xyz, list(model.trace), problem.guidance
        widest = self.longest_step * max(guidance.width if guidance else 1, NARROWEST)
        for stage in HARDENING:
            steps, slope = max(1, round(stage.steps * self.hardening)), stage.slope * self.soft_slope
            longest = min(widest, ROUGH_STEP / stage.slope**0.5 if problem.is_rough else np.inf) * stage.step
            is_exact = stage is HARDENING[-1] and not problem.obstacle("relax")
            averaged, guided = round(self.averaged * steps) * (stage is HARDENING[-1]), stage.guide * bool(guidance)
            staged = problem if is_exact else problem.softened(slope)
            xyz = staged.relax(xyz, rng, np.ones(steps), averaged, guided, **self._stride(longest))
            trace.append(problem.step(xyz))
        for share in CREEPING if problem.obstacle("relax") else ():
            if np.isinf(problem.energy(xyz)):
                xyz = staged.relax(xyz, rng, np.ones(CREEPING_STEPS), **self._stride(share * longest))
                trace.append(problem.step(xyz))
        if problem.is_rough:  # only the lattice meets a rule exactly, and sees a jump
            replica = problem.lattice(xyz, rng)
            attempted, accepted = replica.sweep(np.geomspace(self.final, COLD * self.final, self.quench))
            if problem.energy(replica.positions()) < problem.energy(xyz):
                xyz = replica.positions()
                trace.append(problem.step(xyz, COLD * self.final, accepted / attempted))
        return replace(model, xyz=xyz, trace=trace)


def _has_own_samplers(problem: Problem) -> bool:
    """Whether the user chose or tuned them."""
    samplers, usual = problem.recipe.all("sampler"), problem.recipe.method.sampler or ()
    return [each.entry.name for each in samplers] != [part.name for part in usual] or any(
        each.given for each in samplers
    )


@lj3dkit.hookimpl
def register_schedules(register: lj3dkit.Register) -> None:
    register("multilevel", Multilevel)
