"""Whether a sampler leaves the Boltzmann distribution as it is.

Thousands of short chains of springs are drawn from that distribution exactly, and then moved. Springs part by axis, so
one axis of one chain can be enumerated.
"""

from collections.abc import Callable

import numpy as np

from lj3dkit.contacts import Contacts
from lj3dkit.contracts import Level
from lj3dkit.core.annealer import Annealer
from lj3dkit.core.objective import Objective
from lj3dkit.core.tables import tabulate
from lj3dkit.errors import PluginError
from lj3dkit.genome import Bins, Chromosome
from lj3dkit.moves import Proposer
from lj3dkit.terms import Bonds, Field

CHAINS, BEADS, BEAD_SIZE = 2000, 4, 1_000_000
BOND, TETHER = 0.15, 0.06  # spring constants, in kT per squared lattice unit
SPAN = 9  # no weight to speak of lies further out
SWEEPS = 30
MOST_DEVIATIONS = 5


def check_balance(moves: Callable[[Level], Proposer]) -> None:
    rng, level = np.random.default_rng(0), _short_chains()
    states = np.indices((2 * SPAN + 1,) * BEADS).reshape(BEADS, -1).T - SPAN
    weight = np.exp(-BOND * (np.diff(states) ** 2).sum(axis=1) - TETHER * (states**2).sum(axis=1))
    weight /= weight.sum()
    start = rng.choice(states, (CHAINS, 3), p=weight).transpose(0, 2, 1).reshape(-1, 3)

    objective = Objective(level.bins)
    for term in (Bonds(np.square, BOND), Field(np.square, TETHER)):
        objective.add(term, "the springs")
    annealer = Annealer(tabulate(objective), level.bins, start, {"the sampler": moves(level)}, rng, lambda: None)
    annealer.sweep(np.ones(SWEEPS))
    end = annealer.positions().reshape(CHAINS, BEADS, 3)

    for axis in range(3):
        exact, found = _observables(states), _observables(end[:, :, axis])
        for name, values in exact.items():
            mean = weight @ values
            if abs(found[name].mean() - mean) > MOST_DEVIATIONS * np.sqrt(weight @ (values - mean) ** 2 / CHAINS):
                raise PluginError(
                    f"it breaks detailed balance: the mean {name} along {'xyz'[axis]} went from {mean:.2f} to "
                    f"{found[name].mean():.2f}; make each move as likely as its inverse, or declare OptimisesOnly"
                )


def _observables(chains: np.ndarray) -> dict[str, np.ndarray]:
    return {
        "position": chains.mean(axis=1),
        "squared position": (chains**2).mean(axis=1),
        "bond": np.diff(chains).mean(axis=1),
        "squared bond": (np.diff(chains) ** 2).mean(axis=1),
    }


def _short_chains() -> Level:
    """Each chain has a contact between its ends, for samplers that look at contacts."""
    chromosomes = tuple(Chromosome(f"chr{number + 1}", BEADS * BEAD_SIZE) for number in range(CHAINS))
    chain, start = np.arange(CHAINS, dtype=np.int16), np.zeros(CHAINS, np.int64)
    contacts = Contacts(chromosomes, chain, start, chain, start + BEADS * BEAD_SIZE - 1, np.ones(CHAINS))
    bins = Bins.regular(chromosomes, BEAD_SIZE)
    return Level(bins, contacts, contacts.binned(bins))
