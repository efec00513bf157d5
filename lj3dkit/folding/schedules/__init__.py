"""Ways to get from nothing to one model. Like a plugin, each is a frozen dataclass of its parameters."""

from lj3dkit.folding.schedules.multilevel import Multilevel
from lj3dkit.folding.schedules.staged import Staged

SCHEDULES: dict[str, type] = {"multilevel": Multilevel, "staged": Staged}
