"""The stage `read`: the contacts, and the recipe that they and the settings make."""

import os
from dataclasses import dataclass
from typing import Any

from lj3dkit.contacts import Contacts
from lj3dkit.errors import InputError
from lj3dkit.folding.choice import choose_method
from lj3dkit.folding.recipe import Recipe, make_recipe
from lj3dkit.io.contacts import read_contacts
from lj3dkit.io.contacts.options import FILE_OPTIONS
from lj3dkit.io.inputs import checksum
from lj3dkit.registry import Registry
from lj3dkit.settings import Settings
from lj3dkit.summary import SUMMARY_VERSION, Summary


@dataclass(frozen=True, eq=False)
class Reading:
    contacts: Contacts
    recipe: Recipe
    is_cell: bool  # or else the contacts or the method are a population's
    described: dict[str, Any]  # the [input] table of run.toml
    notes: tuple[str, ...]

    @property
    def summary(self) -> Summary:
        source, recipe = self.contacts.source, self.recipe
        read = Summary(input=source.path, format=source.format, rows_read=source.rows, rows_dropped=source.dropped)
        asked = Summary(method=recipe.name, models=recipe.models, seed=recipe.settings.seed)
        return Summary(format_version=SUMMARY_VERSION) | read | asked


def read(source: Any, settings: Settings, registry: Registry) -> Reading:
    """`source` is anything that `read_contacts` takes, or None for the input that the settings name."""
    recorded, origin = None, {}
    if source is None:
        recorded, source = settings.sha256, settings.path
        if source is None:
            raise InputError("no contacts were given; name a file, or a --config that names one")
        if not os.path.exists(os.path.expanduser(source.partition("::")[0])):
            raise InputError(f"cannot find {source}, the contacts of that run; name the file beside --config")
    if isinstance(source, str | os.PathLike):
        origin = {"path": os.path.abspath(source), "sha256": checksum(os.fspath(source))}
        if recorded not in (None, origin["sha256"]):
            raise InputError(f"{source} has changed since that run; to fold it as it is now, name it beside --config")
    options = {
        name: os.path.abspath(value) if name in FILE_OPTIONS else value for name, value in settings.reading.items()
    }
    contacts = read_contacts(source, resolution=settings.resolution, registry=registry, **settings.reading)
    method, sample, notes = choose_method(contacts, settings, registry)
    recipe = make_recipe(settings, registry, method)
    if recipe.method.consensus and contacts.source.weights and "balance" not in options:
        options["balance"] = contacts.source.weights
        del contacts  # a dense map is not held twice
        contacts = read_contacts(source, resolution=settings.resolution, registry=registry, **options)
        notes += ("Bulk methods use the weights that a file stores; --balance none folds the raw counts.",)
    unloaded = [f"An installed plugin was not loaded: {text}" for text in registry.problems]
    is_cell = sample != "population" and not recipe.method.consensus
    return Reading(contacts, recipe, is_cell, origin | options, (*contacts.source.notes, *unloaded, *notes))
