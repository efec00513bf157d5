"""Results of any size that need no folding: random walks, with contacts where they touch."""

import numpy as np
from scipy.spatial import KDTree

from lj3dkit import Bins, Chromosome, Contacts, Ensemble, Result, Source
from lj3dkit.result import TRACE

HOSTILE = ("</script><script>window.attacked=1</script>", "=cmd|'x';\"y\"z", "a;os.mkdir('attacked');#$\\q$%s")


def made_up(names=("chr1", "chr2"), beads=60, models=2, resolution=100_000, contacts=400, path="cell.pairs"):
    """`beads` to a chain; the last bin of each is short."""
    random = np.random.default_rng(1)
    chromosomes = tuple(Chromosome(name, beads * resolution - resolution // 3) for name in names)
    bins = Bins.regular(chromosomes, resolution)
    xyz = random.normal(size=(len(names), beads, 3)).cumsum(axis=1).reshape(-1, 3) + 50
    first = random.integers(len(bins), size=contacts)
    near = KDTree(xyz).query(xyz[first], list(range(1, min(12, len(bins)) + 1)))[1]
    second = near[np.arange(contacts), random.integers(near.shape[1], size=contacts)]
    first, second = np.unique(np.sort([first, second], axis=0), axis=1)
    chain, centre = bins.chain.astype(np.int16), bins.centre.astype(np.int64)
    source = Source(path, "pairs", contacts, {"duplicate": 3}, ("a note",))
    ends = chain[first], centre[first], chain[second], centre[second]
    found = Contacts(chromosomes, *ends, np.ones(len(first)), source=source)
    xyz = xyz + random.normal(0, 0.2, (models, *xyz.shape))
    values = {"support": found.binned(bins).per_bead(len(bins))}
    values |= {"uncertainty": xyz.std(axis=0).sum(axis=1)} if models > 1 else {}
    ensemble = Ensemble(bins, xyz, np.arange(models) - 5.0, "test units", values)
    figures = {"verdict": "well determined", "replicate_rmsd": 0.05, "contacts_satisfied": 0.9, "unsupported_beads": 2}
    trace = np.array([(resolution, 3 / step, 90 / step, 0.5) for step in range(1, 9)], TRACE)
    summary = {"input": path, "method": "made-up", "notes": [f"Read {path}."], **figures}
    return Result(ensemble, models - 1, found, trace, summary, {"seed": 1, "energy": {"n": 2}})
