from dataclasses import dataclass

import numpy as np

import lj3dkit


@dataclass(frozen=True)
class TrackInContacts(lj3dkit.TellsTypes, lj3dkit.Quick):
    """The track's mean over contact partners.

    Each contact with another bead counts by its weight. It needs a track and contacts, and uses no coordinates.
    """

    def measure(self, specimen: lj3dkit.Specimen) -> np.ndarray | None:
        track, pairs = specimen.track, specimen.pairs
        if track is None or pairs is None:
            return None
        return specimen.over_contacts(track[pairs.second], track[pairs.first])


@lj3dkit.hookimpl
def register_features(register: lj3dkit.Register) -> None:
    register("track_in_contacts", TrackInContacts)
