"""From a folded batch to biology: cells by loci as AnnData, differences between groups, and their mean maps."""

from lj3dkit.study.build import StudyFile, study
from lj3dkit.study.contrasts import Differences, differences
from lj3dkit.study.maps import distance_maps

__all__ = ["Differences", "StudyFile", "differences", "distance_maps", "study"]
