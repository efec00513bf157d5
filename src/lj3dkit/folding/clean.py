"""The stage `clean`: the recipe's filters, in order."""

import numpy as np

from lj3dkit.contacts import Contacts
from lj3dkit.contracts import Cleaned
from lj3dkit.errors import InputError, PluginError, blame
from lj3dkit.folding.recipe import Recipe


def clean(contacts: Contacts, recipe: Recipe) -> Cleaned:
    cleaned = Cleaned(contacts)
    for part in recipe.all("filter"):
        with blame(part.owner):
            step = part.plugin.clean(cleaned.contacts)
            if not isinstance(step, Cleaned) or not isinstance(step.contacts, Contacts):
                raise PluginError(f"`clean` returned {type(step).__name__}, not lj3dkit.Cleaned(contacts)")
            weight = step.contacts.weight
            if weight is not None and not (np.shape(weight) == (len(step.contacts),) and np.all(weight >= 0)):
                raise PluginError("it must give each contact one weight, of 0 or more")
            found = {str(name): None if value is None else float(value) for name, value in step.found.items()}
        if not len(step.contacts):
            raise InputError(f"the {part.owner} left no contact of {contacts.source.path or 'the input'}")
        cleaned = Cleaned(step.contacts, {**cleaned.found, **found}, (*cleaned.notes, *step.notes))
    return cleaned
