"""From contacts in memory to a result: settles the method, the chains, and how contacts get onto them."""

from dataclasses import replace

from lj3dkit.contacts import Contacts
from lj3dkit.contracts import Part
from lj3dkit.errors import InputError
from lj3dkit.folding.choice import choose_method, mismatch_notes
from lj3dkit.folding.copies import Copies, find_copies, on_copies, one_copy_notes
from lj3dkit.folding.modelling import Modelling
from lj3dkit.folding.phasing import Phasing, has_unknown_ends, infers_haplotypes, surely_placed
from lj3dkit.folding.request import Request, make_request
from lj3dkit.io.contacts import ReadOptions, read_contacts
from lj3dkit.registry import Registry
from lj3dkit.result import Result

PHASING_METHOD, PHASING_IMPUTER = "multiscale", "haplotype"


def fold_contacts(contacts: Contacts, request: Request, registry: Registry, threads: int, progress: bool) -> Result:
    notes = [*contacts.source.notes, *(f"An installed plugin was not loaded: {text}" for text in registry.problems)]
    copies = find_copies(contacts, request.ploidy, request.single_copy, notes)
    method, kind = choose_method(contacts, request.method, notes)
    if copies is None:
        recipe = request.recipe(registry, method)
        notes += mismatch_notes(recipe, kind)
        if kind != "population" and not recipe.method.consensus:
            notes += one_copy_notes(contacts)
        return Modelling(request, recipe, kind, threads, progress, notes).run(
            replace(contacts, phase1=None, phase2=None)
        )

    laid_out, reading = copies.laid_out(), ReadOptions.given(request.reading)
    wanted = [name for name in laid_out.names if not reading.chosen or not reading.leaves_out(name)]
    if not wanted:
        raise InputError(
            f"there is no copy {reading.chosen[0]}: the chains of this cell are {', '.join(laid_out.names)}"
        )
    every_copy, unknown_ends = len(wanted) == len(laid_out.names), has_unknown_ends(laid_out)
    if unknown_ends and every_copy and method == PHASING_METHOD:
        request = replace(request, swaps={"imputer": [Part(PHASING_IMPUTER)]} | request.swaps)
    modelling = Modelling(request, request.recipe(registry, method), kind, threads, progress, notes)
    if unknown_ends and every_copy and infers_haplotypes(modelling.recipe):
        return _described(_fold_and_phase(modelling, copies), copies)

    # Other methods, and a copy that is wanted alone, get contacts that are already on their copies.
    phased = None
    if unknown_ends:
        first = make_request(imputer=PHASING_IMPUTER, models=1, seed=request.seed)
        phased = _fold_and_phase(
            replace(modelling, request=first, recipe=first.recipe(registry, PHASING_METHOD), notes=[]), copies
        )
        notes.append(phased.summary["notes"][-1])
    placed = surely_placed(laid_out, phased.haplotypes) if phased and phased.haplotypes else on_copies(laid_out)
    result = modelling.run(placed if every_copy else read_contacts(placed, chrom=wanted))
    if phased:
        result.summary["haplotypes"] = phased.summary["haplotypes"]
        result = replace(result, haplotypes=phased.haplotypes)
    return _described(result, copies)


def _fold_and_phase(modelling: Modelling, copies: Copies) -> Result:
    phasing = Phasing.hold_out(copies, modelling.request.seed)
    return modelling.run(phasing.to_fold(), phasing)


def _described(result: Result, copies: Copies) -> Result:
    result.summary["single_copy"] = copies.single
    return result
