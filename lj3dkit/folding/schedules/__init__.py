"""Ways to get from nothing to one model. Like a plugin, each is a frozen dataclass of its parameters."""

from lj3dkit.folding.schedules.gradient import Gradient
from lj3dkit.folding.schedules.multilevel import Multilevel
from lj3dkit.folding.schedules.staged import Staged

SCHEDULES: dict[str, type] = {"gradient": Gradient, "multilevel": Multilevel, "staged": Staged}
