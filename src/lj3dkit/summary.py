"""What summary.json holds. docs/judging.md explains the values."""

from enum import StrEnum
from typing import Any, TypedDict

SUMMARY_VERSION = 1


class Verdict(StrEnum):
    WELL = "well determined"
    PARTLY = "partly determined"
    POORLY = "poorly determined"
    UNKNOWN = "not assessed"

    __repr__ = str.__repr__


class Cause(StrEnum):
    """What can be wrong with a cell."""

    TOO_FEW = "too few contacts"
    MANY_FALSE = "many false contacts"
    BLEND = "homologues not separated"
    TWO_NUCLEI = "two nuclei"
    MITOTIC = "mitotic chromosomes"
    JUNCTION = "joined chromosomes"

    __repr__ = str.__repr__


class Finding(TypedDict):
    name: Cause
    text: str  # the evidence


class GuideSummary(TypedDict):
    """How the energy took over from the one that found the overall shape. Lengths are in lattice units."""

    name: str
    weight: float  # the energy was used as weight x E(length x distance)
    length: float
    broken: float | None  # pairs longer than this in the guide's model were left out...
    left_out: int  # ...and there were so many
    moved: float  # RMSD from the guide's model
    radius_of_gyration: float


class Summary(TypedDict, total=False):
    """Plain JSON values. A key that does not apply, or is newer than a stored result, is absent."""

    format_version: int
    input: str | None
    format: str
    rows_read: int
    rows_dropped: dict[str, int]
    cleaning: dict[str, float | None]
    contacts: float
    contacts_kept: float  # those between different beads
    bead_pairs: int
    chains: list[str]
    beads: int
    copies: dict[str, Any]
    single_copy: list[str]
    single_copy_haplotypes: dict[str, int]
    arbitrary_copies: list[str]
    haplotypes: dict[str, Any]
    method: str
    resolution: int
    models: int
    seed: int
    selected: int
    energy: float
    energy_terms: dict[str, float | None]  # None is infinite
    guide: GuideSummary
    unit: str
    track: str  # the name of its file
    consensus: bool
    spearman: float | None
    fit: dict[str, float]
    scores: dict[str, float | None]
    verdict: Verdict
    verdict_reason: str
    findings: list[Finding]
    expected_error: float | None
    prediction_error: float | None
    misfit: float | None
    replicate_rmsd: float | None
    sampling_error: float | None
    contacts_satisfied: float
    unsupported_beads: int
    per_bead: dict[str, dict[str, float]]
    thermal: dict[str, float]
    notes: list[str]


def findings_in_words(summary: Summary) -> list[str]:
    """A sentence for each finding, the same wherever it is shown."""
    return [f"{finding['name'].capitalize()}: {finding['text']}." for finding in summary.get("findings", ())]


def fit_in_words(summary: Summary) -> str | None:
    error, misfit = summary.get("prediction_error"), summary.get("misfit")
    if error is None or misfit is None:
        return None
    return (
        f"misfit {misfit:.2f} (1 is usual for a sound cell of this depth); held-out error {error:.3f} (0.5 is chance)"
    )
