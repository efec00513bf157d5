import re
from collections.abc import Iterator
from dataclasses import replace

import lj3dkit
from lj3dkit import reading
from lj3dkit.reading import POINTS, Block, Columns, ContactFile, Stream
from lj3dkit_plugins.readers.lists import MOST_FRAGMENTS

_RESERVED = ["other", *POINTS.split()]
_UNIQUE = ("UU", "UR", "RU", ".", "")
_PAIR_TYPE = re.compile(r"[A-Za-z]{2}|\.?")


class FourDn(reading.TableReader):
    """4DN pairs, with or without a header, and the dialects of pairtools and hickit.

    Of pairtools' types only UU, UR and RU are kept. A file with `#chromosome:` lines, or with phases and no
    `#chromsize:`, is hickit's, and its positions count from 0.
    """

    layouts = (f"read {POINTS} strand strand ...", f"read {POINTS}")

    def sniff(self, file: ContactFile) -> float:
        titles = file.head.titles
        if titles and file.tagged("chromosome") and "!" in "".join(titles[-1].fields[1:2]):
            cause = "these are hickit's segments, not yet contacts; convert them with `hickit -i X.seg -o X.pairs`"
            raise reading.line_error(file.path, titles[0].line, cause)
        return reading.BY_MARK if _is_marked(file) else super().sniff(file)

    def columns(self, file: ContactFile) -> Columns:
        """Columns 2 to 5 go by their place, unless the header has them elsewhere. Unnamed extras go by their values."""
        head, header = file.head, next(iter(file.tagged("columns")), file.head.header)
        if head.width < len(_RESERVED):
            raise reading.misfit(head, f"a pairs file starts with the columns `read {POINTS}`")
        if not (file.options.format or _is_marked(file)):
            super().columns(file)
            _refuse_fragments(head)
        roles, extras = reading.named_roles(header), [" ".join(row.fields[7:9]) for row in head.rows]
        if not header and all(re.fullmatch(r"[01.] [01.]", extra) for extra in extras):
            roles = [*_RESERVED, "other", "other", "phase1", "phase2"]
        elif not header and all(re.match(r"[A-Za-z]{2}( |$)", extra) for extra in extras):
            roles = [*_RESERVED, "other", "other", "pair_type"]
        elif not {*_RESERVED[1:]} <= {*roles}:
            roles = _RESERVED + ["other" if role in _RESERVED else role for role in roles[5:]]
        roles = roles[: max(len(row.fields) for row in head.rows)]
        is_hickit = _dialect(file, roles) == "hickit"
        return Columns(roles + ["..."] * is_hickit, int(not is_hickit), header)

    def blocks(self, file: ContactFile, roles: list[str]) -> Iterator[Block]:
        for block in super().blocks(file, roles):
            if kinds := block.columns.get("pair_type"):
                block.refuse(kinds.map(lambda kind: not _PAIR_TYPE.fullmatch(kind)), "a pair type must be two letters")
                block.rejected["marked as duplicate"] = kinds.map(lambda kind: kind.upper() == "DD")
                block.rejected["not mapped uniquely"] = kinds.map(lambda kind: kind.upper() not in _UNIQUE)
            yield block

    def stream(self, file: ContactFile) -> Stream:
        return replace(super().stream(file), format=_dialect(file, self.columns(file).roles))


def _is_marked(file: ContactFile) -> bool:
    has_mark = any(re.match(r"##\W*pairs\W+format", comment, re.IGNORECASE) for comment in file.head.comments)
    return has_mark or any(reading.named_roles(names)[1:3] == _RESERVED[1:3] for names in file.tagged("columns"))


def _dialect(file: ContactFile, roles: list[str]) -> str:
    is_hickit = not file.tagged("chromsize") and (file.tagged("chromosome") or {"phase1", "p00"} & {*roles})
    return file.options.format or ("pairtools" if "pair_type" in roles else "hickit" if is_hickit else "pairs")


def _refuse_fragments(head: reading.Table) -> None:
    """HIFI's files have numbers that repeat where pairs have the names of reads."""
    first, ends = head.sample(0), head.sample(2) + head.sample(4)
    are_counts = head.width == 5 and all(map(reading.is_number, first + ends)) and len(set(first)) < len(first)
    if are_counts and max(map(float, ends)) < MOST_FRAGMENTS:
        cause = "these rows look like `count chrom fragment chrom fragment`, whose ends are fragment ids"
        raise head.error(0, f"{cause}; map them to base pairs first. If they are reads, give --format pairs")


@lj3dkit.hookimpl
def register_readers(register: lj3dkit.Register) -> None:
    for name in ("pairs", "pairtools", "hickit"):
        register(name, FourDn)
