"""How often the number of copies is right, and what two copies gain on real unphased cells."""

import sys
from dataclasses import replace

import numpy as np
from measure import PUBLIC

import lj3dkit
from lj3dkit_plugins.filters.credibility import Credibility

BRIEF = {"resolution": "8Mb", "models": 1, "start": "chains", "threads": 1}  # only the choice matters
GENOMES = [{}, {"chromosomes": 6, "length": "100Mb"}, {"chromosomes": 12, "length": "150Mb", "resolution": "250kb"}]
GENOMES += [{"assembly": name, "resolution": "400kb"} for name in ("mm10", "hg38")]
KINDS = {"haploid": {}, "female": {"ploidy": 2}, "male": {"ploidy": 2, "sex": "male"}}
CELLS = ("es1/train90", "es1/train25", "es1/train10", "es1/train25-false30", "es1/train25-false100")
CELLS += ("gm11/train90-unphased", "gm11/train25-unphased-false10", "hires/train-unphased")


def simulated():
    right, depths = [], iter(np.random.default_rng(0).permutation(np.geomspace(20_000, 200_000, 60).astype(int)))
    for seed, genome in enumerate(GENOMES * 4, 100):
        for kind, options in KINDS.items():
            depth = int(next(depths))
            truth, contacts = lj3dkit.simulate(**genome, **options, depth=depth, phased=0, false_rate=0.05, seed=seed)
            right.append(lj3dkit.fold(contacts, **BRIEF).ensemble.bins.names == truth.bins.names)
            if not right[-1]:
                print(f"wrong: {kind}, {genome}, {depth:,} contacts", flush=True)
    print(f"simulated: every chain is right in {sum(right)} of {len(right)} cells")


def known():
    for cell in CELLS:
        contacts = lj3dkit.read_contacts(PUBLIC / f"bench/{cell}.pairs.gz")
        summaries = [lj3dkit.fold(contacts, seed=seed, **BRIEF).summary for seed in range(1, 6)]
        print(
            cell,
            [(each["copies"]["ploidy"], *each.get("single_copy", ())) for each in summaries],
            summaries[0]["copies"],
        )


def nagano():
    """A fifth of the credible trans contacts is held out of whole folds at 1 Mb."""
    errors = []
    for path in sorted(PUBLIC.glob("data/nagano2017/*.txt.gz")):
        contacts = lj3dkit.read_contacts(path)
        contacts = replace(contacts, count=np.ones(len(contacts)))
        credible = (Credibility().clean(contacts).contacts.weight > 0.9) & (contacts.chrom1 != contacts.chrom2)
        test = credible & (np.random.default_rng(0).random(len(contacts)) < 0.2)
        folds = [lj3dkit.fold(contacts[~test], resolution="1Mb", models=1, threads=1, ploidy=n) for n in (1, None)]
        errors.append([lj3dkit.held_out_error(lj3dkit.Links.of(f.structure, contacts[test]))["trans"] for f in folds])
        summary = folds[1].summary
        print(path.name, summary["copies"]["ploidy"], summary.get("single_copy"), np.round(errors[-1], 3), flush=True)
    one, chosen = np.median(errors, axis=0)
    print(f"median error {one:.3f} with one copy and {chosen:.3f} as chosen: {1 - chosen / one:.0%} less")


for part in sys.argv[1:] or ("known", "simulated", "nagano"):
    globals()[part]()
