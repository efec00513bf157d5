"""Files that were mapped to two species at once, and name their chromosomes `hg38_chr1` and `mm10_chr1`."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lj3dkit.errors import InputError
from lj3dkit.genome import species_of
from lj3dkit.io.contacts.options import ReadOptions
from lj3dkit.io.contacts.rows import Rows, Stream


def one_species(stream: Stream, options: ReadOptions) -> Stream:
    """Without the rows of species other than that of --assembly or --chrom. Two and no choice are an error."""
    named = (*options.chosen, f"{options.assembly}_1")
    wanted, examples = next(filter(None, map(species_of, named)), None), dict[str, str]()

    def is_other(name: str) -> bool:
        if species := species_of(name):
            examples.setdefault(species, name)
        if len(examples) > 1 and not wanted:
            found = " and ".join(f"{species} ({example})" for species, example in examples.items())
            raise InputError(f"{stream.path or 'the input'} has chromosomes of {found}; choose one with --assembly")
        return bool(wanted and species and species != wanted)

    def batches() -> Iterator[Rows]:
        for rows in stream.batches:
            sides = [(ends, np.array([is_other(name) for name in ends.names])) for ends in (rows.first, rows.second)]
            if any(other.any() for _, other in sides):
                # Their names would pass for those of the species that is kept, so they become unmapped ends.
                first, second = (
                    replace(ends, names=np.where(other, "!", ends.names).tolist()) for ends, other in sides
                )
                dropped = np.logical_or(*(other[ends.chrom] for ends, other in sides))
                rows = replace(rows, first=first, second=second, rejected=rows.rejected | {"other species": dropped})
            yield rows
        if wanted and (others := sorted(examples.keys() - {wanted})):
            stream.notes.append(f"Only {wanted} chromosomes are kept; those of {' and '.join(others)} are left out.")

    sizes = {name: size for name, size in stream.sizes.items() if not is_other(name)}
    spans = {name: span for name, span in stream.spans.items() if not is_other(name)}
    return replace(stream, batches=batches(), sizes=sizes, spans=spans)
