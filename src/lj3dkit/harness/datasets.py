"""Loading a dataset and dividing it into what a method sees and what it is scored on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from inspect import signature
from typing import Any

import numpy as np

import lj3dkit
from lj3dkit import Contacts, InputError, Measured, Structure
from lj3dkit.harness.jobs import Job
from lj3dkit.harness.suite import Dataset
from lj3dkit.io.contacts import companions
from lj3dkit.jobs import Fingerprint
from lj3dkit.simulation.sampling import add_false_contacts

HOLDOUT = 0.1
_SEEDS_PER_SPLIT = 2**32  # far apart, so that datasets with neighbouring seeds share no split
COMPLETE = 0.9  # the share of its probes that a trace needs to be folded


@dataclass(frozen=True, eq=False)
class Data:
    train: Contacts
    test: Contacts | None
    reference: Structure | None
    measured: Measured | None
    written: dict[str, bytes] = field(default_factory=dict)  # `train` as a file, by layout


_latest: dict[str, Data] = {}


def data_of(job: Job) -> Data:
    """Jobs come in the order of their data, which takes about as long to read as to fold; so the latest is kept."""
    dataset = job.dataset
    beside = companions(dataset.contacts or ".")
    key = Fingerprint.of([dataset, beside, job.readers, job.sample]).digest
    if (data := _latest.get(key)) is None:
        _latest.clear()
        data = _latest[key] = prepare(dataset, job.seed, job.readers, job.split)
    return data


def for_validation(data: Data, job: Job) -> Data:
    """All that a search may see: the training contacts, divided in two."""
    validation, train = _split(data.train, job.method.validation, [job.dataset.seed, job.split, job.seed])
    if not (len(train) and len(validation)):
        raise InputError("there are too few training contacts to set the share `validation` aside")
    return Data(train, validation, None, None)


def prepare(dataset: Dataset, method_seed: int, plugins: Sequence[str] = (), split: int = 1) -> Data:
    """Test contacts are set aside first, so they are the same, and true, whatever is removed or added afterwards."""
    reference = _reference(dataset.reference, Fingerprint.of(dataset.reference).digest) if dataset.reference else None
    measured = lj3dkit.read_fish(dataset.fish, dataset.loci) if dataset.fish else None
    if dataset.traces:
        files, number = (dataset.traces, dataset.loci), None
        traces = _traces(*files, Fingerprint.of(files).digest)
        if dataset.is_single_traces:
            complete = np.flatnonzero(traces.found.mean(axis=1) >= COMPLETE) + 1
            if not 1 <= method_seed <= len(complete):
                raise InputError(f"seeds choose among the {len(complete):,} nearly complete traces, counting from 1")
            number = int(complete[method_seed - 1])
            reference = traces.structure(number)
        measured = traces.distances(number)

    if dataset.simulate is None:
        train = lj3dkit.read_contacts(dataset.contacts, resolution=dataset.resolution, plugins=plugins, **dataset.read)
    else:
        asked: dict[str, Any] = {"depth": 10_000, "phased": 0.1} | dataset.simulate
        if reference is None:
            reference, train = lj3dkit.simulate(**asked, seed=dataset.seed)
        elif extra := sorted(asked.keys() - signature(lj3dkit.draw_contacts).parameters.keys()):
            raise InputError(f"`simulate` draws from the reference or traces here, so it takes no {', '.join(extra)}")
        else:
            train = lj3dkit.draw_contacts(reference, **asked, seed=dataset.seed)

    test, seed = None, dataset.seed + (split - 1) * _SEEDS_PER_SPLIT
    if dataset.test:
        test = lj3dkit.read_contacts(dataset.test, plugins=plugins, **dataset.read)
    elif share := HOLDOUT if dataset.holdout is None else dataset.holdout:
        test, train = _split(train, share, seed)
    if isinstance(dataset.keep, float) and dataset.keep < 1:
        train = _split(train, dataset.keep, seed + 1)[0]
    if not len(train):
        raise InputError("no training contacts are left; raise `keep` or lower `holdout`")
    if isinstance(dataset.false, float) and dataset.false:
        train = add_false_contacts(train, dataset.false, seed + 2)
    return Data(train, test, reference, measured)


def _split(contacts: Contacts, share: float, seed: int | list[int]) -> tuple[Contacts, Contacts]:
    if (contacts.count % 1).any():  # a share of a weighted pixel is no independent test
        raise InputError(f"{contacts.source.path} has fractional counts, so it cannot be split; use raw counts")
    return contacts.split(share, np.random.default_rng(seed))


@lru_cache(maxsize=1)
def _reference(path: str, content: str) -> Structure:
    return lj3dkit.read_structure(path)


@lru_cache(maxsize=1)
def _traces(path: str, loci: str | None, content: str) -> Any:
    """Reading a thousand traces takes longer than folding one. A cluster's worker may outlive an edit to the files."""
    return lj3dkit.read_traces(path, loci)
