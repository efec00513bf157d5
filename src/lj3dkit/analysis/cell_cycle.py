"""The shares of contacts by which Nagano et al. 2017 order cells along the cell cycle."""

import numpy as np

from lj3dkit.contacts import Contacts

# Separations, as in the authors' code: 23 kb, 2.1 Mb and 11.9 Mb. Closer contacts are mostly undigested DNA.
SHORTEST, NEAR, MITOTIC = 2**14.5, 2**21, 2**23.5


def cycle_shares(contacts: Contacts) -> dict[str, float | None]:
    """Near and mitotic-band contacts among the cis ones past 23 kb, and trans ones among all.

    Coarser bins than that cannot set the closest contacts aside, so they have only the last.
    """
    is_cis, count = contacts.chrom1 == contacts.chrom2, contacts.count
    band = np.searchsorted([SHORTEST, NEAR, MITOTIC], np.abs(contacts.pos2 - contacts.pos1)[is_cis])
    _, near, mitotic, far = np.bincount(band, count[is_cis], 4).tolist()
    width = contacts.bin_size or (contacts.uneven_bins.resolution if contacts.uneven_bins else 0)
    total = near + mitotic + far if width <= SHORTEST else 0
    return {
        "near_share": near / total if total else None,
        "mitotic_share": mitotic / total if total else None,
        "trans_share": float(count.sum(where=~is_cis) / count.sum()),
    }
