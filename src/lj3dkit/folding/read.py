"""The stage `read`: the contacts, and the recipe that they and the settings make."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from lj3dkit.contacts import Contacts
from lj3dkit.errors import InputError
from lj3dkit.folding.choice import choose_method
from lj3dkit.folding.recipe import Recipe, make_recipe
from lj3dkit.io.contacts import read_contacts
from lj3dkit.io.contacts.options import FILE_OPTIONS
from lj3dkit.io.contacts.rows import Stream
from lj3dkit.io.contacts.several import chosen_files, holds_several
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


def read(source: Any, settings: Settings, registry: Registry, opener: Callable[..., Stream] | None = None) -> Reading:
    """`source` is anything that `read_contacts` takes, or None for the input that the settings name.

    `opener` is a quicker way to its rows. It takes the keywords of `open_stream`.
    """
    recorded, origin = None, dict[str, Any]()
    if source is None:
        recorded, source = settings.sha256, settings.path
        if source is None:
            raise InputError("no contacts were given; name a file, or a --config that names one")
        paths = [source] if isinstance(source, str) else source
        if lost := [path for path in paths if not os.path.exists(os.path.expanduser(path.partition("::")[0]))]:
            raise InputError(f"cannot find {lost[0]}, the contacts of that run; name the file beside --config")
    if isinstance(source, str | os.PathLike) and not os.path.isdir(os.path.expanduser(source)):
        origin = {"path": os.path.abspath(source), "sha256": checksum(os.fspath(source))}
    elif holds_several(source):
        paths = chosen_files(source, settings.reading.get("cell"))
        origin = {"path": paths, "sha256": hashlib.sha256("".join(map(checksum, paths)).encode()).hexdigest()}
    if recorded not in (None, origin.get("sha256")):
        raise InputError(f"{source} has changed since that run; to fold it as it is now, name it beside --config")

    def contacts_with(reading: dict[str, Any]) -> Contacts:
        given: dict[str, Any] = reading | {"resolution": settings.resolution, "registry": registry}
        return read_contacts(opener(**given) if opener else source, **given)

    options = {
        name: os.path.abspath(value) if name in FILE_OPTIONS else value for name, value in settings.reading.items()
    }
    contacts = contacts_with(settings.reading)
    method, sample, notes = choose_method(contacts, settings, registry)
    recipe = make_recipe(settings, registry, method)
    if recipe.method.consensus and contacts.source.weights and "balance" not in options:
        options["balance"] = contacts.source.weights
        del contacts  # a dense map is not held twice
        contacts = contacts_with(options)
        notes += ("Bulk methods use the weights that a file stores; --balance none folds the raw counts.",)
    unloaded = [f"An installed plugin was not loaded: {text}" for text in registry.problems]
    is_cell = sample != "population" and not recipe.method.consensus
    return Reading(contacts, recipe, is_cell, origin | options, (*contacts.source.notes, *unloaded, *notes))
