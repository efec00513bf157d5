"""Simulated bulk maps. `python tests/bulk_map.py data/bulk.mcool` remakes the example."""

import sys
import tempfile

import cooler
import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist, pdist

import lj3dkit


def write_bulk_map(path, beads, resolution):
    """Poisson counts that fall with the cube of distance in one simulated chromosome. Returns the number of pixels."""
    distances = pdist(lj3dkit.simulate(1, length=beads * resolution, resolution=resolution, seed=13).truth.xyz)
    counts = np.random.default_rng(13).poisson(20 * (np.median(distances) / distances) ** 3)
    first, second = np.triu_indices(beads, 1)
    pixels = pd.DataFrame({"bin1_id": first, "bin2_id": second, "count": counts})[counts > 0]
    cooler.create_cooler(path, cooler.binnify(pd.Series({"chr1": beads * resolution}), resolution), pixels)
    return len(pixels)


def write_genome_map(path, resolution=250_000, scale=0.22, seed=13):
    """The same for a human genome, of which `scale` is the mean count at the usual distance. Returns the truth."""
    truth = lj3dkit.simulate(assembly="hg38", resolution=resolution, depth=1, seed=seed).truth
    bins, xyz, rng = truth.bins, truth.xyz, np.random.default_rng(seed)
    usual = np.median(pdist(xyz[:: len(xyz) // 500 + 1]))

    def band(top):
        return top, rng.poisson(scale * (usual / np.maximum(cdist(xyz[top : top + 256], xyz[top:]), 0.8)) ** 3)

    write_bands(path, bins, map(band, range(0, len(xyz), 256)))
    return truth


def write_bands(path, bins, bands):
    """A cooler from (top, counts): some rows of a map, from the column `top` on."""

    def pixels():
        for top, counts in bands:
            first, second = np.nonzero(np.triu(counts))
            yield pd.DataFrame({"bin1_id": top + first, "bin2_id": top + second, "count": counts[first, second]})

    table = pd.DataFrame({"chrom": np.array(bins.names)[bins.chain], "start": bins.start, "end": bins.end})
    cooler.create_cooler(path, table, pixels(), ordered=True, dupcheck=False, boundscheck=False, triucheck=False)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write_bulk_map(f"{folder}/base.cool", 160, 250_000)
        cooler.zoomify_cooler(f"{folder}/base.cool", sys.argv[1], [250_000, 500_000, 1_000_000], chunksize=10**6)
