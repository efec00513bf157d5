"""Text layouts as data. A new one is a line of `LAYOUTS`, or a few more `COLUMN_NAMES`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

_INTEGER = r"[-+]?\d+(\.0*)?|\d(\.\d+)?e\+?\d+"
_NUMBER = r"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|nan|inf)|#?n/?a|null|none|"
# What a column may hold, by its role without the number of its end. Any other role is free text, and unused.
_PATTERNS = {
    role: re.compile(pattern, re.IGNORECASE)
    for role, pattern in {
        "chrom": r"(?![-+]$|\d*\.\d|\d{5,}$).+",
        "pos": _INTEGER,
        "start": _INTEGER,
        "end": _INTEGER,
        "mapq": _INTEGER,
        "integer": _INTEGER,
        "count": _NUMBER,
        "group": r"\d+(\.\d)?",
        "strand": r"[-+.]",
        "flag": r"0|1|16|-1",
        "phase": r"[01.]",
        "allele": r"[0-3]-[0-3]|",
        "cigar": r"(\d+[MIDNSHP=X])+|[-*]",
        "word": r"(?!(" + _NUMBER + r")$).+",
    }.items()
}


@dataclass(frozen=True)
class Layout:
    name: str
    columns: str  # the role of each column
    base: int = 1  # the position of a chromosome's first base
    open_ended: bool = False  # more columns may follow

    @property
    def roles(self) -> list[str]:
        return self.columns.split()

    def fits(self, fields: Sequence[str]) -> bool:
        roles = self.roles
        if len(fields) < len(roles) or (len(fields) > len(roles) and not self.open_ended):
            return False
        patterns = (_PATTERNS.get(role.rstrip("12")) for role in roles)
        if not all(pattern.fullmatch(field) for pattern, field in zip(patterns, fields, strict=False) if pattern):
            return False
        named = dict(zip(roles, fields, strict=False))
        return all(float(named[f"start{end}"]) <= float(named[f"end{end}"]) for end in "12" if f"end{end}" in named)


_INTERVALS = "chrom1 start1 end1 chrom2 start2 end2"
_JUICER = "flag chrom1 pos1 integer flag chrom2 pos2 integer"
_HIC_PRO = "read chrom1 pos1 strand chrom2 pos2 strand"
_NCC_END = "chrom{0} pos{0} reverse_pos{0} integer integer strand{0}"

# Of the layouts of one name, the first that fits is used.
LAYOUTS = (
    Layout("pairs", "read chrom1 pos1 chrom2 pos2 strand strand pair_type", open_ended=True),
    Layout("pairs", "read chrom1 pos1 chrom2 pos2 strand strand"),
    Layout("pairs", "read chrom1 pos1 chrom2 pos2"),
    Layout("two-column", "pos1 pos2"),
    Layout("four-column", "chrom1 pos1 chrom2 pos2"),
    Layout("four-column", "chrom1 pos1 chrom2 pos2 count"),
    Layout("ncc", f"{_NCC_END.format(1)} {_NCC_END.format(2)} group integer integer"),
    Layout("dip-c", "chrom1 pos1 phase1 chrom2 pos2 phase2", base=0),
    Layout("juicer", _JUICER),
    Layout("juicer", f"{_JUICER} count"),
    Layout("juicer", f"read {_JUICER} mapq1 mapq2"),
    Layout("juicer", f"{_JUICER} mapq1 cigar sequence mapq2 cigar", open_ended=True),
    Layout("valid-pairs", f"{_HIC_PRO} size fragment fragment mapq1 mapq2", open_ended=True),
    Layout("valid-pairs", _HIC_PRO, open_ended=True),
    Layout("bg2", f"{_INTERVALS} count", base=0),
    Layout("bg2", f"{_INTERVALS} count balanced", base=0),
    Layout("bedpe", _INTERVALS, base=0),
    Layout("bedpe", f"{_INTERVALS} name score strand strand", base=0, open_ended=True),
    Layout("bedpe", f"{_INTERVALS} word", base=0, open_ended=True),
    Layout("flyamer", "chrom1 chrom2 start1 end1 start2 end2 count", base=0),
    Layout("three-column", "pos1 pos2 count", base=0),
)

# Layouts that their columns cannot tell from those above, so that only --format chooses them.
NAMED_ONLY = (
    Layout("bedpe", _INTERVALS, base=0, open_ended=True),
    Layout("bedpe-counts", f"{_INTERVALS} name count", base=0, open_ended=True),
    Layout("bin-indices", "pos1 pos2 count", base=0),
    Layout("positions", "pos1 pos2 count", base=0),
    Layout("hic-pro", "pos1 pos2 count", base=0),
)

# Headers by role, in lower case without punctuation. {} stands for 1 and 2, or for a and b.
COLUMN_NAMES = {
    "chrom{}": "chrom{} chr{} chromosome{} seqnames{}",
    "pos{}": "pos{} position{} coord{} coordinate{} locus{} bin{} bin{}id binstart{}",
    "start{}": "start{}",
    "end{}": "end{} stop{}",
    "phase{}": "phase{} haplotype{} hap{}",
    "mapq{}": "mapq{}",
    "count": "count counts contacts frequency freq value if",
    "pair_type": "pairtype",
    "cell": "cell cellid cellname",
    **{f"p{state}": f"p{state} phaseprob{state}" for state in ("00", "01", "10", "11")},
}
_ROLES = {
    name.format(label): role.format(end)
    for role, names in COLUMN_NAMES.items()
    for name in names.split()
    for end, label in zip("1212", "12ab", strict=True)
}


def named_roles(header: Sequence[str]) -> list[str]:
    """The role of each column of a header, or "other"."""
    names = [re.sub(r"[\W_]", "", name.lower()) for name in header]
    if "phase0" in names and "phase2" not in names:  # hickit counts the ends from 0
        names = [{"phase0": "phase1", "phase1": "phase2"}.get(name, name) for name in names]
    roles = [_ROLES.get(name, "other") for name in names]
    if "end1" not in roles:
        roles = [role.replace("start", "pos") if "pos1" not in roles else role for role in roles]
    if "pos1" in roles and "start1" in roles:
        roles = ["other" if role.startswith("pos") else role for role in roles]
    return [role if role not in roles[:index] else "other" for index, role in enumerate(roles)]


def named_layout(header: Sequence[str]) -> Layout | None:
    """The layout that a header spells out, if it names both ends."""
    roles = named_roles(header)
    for name, needed, base in (("bg2", _INTERVALS, 0), ("four-column", "chrom1 pos1 chrom2 pos2", 1)):
        if set(needed.split()) <= set(roles):
            is_flyamer = name == "bg2" and roles[:2] == ["chrom1", "chrom2"]
            return Layout("flyamer" if is_flyamer else name, " ".join(roles), base)
    return None
