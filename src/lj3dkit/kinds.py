"""The kinds of plugin, and the roles that they fill in a method."""

from typing import NamedTuple


class Kind(NamedTuple):
    plural: str
    calls: tuple[str, ...]  # the methods that a plugin of this kind must have

    @property
    def hook(self) -> str:
        return f"register_{self.plural}"


# In the order of the stages.
KINDS = {
    "method": Kind("methods", ()),
    "reader": Kind("readers", ("sniff", "stream")),
    "filter": Kind("filters", ("clean",)),
    "phaser": Kind("phasers", ("phase",)),
    "start": Kind("starts", ("place",)),
    "schedule": Kind("schedules", ("build",)),
    "imputer": Kind("imputers", ("impute",)),
    "energy": Kind("energies", ("terms",)),
    "sampler": Kind("samplers", ("moves",)),
    "selector": Kind("selectors", ("select",)),
    "score": Kind("scores", ("score",)),
    "feature": Kind("features", ("measure",)),
}

# The kind that fills each role. Those in LISTS take any number of plugins, and the others exactly one.
ROLES = {
    "filter": "filter",
    "phaser": "phaser",
    "start": "start",
    "schedule": "schedule",
    "imputer": "imputer",
    "energy": "energy",
    "add": "energy",
    "guide": "energy",
    "sampler": "sampler",
    "selector": "selector",
    "score": "score",
}
LISTS = ("filter", "add", "guide", "sampler", "score")
