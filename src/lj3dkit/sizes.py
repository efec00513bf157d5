"""Genomic lengths as people write them: 500kb, 0.5Mb, 500,000."""

import re
from decimal import Decimal

from lj3dkit.errors import InputError

_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9}
_SIZE = re.compile(r"(\d{1,3}(?:,\d{3})+|\d+\.?\d*(?:e\+?\d{1,2})?|\.\d+)\s*([kmg]?)(?:bp?)?")
LONGEST = 10**12


def parse_size(size: str | float, *, least: int = 1) -> int:
    """A whole number of base pairs."""
    match = _SIZE.fullmatch(str(size).strip().lower().replace("_", ""))
    if not match:
        raise InputError(f"{size!r} is not a genomic size; write it as 500kb, 0.5Mb or 500000")
    bases = Decimal(match[1].replace(",", "")) * _UNITS[match[2]]
    if bases != int(bases):
        raise InputError(f"{size!r} is not a whole number of base pairs; give the unit, as in {match[1]}Mb")
    if not least <= bases <= LONGEST:
        raise InputError(f"the size {size!r} must lie between {least} bp and {format_size(LONGEST)}")
    return int(bases)


def format_size(bases: int) -> str:
    """The shortest spelling that `parse_size` reads back exactly."""
    for unit, factor in (("Gb", 10**9), ("Mb", 10**6), ("kb", 10**3)):
        if bases >= factor and bases % (factor // 100) == 0:
            return f"{bases / factor:.10g}{unit}"
    return f"{bases}bp"
