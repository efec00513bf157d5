"""A suite, multiplied out into jobs."""

import dataclasses
import math
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from lj3dkit import InputError, ReadOptions
from lj3dkit.harness.goals import Goal
from lj3dkit.harness.suite import DATA_VARIABLE, PUBLIC, SHIPPED, Competitor, Dataset, Suite, listed
from lj3dkit.io.contacts import companions
from lj3dkit.io.inputs import checksum, map_texts
from lj3dkit.jobs import Fingerprint, checked_settings, located
from lj3dkit.parameters import refuse_unknown
from lj3dkit.registry import Registry
from lj3dkit.sizes import parse_size

MAX_JOBS = 100_000


@dataclass(frozen=True)
class Job:
    """One run of one method. `dataset` has a single `keep`, `false` and one of `each_chrom`; `split` counts from 1."""

    suite: Suite
    output: Path
    dataset_name: str
    dataset: Dataset
    method_name: str
    method: Competitor
    point: dict[str, Any]  # of the method's grid
    seed: int
    readers: list[str]  # those of the suite's plugin files that may read the dataset
    obstacle: str | None  # why it cannot run here
    split: int = 1
    tuned: dict[str, Any] = field(default_factory=dict)  # by the method's search; no part of the fingerprint

    @cached_property
    def parameters(self) -> dict[str, Any]:
        return _located(self.method, self.point, self.suite) if self.method.is_fold else self.point

    @cached_property
    def fingerprint(self) -> Fingerprint:
        """Of all that decides the run. A command's words may name scripts and other files."""
        method = replace(self.method, set={}, grid={}, datasets=None, seeds=None, timeout=None, positions=None)
        words = [self.filled(word).rpartition("=")[2] for word in method.command or ()]
        files = [*filter(os.path.isfile, filter(os.path.isabs, words)), *companions(self.dataset.contacts or ".")]
        settings = [
            replace(self.dataset, relabel=None),
            method,
            self.parameters,
            files + self.readers,
            self.seed,
            self.suite.threads,
            *([self.split] if self.split > 1 else []),
            *([self.suite.higher_is_better, self.suite.plugin] if method.tune_on else []),
        ]
        return Fingerprint.of(settings, with_versions=method.is_fold)

    @cached_property
    def scoring(self) -> Fingerprint:
        """Of what changes the scores and not the run."""
        settings = [self.suite.every_model, self.suite.within, self.suite.plugin, self.dataset.relabel]
        return Fingerprint.of([*settings, *filter(None, [self.method.positions])])

    @property
    def resolution(self) -> int | None:
        """Of the beads; None leaves it to the fold."""
        return int(self.method.resolution or self.dataset.resolution or 0) or None

    @property
    def sample(self) -> tuple[Any, ...]:
        """What tells the training contacts of one condition's jobs apart."""
        return str(self.dataset.read.get("chrom", "")), self.split, self.dataset.is_single_traces and self.seed

    @property
    def folder(self) -> Path:
        return self.output / f"jobs/{self.dataset_name}/{self.method_name}-{self.seed}-{self.fingerprint.digest[:10]}"

    @property
    def setting(self) -> str:
        return " ".join(f"{key}={value}" for key, value in self.shown_point.items())

    @property
    def shown_point(self) -> dict[str, Any]:
        """The point of the grid. A file outside the suite's folder goes by its name and checksum."""

        def shown(text: str) -> str:
            is_outside = text.startswith(("/", "~", "..")) and os.path.isfile(path := self.suite.path(text))
            return f"{Path(text).name}#{checksum(path)[:6]}" if is_outside else text

        return dict(map_texts(self.point, shown))

    def with_tuned(self, tuned: dict[str, Any], output: Path | None = None) -> "Job":
        """It keeps the fingerprint, which a worker cannot make again: pickling hides which values are defaults."""
        job = dataclasses.replace(self, tuned=tuned, output=output or self.output)
        vars(job)["fingerprint"] = self.fingerprint
        return job

    def filled(self, word: str, more: dict[str, Any] | None = None) -> str:
        """`word` with its {placeholders} replaced, once. Other braces stay."""
        bases = self.resolution or 0
        values = self.point | {"seed": self.seed, "threads": self.suite.threads, "suite": self.suite.folder}
        values |= more or {}
        values |= {"resolution": bases, "resolution_kb": f"{bases / 1e3:g}", "resolution_mb": f"{bases / 1e6:g}"}
        return re.sub(r"\{([\w.-]+)\}", lambda found: as_word(values.get(found[1], found[0])), word)


def as_word(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def make_jobs(suite: Suite, path: Path, output: Path) -> list[Job]:
    """Check all that can be checked without running anything, and list the jobs in the order of the file."""
    methods, shared, jobs = {}, replace(suite, datasets={}, methods={}), dict[Path, Job]()
    origins = {entry.origin for entry in Registry(listed(suite.plugin)).entries["reader"].values()}
    readers = sorted(filter(os.path.isabs, origins))
    try:
        Goal.of(listed(suite.rank_by), suite.higher_is_better)
    except InputError as error:
        raise InputError(f"{path}, `rank_by`: {error}") from None
    for name, method in suite.methods.items():
        try:
            methods[name] = _checked(name, method, suite)
        except InputError as error:
            raise InputError(f"{path}, [methods.{name}]: {error}") from None
    for (dataset_name, dataset, split), (name, method) in product(_conditions(suite, path), methods.items()):
        if method.datasets is None or dataset_name in method.datasets:
            if not (dataset.resolution or method.resolution or method.is_fold):
                raise InputError(f"{path}, [datasets.{dataset_name}]: give a `resolution`, which {name} cannot choose")
            obstacle = _obstacle(dataset, path) or _obstacle(method, path)
            seeds = method.seeds or (1 if method.structure else suite.seeds)
            for point, seed in product(_points(method), seeds if isinstance(seeds, list) else range(1, seeds + 1)):
                job = Job(shared, output, dataset_name, dataset, name, method, point, seed, readers, obstacle, split)
                jobs[job.folder] = job
                _limit(len(jobs))
    return list(jobs.values())


def _points(method: Competitor) -> list[dict[str, Any]]:
    _limit(math.prod(map(len, method.grid.values())))
    return [dict(zip(method.grid, values, strict=True)) for values in product(*method.grid.values())]


def _limit(jobs: int) -> None:
    if jobs > MAX_JOBS:
        raise InputError(f"the suite has more than {MAX_JOBS:,} jobs; use smaller grids or fewer seeds")


def _located(method: Competitor, point: dict[str, Any], suite: Suite) -> dict[str, Any]:
    parameters = map_texts(method.set | point, lambda text: suite.path(text) if PUBLIC in text else text)
    return located(parameters, listed(method.plugin), suite.folder)


def _conditions(suite: Suite, path: Path) -> Iterator[tuple[str, Dataset, int]]:
    for name, dataset in suite.datasets.items():
        try:
            resolution = None if dataset.resolution is None else parse_size(dataset.resolution)
            for options in (dataset.read, *({"region": region} for region in dataset.regions.values())):
                _ = ReadOptions.given(options).window
            if dataset.test and Fingerprint.of(dataset.test).digest == Fingerprint.of(dataset.contacts).digest:
                raise InputError(f"the test file {dataset.test} is the training file; use `holdout` to split it")
        except InputError as error:
            raise InputError(f"{path}, [datasets.{name}]: {error}") from None
        readings = [dataset.read | {"chrom": chrom} for chrom in dataset.each_chrom] or [dataset.read]
        single, splits = replace(dataset, resolution=resolution, splits=1, each_chrom=[]), range(1, dataset.splits + 1)
        for keep, false, read, split in product(listed(dataset.keep), listed(dataset.false), readings, splits):
            yield name, replace(single, keep=keep, false=false, read=read), split


def _checked(name: str, method: Competitor, suite: Suite) -> Competitor:
    """The method with its `method` settled: the table's name, unless that names a variation on the default."""
    refuse_unknown("dataset", method.datasets or (), suite.datasets)
    unused = [key for key in method.grid if f"{{{key}}}" not in f"{method.command} {method.output}"]
    unused += [key for key in method.search if f"{{{key}}}" not in f"{method.command}"]
    if method.command and unused:
        raise InputError(f"{unused[0]!r} is varied, but the command has no {{{unused[0]}}}")
    Goal.of(listed(method.tune_on), suite.higher_is_better)
    if method.resolution is not None:
        method = replace(method, resolution=parse_size(method.resolution))
    if not method.is_fold:
        return method
    registry = Registry(listed(method.plugin))
    is_varied = method.parts or method.set or method.grid or method.search or method.resolution
    if method.method is None and (name in registry.entries["method"] or not is_varied):
        method = replace(method, method=name)

    def check(point: dict[str, Any]) -> None:
        parameters = _located(method, point, suite)
        checked_settings(registry, method=method.method, parameters=parameters, **method.parts)

    points, ranges = _points(method), dict(method.search)
    for point in points:
        check(point)
    for key, (low, high) in method.search.items():
        for end in (low, high):
            check(points[0] | {key: end})
        with suppress(InputError):  # the parameter says whether it is whole, however the ends are written
            ranges[key] = [round(low), round(high)]
            check(points[0] | {key: low + (high - low) / math.pi})
            ranges[key] = [float(low), float(high)]
    return replace(method, search=ranges)


def _obstacle(table: Dataset | Competitor, suite: Path) -> str | None:
    """Only public files may be absent, and only for a suite that ships."""
    files: list[str] = []
    table.with_files(lambda file: files.append(file) or file)  # type: ignore[func-returns-value]
    for file in files:
        if file.startswith(PUBLIC):
            return f"it needs public data; give the folder with --data or {DATA_VARIABLE}"
        if suite.parent == SHIPPED and not os.path.isfile(file):
            return f"{Path(file).name} is missing from the public data"
        checksum(file)
    return None
