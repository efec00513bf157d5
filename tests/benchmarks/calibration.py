"""Fits the verdict's constants to random cells of known structure, none of which is in the suite `verdict`.

python tests/benchmarks/calibration.py FOLDER [CASES]

Run it when the default method changes. FOLDER keeps the folds, so delete it then.
"""

import pickle
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from measure import PUBLIC
from scipy.optimize import least_squares, minimize
from verdict import true_errors

import lj3dkit
from lj3dkit.folding.assess import assess
from lj3dkit.folding.build import build
from lj3dkit.folding.clean import clean
from lj3dkit.folding.findings import Symptoms, diagnose
from lj3dkit.folding.layout import lay_out
from lj3dkit.folding.prediction import is_distant, predict, unknown_share, usual_terms
from lj3dkit.folding.read import read
from lj3dkit.folding.select import select
from lj3dkit.folding.uncertainty import Agreement
from lj3dkit.folding.verdict import UNTESTED
from lj3dkit.registry import Registry
from lj3dkit.settings import make_settings
from lj3dkit.simulation.sampling import add_false_contacts

REAL = {"haploid": "es1/train90", "phased": "gm11/train90-phased10", "unphased": "gm11/train90-unphased"}
HAPLOID, DIPLOID = "data/stevens2017/Cell_1.model_5.nucle3d.gz", "bench/gm11/published.3dg.gz"
read_structure, read_contacts = cache(lj3dkit.read_structure), cache(lj3dkit.read_contacts)


def draw_case(number):
    """What kind of cell it is, its truth, its contacts and the options of its fold."""
    rng, kind = np.random.default_rng([number, 1]), ("haploid", "unphased", "phased", "haploid", "unphased")[number % 5]

    def any_of(*choices):
        return choices[rng.integers(len(choices))]

    def between(low, high):
        return float(np.exp(rng.uniform(np.log(low), np.log(high))))

    copies, false = 1 if kind == "haploid" else 2, any_of(0, 0, 0, 0, 0, 0.03, 0.1, 0.2, 0.35, 0.5)
    source = rng.choice(["simulated", "drawn", "real"], p=[0.55, 0.15, 0.3] if copies == 1 else [0.74, 0.08, 0.18])
    faults = {"false_rate": false, "duplicates": any_of(0, 0, 0, 1), "uneven": any_of(0, 0, 0.4, 0.8)}
    faults |= {"phased": any_of(0.03, 0.1, 0.1, 0.4, 1) if kind == "phased" else 0}
    faults |= {"doublet": any_of(0.5, 0.5, 0.3, 0.2) if rng.random() < 0.1 and source != "real" else 0}
    if source == "simulated":
        count, length = any_of(1, 2, 3, 4, 6, 6, 8, 8, 12), any_of(50, 80, 120)
        depth = int(np.clip(0.75 * count * length * copies * between(3 * copies**2, 150), 1000, 120_000))
        cell = {"length": f"{length}Mb", "resolution": any_of("100kb", "200kb"), "within": any_of(None, None, 1.5, 3)}
        cell |= {"ploidy": copies, "sex": any_of("female", "female", "male") if copies == 2 else "female"}
        truth, contacts = lj3dkit.simulate(count, depth=depth, seed=10_000 + number, **cell, **faults)
    elif source == "drawn":
        truth = read_structure(PUBLIC / (HAPLOID if copies == 1 else DIPLOID))
        within, depth = any_of(2, 3) * lj3dkit.bond_length(truth), int(copies**2 * between(3000, 250_000 / copies))
        contacts = lj3dkit.draw_contacts(truth, depth, within=within, seed=10_000 + number, **faults)
    else:
        truth = read_structure(PUBLIC / "bench" / REAL[kind].split("/")[0] / "published.3dg.gz")
        chosen = any_of(None, None, None, None, tuple(f"chr{n}" for n in rng.choice(range(1, 20), any_of(4, 8), False)))
        contacts = read_contacts(PUBLIC / f"bench/{REAL[kind]}.pairs.gz", **{"chrom": chosen} if chosen else {})
        contacts = contacts.split(between(0.2 if chosen or kind == "unphased" else 0.03, 1), rng)[0]
        contacts = add_false_contacts(contacts, false / (1 - false), number)
    options = {"resolution": rng.choice(["1Mb", None, "4Mb"], p=[0.12, 0.8, 0.08])}
    return {"kind": kind, "source": str(source), **faults}, truth, contacts, options


def folded(contacts, **options):
    reading = read(contacts, make_settings(**options), Registry())
    cleaned = clean(reading.contacts, reading.recipe)
    layout = lay_out(cleaned.contacts, reading.recipe, reading.is_cell)
    built = build(layout, reading.recipe, 1, False)
    selected = select(built.models, reading.recipe, 1)
    assessed = assess(layout, built, selected, cleaned.found, not reading.is_cell)
    kept = {"copies": layout.copies, "folded": layout.contacts, "halves": built.halves, "cleaning": cleaned.found}
    return SimpleNamespace(**vars(assessed), **kept, selected=selected)


def stored_case(folder, number):
    if not (path := Path(folder, f"{number}.pickle")).exists():
        about, truth, contacts, options = draw_case(number)
        case = folded(contacts, seed=number, **options)
        model = replace(case.ensemble[case.selected], arbitrary_copies=case.copies.arbitrary)
        case.true, case.beads, case.errors = true_errors(model, truth)
        path.write_bytes(pickle.dumps(SimpleNamespace(**vars(case), **about)))
    return pickle.loads(path.read_bytes())


def terms_of(case):
    """None for a case that a finding leaves no expected error for."""
    if not case.halves:
        return None
    own = predict([(case.ensemble[case.selected], case.folded, None)])
    symptoms = Symptoms(
        case.copies, case.contacts, case.cleaning, len(case.ensemble.bins), own, lj3dkit.Verdict.UNKNOWN
    )
    if any(best == lj3dkit.Verdict.POORLY for _, best in diagnose(symptoms)):
        return None
    held_out = predict([(half.structure, half.unseen, half.seen) for half in case.halves])
    bins, halves = case.ensemble.bins, [half.structure for half in case.halves]
    agreement = Agreement.of(
        case.ensemble, case.selected, halves, case.ensemble.values["support"], case.copies.arbitrary
    )
    distant = case.contacts[is_distant(case.contacts)].binned(bins).per_bead(len(bins))
    return SimpleNamespace(
        true=case.true,
        squares=case.errors**2 / np.mean(case.errors**2),
        model=agreement.model_terms(held_out.error if held_out else UNTESTED, unknown_share(case.folded)),
        beads=np.array(agreement.bead_terms(case.ensemble.values["support"], distant))[:, case.beads],
        usual=usual_terms(case.folded, halves[0].bins),
        # The authors of the real diploid cell dropped the contacts that their own model did not fit.
        held_out=None if case.doublet or (case.source == "real" and case.kind != "haploid") else held_out,
        weight=3 if case.source == "real" else 1,  # real cells are what the figures are for
    )


def fit_model(cases):
    terms, true = np.array([case.model for case in cases]), np.array([case.true for case in cases])

    def misses(factors):
        """A verdict that is too good costs most. Past 0.6 nothing else matters."""
        stated, weight = np.sqrt(terms @ factors), np.sqrt([case.weight for case in cases])
        least = np.select([true > 0.6, true > 0.25], [0.5, 0.2], 0)  # a margin over each verdict's limit
        return np.append((weight * np.log(stated / true))[true < 0.6], 10 * np.maximum(least / stated - 1, 0))

    lowest = np.eye(terms.shape[1])[1] / 4  # of two replicates, one errs by at least half of their difference
    factors = least_squares(misses, np.ones(terms.shape[1]), bounds=(lowest, np.inf), loss="soft_l1", f_scale=0.2).x
    stated = np.sqrt(terms @ factors)
    print("OF_THE_MODEL", factors.round(3))
    print("CELL_LIMITS must lie under", *(f"{stated[true > limit].min():.3f}" for limit in (0.25, 0.6)))
    print("within 1.5 times:", np.mean(abs(np.log(stated / true))[stated < 0.35] < np.log(1.5)).round(2), len(cases))
    print(f"and the first over {np.quantile(stated[true < 0.15], 0.8):.3f}")


def fit_beads(cases):
    terms, squares = np.array([case.beads for case in cases]), np.array([case.squares for case in cases])

    def surprise(logs):
        variance = np.exp(np.append(0, logs)) @ terms
        variance /= variance.mean(axis=1, keepdims=True)
        return np.mean(squares / variance + np.log(variance))

    print("OF_A_BEAD", np.exp(np.append(0, minimize(surprise, np.zeros(terms.shape[1] - 1)).x)).round(2))


def thinned(numbers):
    """The usual terms and the error of thinned copies, for each haploid cell that is not real."""
    for about, _, contacts, _ in map(draw_case, numbers):
        if about["kind"] == "haploid" and about["source"] != "real" and not about["doublet"]:
            parts = [contacts.split(0.6**step, np.random.default_rng(step))[0] for step in range(9)]
            cases = [folded(part, ploidy=1, models=2, resolution="500kb") for part in parts if len(part) >= 500]
            yield [(usual_terms(c.folded, c.halves[0].structure.bins), c.summary["prediction_error"]) for c in cases]


def fit_usual(cases, series):
    """Cells of one depth differ in much else, so its two factors come from thinning each of several."""

    def fitted(terms, errors, known=0):
        """Where the misfit averages 1. A fit of its log would expect too little of sparse cells, which vary most."""

        def surprise(factors):
            return np.mean(errors / np.exp(terms @ factors + known) + terms @ factors)

        return minimize(surprise, np.zeros(terms.shape[1])).x

    rows = [(*terms[:2], *np.eye(len(series))[cell], e) for cell, own in enumerate(series) for terms, e in own if e]
    depth = fitted(np.array(rows)[:, :-1], np.array(rows)[:, -1])[:2]
    terms, errors = np.array([case.usual for case in cases]), np.array([case.held_out.error for case in cases])
    print("USUAL", np.append(depth, fitted(terms[:, 2:], errors, terms[:, :2] @ depth)).round(2))


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(exist_ok=True)
    numbers = range(int(sys.argv[2]) if len(sys.argv) > 2 else 250)
    cases = [terms for number in numbers if (terms := terms_of(stored_case(sys.argv[1], number)))]
    fit_model(cases)
    fit_beads([case for case in cases if case.true < 0.4])
    sound = [case for case in cases if case.true < 0.5 and case.held_out and case.held_out.contacts >= 50]
    fit_usual(sound, [*thinned(numbers[:50])])
