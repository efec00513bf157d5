"""How well the verdict, the expected errors and the findings hold.

lj3dkit bench verdict -o FOLDER && python tests/benchmarks/verdict.py FOLDER
"""

import sys
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from measure import PUBLIC
from scipy.spatial import KDTree

import lj3dkit
from lj3dkit.analysis.statistics import pearson
from lj3dkit.harness.datasets import prepare
from lj3dkit.harness.jobs import make_jobs
from lj3dkit.harness.suite import find_suite, read_suite

WELL, PARTLY, POORLY = (f"{word} determined" for word in ("well", "partly", "poorly"))
BEADS = 2000  # of each case, so that all count alike


def true_errors(structure, truth):
    """The true RMSD; and at a sample of loci, the bead of the model and its error in the model's unit."""
    matched, bins = lj3dkit.match_loci(structure, truth), structure.bins
    errors = np.linalg.norm(lj3dkit.superpose(matched.reference, matched.xyz) - matched.xyz, axis=1)
    rows, loci = np.random.default_rng(0).integers(0, len(errors), BEADS), np.linspace(bins.start, bins.end, 10)[1:-1]
    along_chains = structure.locate(np.repeat(bins.chain, len(loci)), loci.T.ravel().astype(np.int64))
    beads = KDTree(along_chains).query(matched.xyz[rows])[1] // len(loci)
    return lj3dkit.rmsd(matched.xyz, matched.reference), beads, errors[rows]


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def tenths(stated, true):
    """The root mean square of both in each tenth of `stated`."""
    return np.array([[rms(stated[rows]), rms(true[rows])] for rows in np.array_split(np.argsort(stated), 10)]).T


def read_cases(folder):
    path, truths = find_suite("verdict"), {}
    for job in make_jobs(read_suite(path), path, Path(folder).absolute()):
        result, dataset, drawn = lj3dkit.load_result(job.folder / "output"), job.dataset, job.dataset.simulate or {}
        if job.dataset_name not in truths:
            truths[job.dataset_name] = prepare(dataset, job.seed).reference
        true, beads, errors = true_errors(result.structure, truths[job.dataset_name])
        size = rms(np.linalg.norm(result.structure.xyz - result.structure.xyz.mean(axis=0), axis=1))
        yield SimpleNamespace(
            **result.summary,
            name=job.dataset_name,
            true=true,
            named={finding["name"] for finding in result.summary["findings"]},
            is_doublet=bool(drawn.get("doublet")),
            false=1 - (1 - drawn.get("false_rate", 0)) / (1 + dataset.false),
            stated=result.structure.values["uncertainty"][beads] / size,
            errors=errors / size,
        )


def share(cases, holds):
    return f"{sum(map(holds, cases))} of {len(cases)} ({np.mean([*map(holds, cases)]):.1%})"


def verdicts(cases):
    depths = [case.rows_read for case in cases]
    print(f"{len(cases)} cases of {min(depths):,} to {max(depths):,} contacts")
    for verdict in (WELL, PARTLY, POORLY):
        true = [case.true for case in cases if case.verdict == verdict]
        print(f"{verdict}: {len(true)}, true RMSD {min(true):.3f} to {max(true):.3f}, median {np.median(true):.3f}")
    print("under 0.15 and called well:", share([c for c in cases if c.true < 0.15], lambda c: c.verdict == WELL))


def calibration(cases):
    print(
        "stated within 1.5 times:", share(cases, lambda case: 1 / 1.5 <= (case.expected_error or 0) / case.true <= 1.5)
    )
    pooled = tenths(*(np.concatenate([getattr(case, key) for case in cases]) for key in ("stated", "errors")))
    own = np.array([tenths(case.stated, case.errors) for case in cases])
    for label, (stated, true) in (("all beads", pooled), ("each model's own", np.sqrt((own**2).mean(axis=0)))):
        print(
            f"tenths of {label}: true over stated {(true / stated).round(2)}, top over bottom {true[-1] / true[0]:.2f}"
        )
    print(
        "models with every tenth within 25%:", share(own, lambda each: bool((abs(each[1] / each[0] - 1) <= 0.25).all()))
    )
    print("models with top over bottom of 1.5:", share(own, lambda each: bool(each[1, -1] >= 1.5 * each[1, 0])))


def findings(cases):
    doublets, single = [c for c in cases if c.is_doublet], [c for c in cases if not c.is_doublet]
    print("doublets flagged or poorly determined:", share(doublets, lambda case: case.verdict == POORLY))
    print("doublets named two nuclei:", share(doublets, lambda case: "two nuclei" in case.named))
    print("other cells named two nuclei:", share(single, lambda case: "two nuclei" in case.named))
    sound = [case for case in single if case.false <= 0.1 and case.true <= 0.3]
    print("sound cells (up to 10% false, true RMSD up to 0.3) with a finding:", share(sound, lambda c: bool(c.named)))
    print("   ", dict(Counter(name for case in sound for name in case.named)))


def against_depth():
    """On many thinned copies, since a dozen correlate by 0.3 from noise alone. The misfit ignores their beads."""
    for name, least in (("es1/train90", 0.03), ("sim/contacts", 0.1), ("gm11/train90", 0.03)):
        contacts, rng = lj3dkit.read_contacts(PUBLIC / f"bench/{name}.pairs.gz"), np.random.default_rng(2500)
        parts = (contacts.split(keep, rng)[0] for keep in np.geomspace(1, least, 30))
        known = {} if "gm11" in name else {"ploidy": 1}
        found = [lj3dkit.fold(part, resolution="500kb", models=2, threads=1, **known).summary for part in parts]
        for key in ("misfit", "contacts_satisfied"):
            depth, figure = np.array([(each["contacts"], each[key]) for each in found if each[key]]).T
            r = f"Pearson {pearson(depth, figure):.2f}, Spearman {lj3dkit.spearman(depth, figure):.2f}"
            print(f"{name}, {len(depth)} depths: {key} {figure.min():.2f} to {figure.max():.2f}, {r}", flush=True)


if __name__ == "__main__":
    cases = list(read_cases(sys.argv[1]))
    verdicts(cases)
    calibration([case for case in cases if case.verdict != POORLY])
    findings(cases)
    against_depth()
