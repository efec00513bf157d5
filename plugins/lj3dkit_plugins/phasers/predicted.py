from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import lj3dkit
from lj3dkit import parameter

from ._trials import Errors, Trials
from .phases import GivenPhases, ends_by_phase, named_by_copy, phases_note

IN_DOUBT = (
    "so one was folded. If the cell is diploid, each chain is an average of two homologues and not the shape of "
    "either; if it is haploid, say so with --ploidy 1"
)


@dataclass(frozen=True)
class PredictedCopies(GivenPhases):
    """Like `phases`, but where phases are lacking it finds the number of copies by predicting held-out contacts.

    The cell is folded coarsely with one copy and with two, without a quarter of its credible trans contacts. If those
    leave it open, cis contacts can still show one copy. In a diploid cell, a chromosome of low coverage has one copy if
    one chain predicts its cis contacts better than others'.
    """

    gain: float = parameter(0.13, "Two copies must cut the error by this share...", least=0, most=1)
    least_gain: float = parameter(0.025, "...by this much...", least=0, most=1)
    sure: float = parameter(2.5, "...and by this many standard errors.", least=0)
    no_gain: float = parameter(0.1, "One copy is certain if two cut it by less than this share...", least=0, most=1)
    usual_gain: float = parameter(0.3, "...and this share, the usual one, is ruled out.", least=0, most=1)
    worst: float = parameter(0.25, "But an error above this explains nothing.", least=0, most=1)
    clear: float = parameter(0.0, "More parts are tried unless two cut it by less than this share.", least=0, most=1)
    cis_worst: float = parameter(0.19, "Cis contacts show one copy if its error is below this...", least=0, most=1)
    cis_gain: float = parameter(0.14, "...and this share is ruled out as the gain of two...", least=0, most=1)
    cis_tested: int = parameter(300, "...on at least this many of them.", least=2)
    low: float = parameter(
        0.65, "A chromosome below this share of the usual coverage may have one copy.", least=0, most=1
    )
    alike: float = parameter(0.92, "It keeps two if one chain has this share of the error on others.", least=0)
    credible: float = parameter(0.95, "Only contacts of at least this weight are held out.", least=0, most=1)
    tested: int = parameter(25, "The fewest held-out contacts that make a test.", least=2)
    blobs: int = parameter(160, "Pieces of chain in one copy of the genome.", least=2, most=5000)
    chromosome_blobs: int = parameter(75, "The same for a chromosome by itself.", least=2, most=5000)
    steps: int = parameter(400, "Steps of each fold.", least=1, most=10**6)
    telling: int = parameter(20, "Phased ends that tell a chromosome's copies, and which is which.", least=1)

    def phase(self, task: lj3dkit.PhasingTask) -> lj3dkit.Copies:
        contacts, (_, zero, one) = task.contacts, ends_by_phase(task.contacts)
        phased = zero + one
        unphased = replace(contacts, phase1=None, phase2=None)
        trials = Trials(unphased, self.credible, self.tested, self.steps, np.random.default_rng(task.seed))
        has_phases = np.median(phased) >= self.telling or phased.sum() > self.scarce * len(contacts)
        if named_by_copy(contacts):
            return self._as_given(task, 2, "phases")
        if task.ploidy == 1:
            return self._as_given(
                task, 1, "user", blend=bool(has_phases and not self.single_by_phases(contacts)[0].all())
            )
        if task.single_copy is not None:
            return self._as_given(task, 2, "user")
        if has_phases:
            return self._by_phases(task, trials)
        if task.ploidy == 2:
            return self._with_two(task, trials, "user", "Two copies are folded, as asked.")
        if not task.is_cell:
            return self._as_given(replace(task, ploidy=1), 1, "default")
        if np.minimum(zero, one).sum() >= max(self.fewest, 2 * self.minority * phased.sum()):
            return self._with_two(task, trials, "phases", "The cell has two copies: its few phases name both.")
        return self._by_contacts(task, trials)

    def _by_contacts(self, task: lj3dkit.PhasingTask, trials: Trials) -> lj3dkit.Copies:
        errors = None
        for errors in trials.one_against_two(self.blobs):
            is_clear = errors.two > (1 - self.clear) * errors.one and self._shows_one(errors)
            if is_clear or self._shows_two(errors, 1.5):
                break  # a close call, which one stuck fold may have caused, gets more parts
        if errors and self._shows_two(errors):
            note = f"The cell has two copies: {_evidence(errors, 'trans')}."
            return self._with_two(task, trials, "contacts", note, **_found(errors))
        if errors and self._shows_one(errors):
            return self._with_one(task, "contacts", f"The cell has one copy: {_evidence(errors, 'trans')}.", errors)
        cis = trials.one_against_two_in_cis(2 * self.chromosome_blobs, self.cis_tested)
        if cis and cis.one < self.cis_worst and cis.one - cis.two + 2 * cis.spread < self.cis_gain * cis.one:
            return self._with_one(task, "contacts", f"The cell has one copy: {_evidence(cis, 'cis')}.", cis)
        if errors is None:
            why = "There are too few credible trans contacts to tell one copy from two"
        else:
            why = f"The contacts do not tell one copy from two ({_evidence(errors, 'trans')})"
        return self._with_one(task, "default", f"{why}, {IN_DOUBT}.", errors)

    def _with_one(self, task: lj3dkit.PhasingTask, decided_by: str, note: str, errors: Errors | None) -> lj3dkit.Copies:
        found = _found(errors) if errors else {}
        copies = self._as_given(replace(task, ploidy=1), 1, decided_by, blend=decided_by == "default", **found)
        return replace(copies, notes=(note,))

    def _with_two(
        self, task: lj3dkit.PhasingTask, trials: Trials, decided_by: str, note: str, **found: float
    ) -> lj3dkit.Copies:
        single, notes = self._single_by_contacts(trials, np.ones(len(task.contacts.names), bool))
        copies = self._as_given(replace(task, ploidy=2, single_copy=single), 2, decided_by, **found)
        return replace(copies, notes=(note, *notes))

    def _by_phases(self, task: lj3dkit.PhasingTask, trials: Trials) -> lj3dkit.Copies:
        """A chromosome without heterozygous sites has no phases either, and may still have two copies."""
        names, (lone, silent) = task.contacts.names, self.single_by_phases(task.contacts)
        if lone.all() or not silent.any():
            return self._as_given(task, 1 if lone.all() else 2, "phases")
        single, notes = self._single_by_contacts(trials, silent)
        single += tuple(names[index] for index in np.flatnonzero(lone & ~silent))
        copies = self._as_given(replace(task, single_copy=single), 2, "phases")
        return replace(copies, notes=(phases_note(copies, "as their phases or contacts show"), *notes))

    def _single_by_contacts(self, trials: Trials, doubtful: np.ndarray) -> tuple[tuple[str, ...], list[str]]:
        """Which of the `doubtful` chromosomes have one copy, and a note on each that was tested."""
        coverage, longest, notes = trials.coverage(), trials.longest, []
        single: list[str] = []
        low = np.flatnonzero(doubtful & (coverage < self.low))
        for index in low[np.argsort(-trials.lengths[low])].tolist():
            name, evidence = trials.contacts.names[index], f"it has {coverage[index]:.0%} of the usual coverage"
            usual = np.flatnonzero(coverage >= self.low)
            is_tested = index in longest and not single  # beside a lone X, a Y needs no more evidence
            errors = trials.against_others(index, usual, self.chromosome_blobs) if is_tested else None
            if has_one := errors is None or not self._is_like_two(errors):
                single.append(name)
            if errors is not None:
                evidence += f", {'and' if has_one else 'but'} one chain has an error of {errors.one:.2f} on its "
                evidence += f"held-out contacts, against {errors.two:.2f} on those of others"
            if index in longest:
                notes.append(
                    f"{name} has {'one copy' if has_one else 'two copies'}: {evidence}; --single-copy overrides this."
                )
        return tuple(single), notes

    def _shows_two(self, errors: Errors, margin: float = 1) -> bool:
        needed = max(self.gain * errors.one, self.least_gain, self.sure * errors.spread)
        return errors.one - errors.two > margin * needed

    def _shows_one(self, errors: Errors) -> bool:
        gained = errors.one - errors.two
        is_slight = gained < max(self.no_gain * errors.one, self.least_gain / 4)
        return errors.one < self.worst and is_slight and gained + 2 * errors.spread < self.usual_gain * errors.one

    def _is_like_two(self, errors: Errors) -> bool:
        """Whether the error is near the others', and what a single copy usually gains is ruled out."""
        gained = errors.two - errors.one
        return errors.one > self.alike * errors.two and gained + 2 * errors.spread < self.usual_gain * errors.two

    def _as_given(self, task: lj3dkit.PhasingTask, ploidy: int, decided_by: str, **found: Any) -> lj3dkit.Copies:
        copies, contacts = super().phase(task), task.contacts
        few = min(self.telling, self.scarce * 2 * len(contacts) / len(contacts.names))
        unlabelled = (ends_by_phase(contacts)[1:].sum(axis=0) < few) & (copies.only is not None and copies.only < 0)
        return replace(
            copies,
            arbitrary=tuple(contacts.names[index] for index in np.flatnonzero(unlabelled)),
            notes=() if contacts.phase1 is None else copies.notes,
            found={"ploidy": ploidy, "decided_by": decided_by, "blend": False} | found,
        )


def _evidence(errors: Errors, kind: str) -> str:
    one, two, _, tested = errors
    return f"on {tested:,} held-out {kind} contacts, the error is {one:.3f} with one copy and {two:.3f} with two"


def _found(errors: Errors) -> dict[str, float]:
    return {"one_copy_error": errors.one, "two_copy_error": errors.two}


@lj3dkit.hookimpl
def register_phasers(register: lj3dkit.Register) -> None:
    register("predicted", PredictedCopies)
