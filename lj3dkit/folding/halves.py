"""How much a model depends on which contacts happened to be seen.

Replicates share their contacts, so a good optimiser makes them agree even when the contacts are few. Two folds of
disjoint halves differ by twice the error of a fold of all, if that error goes as one over the root of their number.
"""

from dataclasses import replace

import numpy as np

from lj3dkit.contacts import Contacts
from lj3dkit.folding.job import Job
from lj3dkit.genome import Bins

MOST_BEADS = 5_000  # the overall shape is what is in doubt, and coarse folds are cheap


def half_jobs(job: Job, rng: np.random.Generator) -> list[Job]:
    """Two coarse copies of `job` on disjoint halves of its contacts; none if a half has nothing to fold."""
    coarsening = 2 ** max(0, int(np.ceil(np.log2(len(job.bins) / MOST_BEADS))))
    bins = job.bins if coarsening == 1 else Bins.regular(job.contacts.chromosomes, coarsening * job.bins.resolution)
    jobs = [replace(job, contacts=half, bins=bins) for half in _split(job.contacts, rng)]
    return jobs if all(len(half.counts(bins.resolution).pairs) for half in jobs) else []


def _split(contacts: Contacts, rng: np.random.Generator) -> list[Contacts]:
    whole = np.clip(np.rint(contacts.count), 1, 2**31).astype(np.int64)
    first = contacts.count * rng.binomial(whole, 0.5) / whole
    return [replace(contacts, count=count)[count > 1e-9 * contacts.count] for count in (first, contacts.count - first)]
