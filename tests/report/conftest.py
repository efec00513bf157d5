import pytest

import lj3dkit


@pytest.fixture(scope="session")
def folded(examples):
    """A small result of each kind."""
    quick = {"models": 2, "threads": 1}
    sparse = lj3dkit.simulate(1, length="30Mb", resolution="500kb", depth=150, seed=2).contacts
    return {
        "haploid": lj3dkit.fold(examples / "cell.pairs.gz", resolution="2Mb", ploidy=1, **quick),
        "diploid": lj3dkit.fold(examples / "diploid.pairs.gz", resolution="4Mb", **quick),
        "lj3d": lj3dkit.fold(sparse, method="lj3d", resolution="1Mb", ploidy=1, **quick),
        "bulk": lj3dkit.fold(examples / "bulk.mcool", resolution="1Mb", **quick),
    }


@pytest.fixture(params=["haploid", "diploid", "lj3d", "bulk"])
def each_kind(request, folded):
    return folded[request.param]
