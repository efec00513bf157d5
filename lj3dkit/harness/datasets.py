"""Loading a dataset and dividing it into what a method sees and what it is scored on."""

import os
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import msgspec
import numpy as np

from lj3dkit.analysis.imaging import Measured
from lj3dkit.contacts import Contacts
from lj3dkit.errors import InputError
from lj3dkit.harness.suite import Dataset
from lj3dkit.io.contacts import read_contacts
from lj3dkit.io.imaging import Traces, read_fish, read_traces
from lj3dkit.io.structures import read_structure
from lj3dkit.simulation import draw_contacts, simulate
from lj3dkit.simulation.sampling import add_false_contacts, split_contacts
from lj3dkit.structure import Structure

HOLDOUT = 0.1
COMPLETE = 0.9  # the share of its probes that a trace needs to be folded
_DRAWING = ("depth", "false_rate", "phased", "within")


@dataclass(frozen=True, eq=False)
class Data:
    train: Contacts
    test: Contacts | None
    reference: Structure | None
    measured: Measured | None


def prepare(dataset: Dataset, method_seed: int) -> Data:
    """Test contacts are set aside first, so they are the same, and true, whatever is removed or added afterwards."""
    reference = read_structure(dataset.reference) if dataset.reference else None
    measured = read_fish(dataset.fish, dataset.loci) if dataset.fish else None
    if dataset.traces and dataset.loci:
        changed = tuple(os.stat(path).st_mtime_ns for path in (dataset.traces, dataset.loci) if os.path.exists(path))
        traces, number = _traces(dataset.traces, dataset.loci, changed), None
        if dataset.is_single_traces:
            complete = np.flatnonzero(traces.found.mean(axis=1) >= COMPLETE) + 1
            if not 1 <= method_seed <= len(complete):
                raise InputError(f"seeds choose among the {len(complete):,} nearly complete traces, counting from 1")
            number = int(complete[method_seed - 1])
            reference = traces.structure(number)
        measured = traces.distances(number)

    if dataset.simulate is None:
        train = read_contacts(dataset.contacts, resolution=dataset.resolution, **dataset.read)
    else:
        asked: dict[str, Any] = {k: v for k, v in msgspec.structs.asdict(dataset.simulate).items() if v is not None}
        if reference is None:
            reference, train = simulate(**asked, seed=dataset.seed)
        elif extra := sorted(asked.keys() - _DRAWING):
            raise InputError(f"`simulate` draws from the reference or traces here, so it takes no {', '.join(extra)}")
        else:
            train = draw_contacts(reference, **asked, seed=dataset.seed)

    test = None
    if dataset.test:
        test = read_contacts(dataset.test, **dataset.read)
    elif share := HOLDOUT if dataset.holdout is None else dataset.holdout:
        test, train = split_contacts(train, share, dataset.seed)
    if isinstance(dataset.keep, float) and dataset.keep < 1:
        train = split_contacts(train, dataset.keep, dataset.seed + 1)[0]
    if not len(train):
        raise InputError("no training contacts are left; raise `keep` or lower `holdout`")
    if isinstance(dataset.false, float) and dataset.false:
        train = add_false_contacts(train, dataset.false, dataset.seed + 2)
    return Data(train, test, reference, measured)


@lru_cache(maxsize=1)
def _traces(path: str, loci: str, changed: tuple[int, ...]) -> Traces:
    """Reading a thousand traces takes longer than folding one. A cluster's worker may outlive an edit to the files."""
    return read_traces(path, loci)
