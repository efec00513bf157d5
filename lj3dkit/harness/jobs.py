"""A suite, multiplied out into jobs."""

import hashlib
import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from lj3dkit.errors import InputError
from lj3dkit.folding.recipe import check_settings
from lj3dkit.harness.suite import DATA_VARIABLE, PUBLIC, SHIPPED, Dataset, Method, Suite, listed
from lj3dkit.io.contacts import ReadOptions
from lj3dkit.io.inputs import checksum
from lj3dkit.parameters import unknown
from lj3dkit.registry import Registry
from lj3dkit.settings import make_settings
from lj3dkit.sizes import parse_size

MAX_JOBS = 100_000


@dataclass(frozen=True)
class Job:
    """One run of one method. `dataset` has a single `keep` and `false`."""

    dataset_name: str
    dataset: Dataset
    method_name: str
    method: Method
    parameters: dict[str, Any]  # one point of the method's grid
    seed: int
    threads: int
    timeout: float
    every_model: bool
    within: float | None
    suite_folder: Path
    folder: Path  # named by all that decides the result, so that a changed job is run again
    obstacle: str | None  # why it cannot run here

    @property
    def setting(self) -> str:
        return " ".join(f"{key}={value}" for key, value in self.parameters.items())

    @property
    def label(self) -> str:
        degraded = [
            f"{key}={value}"
            for key, usual in (("keep", 1), ("false", 0))
            if (value := getattr(self.dataset, key)) != usual
        ]
        return " ".join(
            filter(None, [self.dataset_name, *degraded, self.method_name, self.setting, f"seed={self.seed}"])
        )


def make_jobs(suite: Suite, path: Path, output: Path) -> list[Job]:
    """Check all that can be checked without running anything, and list the jobs in the order of the file."""
    files = _Files(optional=path.parent == SHIPPED)
    methods = {}
    for name, method in suite.methods.items():
        try:
            methods[name] = _checked(name, method, suite)
        except InputError as error:
            raise InputError(f"{path}, [methods.{name}]: {error}") from None
    jobs: list[Job] = []
    for dataset_name, dataset in _conditions(suite, path):
        data, data_obstacle = files.described(dataset)
        for name, method in methods.items():
            if method.datasets is not None and dataset_name not in method.datasets:
                continue
            what, obstacle = files.described(replace(method, grid={}, datasets=None, seeds=None, timeout=None))
            scripts = [word.replace("{suite}", str(path.parent)) for word in method.command or [] if "{suite}" in word]
            code = [version("lj3dkit")] if method.is_fold else [files.checksum(s) for s in scripts if Path(s).is_file()]
            seeds = method.seeds or (1 if method.structure else suite.seeds)
            for values, seed in product(product(*method.grid.values()), _seeds(seeds)):
                parameters = dict(zip(method.grid, values, strict=True))
                key = json.dumps([data, what, code, parameters, seed, suite.threads], sort_keys=True, default=str)
                folder = (
                    output / "jobs" / dataset_name / f"{name}-{seed}-{hashlib.sha256(key.encode()).hexdigest()[:10]}"
                )
                limits = suite.threads, method.timeout or suite.timeout, suite.every_model, suite.within
                named = dataset_name, dataset, name, method
                jobs.append(Job(*named, parameters, seed, *limits, path.parent, folder, data_obstacle or obstacle))
                _limit(len(jobs))
    return list({job.folder: job for job in jobs}.values())


def _seeds(seeds: int | list[int]) -> list[int]:
    return seeds if isinstance(seeds, list) else list(range(1, seeds + 1))


def _limit(jobs: int) -> None:
    if jobs > MAX_JOBS:
        raise InputError(f"the suite has more than {MAX_JOBS:,} jobs; use smaller grids or fewer seeds")


def _conditions(suite: Suite, path: Path) -> Iterator[tuple[str, Dataset]]:
    for name, dataset in suite.datasets.items():
        try:
            resolution = parse_size(dataset.resolution)
            for options in (dataset.read, *({"region": region} for region in dataset.regions.values())):
                _ = ReadOptions.given(options).window
        except InputError as error:
            raise InputError(f"{path}, [datasets.{name}]: {error}") from None
        for keep, false in product(listed(dataset.keep), listed(dataset.false)):
            yield name, replace(dataset, resolution=resolution, keep=keep, false=false)


def _checked(name: str, method: Method, suite: Suite) -> Method:
    """The method with its `method` settled: the table's name, unless that names a variation on the default."""
    for dataset in set(method.datasets or ()) - suite.datasets.keys():
        raise unknown("dataset", dataset, suite.datasets)
    _limit(math.prod(map(len, method.grid.values())))
    if method.command:
        for key in method.grid:
            if not any(f"{{{key}}}" in word for word in [*method.command, method.output]):
                raise InputError(f"the grid varies {key!r}, but the command has no {{{key}}}")
    if not method.is_fold:
        return method
    registry = Registry(listed(method.plugin))
    if method.method is None and (name in registry.entries["method"] or not (method.changes_parts or method.grid)):
        method = replace(method, method=name)
    for values in product(*method.grid.values()):
        changes = method.set | dict(zip(method.grid, values, strict=True))
        check_settings(make_settings(method=method.method, parameters=changes, **method.parts), registry)
    return method


class _Files:
    """Files stand in a job's key by their content. Only a shipped suite may name public files that are absent."""

    def __init__(self, optional: bool) -> None:
        self.optional = optional
        self.checksum = cache(lambda path: checksum(path) + path.partition("::")[2])

    def described(self, table: Dataset | Method) -> tuple[Any, str | None]:
        obstacles = []

        def content(path: str) -> str:
            if path.startswith(PUBLIC):
                obstacles.append(f"it needs public data; give the folder with --data or {DATA_VARIABLE}")
            elif self.optional and not Path(path).is_file():
                obstacles.append(f"{path} is missing")
            else:
                return self.checksum(path)
            return ""

        by_content = table.with_files(content)
        if isinstance(by_content, Dataset) and by_content.test and by_content.test == by_content.contacts:
            raise InputError(
                f"the test file {getattr(table, 'test', '')} is the training file; use `holdout` to split it"
            )
        return msgspec.to_builtins(by_content), next(iter(obstacles), None)
