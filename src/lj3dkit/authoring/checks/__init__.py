"""The checks of the conformance kit. Each raises a PluginError that names a fault."""

from collections.abc import Callable

from lj3dkit.authoring.checks.common import folds, folds_repeatably, has_sound_parameters
from lj3dkit.authoring.checks.features import measures
from lj3dkit.authoring.checks.parts import gives_terms, imputes_pairs, keeps_balance, selects_one
from lj3dkit.authoring.checks.readers import reads_its_example, sniffs_any_file
from lj3dkit.authoring.checks.scores import gives_numbers
from lj3dkit.authoring.checks.stages import builds, cleans, places_beads, settles_copies, uses_its_guide
from lj3dkit.authoring.checks.trial import Trial

CHECKS: dict[str, tuple[Callable[[Trial], None], ...]] = {
    "reader": (has_sound_parameters, sniffs_any_file, reads_its_example),
    "filter": (has_sound_parameters, cleans, folds),
    "phaser": (has_sound_parameters, settles_copies, folds),
    "start": (has_sound_parameters, places_beads, folds_repeatably),
    "schedule": (has_sound_parameters, builds, uses_its_guide, folds_repeatably),
    "imputer": (has_sound_parameters, imputes_pairs, folds_repeatably),
    "energy": (has_sound_parameters, gives_terms, folds_repeatably),
    "sampler": (has_sound_parameters, keeps_balance, folds_repeatably),
    "selector": (has_sound_parameters, selects_one, folds_repeatably),
    "score": (has_sound_parameters, gives_numbers),
    "feature": (has_sound_parameters, measures),
    "method": (folds,),  # its parts are checked by themselves
}
