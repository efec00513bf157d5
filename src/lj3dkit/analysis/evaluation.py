"""Every score of one structure. docs/harness.md defines the built-in ones."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from lj3dkit.analysis.comparison import relabelled
from lj3dkit.analysis.copy_labels import fitted_to_phases, with_arbitrary_copies
from lj3dkit.analysis.imaging import Measured
from lj3dkit.analysis.polymer import TrackPoints
from lj3dkit.analysis.positions import settled_by_contacts
from lj3dkit.analysis.scores import Evidence, every_score, score_numbers
from lj3dkit.contacts import Contacts
from lj3dkit.errors import InputError
from lj3dkit.registry import Registry
from lj3dkit.structure import Structure


def evaluate(
    structure: Structure,
    contacts: Contacts,
    *,
    test: Contacts | None = None,
    reference: Structure | None = None,
    track: TrackPoints | None = None,
    measured: Measured | None = None,
    within: float | None = None,
    relabel: bool | None = None,
    plugins: Iterable[str | Path] = (),
    parameters: Mapping[str, Any] | None = None,
) -> dict[str, float]:
    """Score `structure` on `contacts`, and on whatever else is given. An undefined score is NaN.

    Held-out error uses `test`; it means something only for contacts that the structure was not folded on.
    `within` is the distance at which beads touch, by default 2.5 median bond lengths. `relabel` says whether the
    copies' labels are arbitrary, if the structure does not. `plugins` are files of more scores, and `parameters`
    are the scores' own: `{"name.parameter": 2}`.
    """
    scores = every_score(Registry([plugins] if isinstance(plugins, str | Path) else plugins), parameters or {})
    return score_numbers(
        scores, gather_evidence(structure, contacts, test, reference, track, measured, within, relabel)
    )


def gather_evidence(
    structure: Structure,
    contacts: Contacts,
    test: Contacts | None = None,
    reference: Structure | None = None,
    track: TrackPoints | None = None,
    measured: Measured | None = None,
    within: float | None = None,
    relabel: bool | None = None,
) -> Evidence:
    """Settle what the structures' files left open: which copy is which, and whether positions were starts or ends."""
    if within is not None and not 0 < within < np.inf:
        raise InputError(f"--within must be a distance above 0, not {within}")
    if not np.isfinite(structure.xyz).all():
        raise InputError("a structure can only be scored on finite coordinates; remove the beads that have none")
    structure = with_arbitrary_copies(structure, relabel)
    fitting = bool(relabel or structure.arbitrary_copies)
    for phased in (test, contacts):
        structure = structure if phased is None else fitted_to_phases(structure, phased)
    structure = settled_by_contacts(structure, contacts)
    if reference is not None:
        reference = settled_by_contacts(with_arbitrary_copies(reference, False if relabel is False else None), contacts)
        if structure.arbitrary_copies:
            structure = relabelled(structure, reference)
    return Evidence(structure, contacts, test, reference, track, measured, within, fitting)
