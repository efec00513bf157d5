"""How often the 90% intervals of thermal samples hold a reference's distances, and how long their bonds are."""

import time

import numpy as np
from measure import PUBLIC

import lj3dkit
from lj3dkit.analysis.fit import bond_length

for contacts, reference in (("sim/contacts", "sim/truth"), ("es1/train90", "es1/published")):
    result = lj3dkit.fold(PUBLIC / f"bench/{contacts}.pairs.gz", resolution="200kb", ploidy=1)
    known, bins = lj3dkit.read_structure(PUBLIC / f"bench/{reference}.3dg.gz"), result.ensemble.bins
    chains = np.array([known.bins.names.index(name) for name in bins.names])[bins.chain]
    truth = lj3dkit.superpose(known.locate(chains, bins.centre.astype(int)), result.structure.xyz)
    began = time.process_time()
    thermal = lj3dkit.sample(result, 40).ensemble
    seconds, rng, covered = time.process_time() - began, np.random.default_rng(0), []
    first = rng.choice(np.flatnonzero(result.ensemble.values["support"][:-100] > 0), 3000)
    for second in (first + 1, first + 10, first + 100, rng.permutation(first)):
        low, high = np.quantile(np.linalg.norm(thermal.xyz[:, first] - thermal.xyz[:, second], axis=2), [0.05, 0.95], 0)
        true = np.linalg.norm(truth[first] - truth[second], axis=1)
        covered.append(f"{np.mean((low < true) & (true < high)):.0%}")
    bonds = [bond_length(each) / bond_length(lj3dkit.Structure(bins, truth)) for each in (thermal[0], result.structure)]
    print(f"{contacts}: covered {', '.join(covered)}; bonds {bonds[0]:.2f} and {bonds[1]:.2f}; {seconds:.1f} s")
