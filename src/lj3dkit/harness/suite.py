"""A suite file: datasets, methods and seeds. docs/harness.md describes each key."""

import math
import os
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_type_hints

import msgspec
from msgspec import Meta

from lj3dkit import InputError, simulate
from lj3dkit.io.contacts.options import FILE_OPTIONS
from lj3dkit.io.text import open_text
from lj3dkit.kinds import ROLES
from lj3dkit.parameters import refuse_unknown

SHIPPED = Path(__file__).with_name("suites")
DATA_VARIABLE = "LJ3DKIT_DATA"
PUBLIC = "{data}"
TRIALS, VALIDATION = 30, 0.2

T = TypeVar("T")
Name = Annotated[str, Meta(pattern=r"\A[A-Za-z0-9][A-Za-z0-9_.+-]{0,79}\Z")]
Seeds = Annotated[list[Annotated[int, Meta(ge=0)]], Meta(min_length=1)] | Annotated[int, Meta(ge=1, le=10_000)]
Seconds = Annotated[float, Meta(gt=0, le=1e7)]
Kept = Annotated[float, Meta(gt=0, le=1)]
Added = Annotated[float, Meta(ge=0, le=10)]
Count = Annotated[int, Meta(ge=1, le=10_000)]


class _Section(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    """A table of the file, in which an unknown key is an error."""


class Dataset(_Section):
    resolution: str | int | None = None  # None leaves it to each fold
    contacts: str | None = None
    read: dict[str, Any] = {}
    simulate: dict[str, Any] | None = None
    test: str | None = None
    holdout: Annotated[float, Meta(ge=0, lt=1)] | None = None
    splits: Annotated[int, Meta(ge=1, le=1000)] = 1
    each_chrom: list[str] = []
    keep: Kept | Annotated[list[Kept], Meta(min_length=1)] = 1.0
    false: Added | Annotated[list[Added], Meta(min_length=1)] = 0.0
    seed: Annotated[int, Meta(ge=0)] = 0
    reference: str | None = None
    track: str | None = None
    fish: str | None = None
    traces: str | None = None
    loci: str | None = None
    relabel: bool | None = None
    regions: dict[Name, str] = {}

    def __post_init__(self) -> None:
        if (self.contacts is None) == (self.simulate is None):
            raise ValueError("give either `contacts` or `simulate`")
        kinds = get_type_hints(simulate)
        refuse_unknown("option of `simulate`", self.simulate or (), kinds.keys() - {"seed", "return"})
        for name, value in (self.simulate or {}).items():
            _convert(value, kinds[name], f"simulate.{name}")
        if self.test and self.holdout is not None:
            raise ValueError("give either `test` or `holdout`")
        if self.splits > 1 and (self.test or self.holdout == 0):
            raise ValueError("`splits` sets other test contacts aside each time, so it needs a `holdout` and no `test`")
        if self.each_chrom and (self.simulate is not None or {"chrom", "region"} & self.read.keys()):
            raise ValueError("`each_chrom` cannot go with `simulate`, `read.chrom` or `read.region`")
        if self.traces and self.fish:
            raise ValueError("`traces` cannot go with `fish`")

    @property
    def is_single_traces(self) -> bool:
        """Then each seed folds another trace."""
        return bool(self.traces) and self.simulate is not None

    def with_files(self, change: Callable[[str], str]) -> "Dataset":
        """A copy in which `change` has been applied to every path."""
        keys = ["contacts", "test", "reference", "track", "fish", "traces"]
        keys += ["loci"] * (":" not in (self.loci or ":"))
        read = {key: change(str(self.read[key])) for key in FILE_OPTIONS if key in self.read}
        paths = {key: change(path) for key in keys if (path := getattr(self, key))}
        return msgspec.structs.replace(self, read=self.read | read, **paths)


class Competitor(_Section):
    # What to run: a method of lj3dkit or of a plugin, ...
    method: str | None = None
    plugin: str | list[str] = []
    parts: dict[str, str | list[str]] = {}  # in the file, each role is a key of its own
    set: dict[str, Any] = {}
    models: Count | None = None
    # ... another program, ...
    command: Annotated[list[str], Meta(min_length=1)] | None = None
    input: Literal["pairs", "two-column", "ncc"] = "pairs"
    output: str = "model.3dg"
    # ... a stored structure, or a shape that ignores the contacts.
    structure: str | None = None
    baseline: Literal["random-walk", "line"] | None = None
    positions: Literal["starts", "ends"] | None = None  # of the beads in another program's file
    resolution: str | int | None = None  # of its beads, if not the dataset's; the contacts stay the same
    # Constants to tune before the run that is scored.
    search: dict[str, Any] = {}
    trials: Annotated[int, Meta(ge=2, le=1000)] = TRIALS
    validation: Annotated[float, Meta(gt=0, lt=1)] = VALIDATION
    tune_on: str | list[str] = []
    # Which jobs to make of it.
    grid: dict[str, Any] = {}
    datasets: list[str] | None = None
    seeds: Seeds | None = None
    timeout: Seconds | None = None

    def __post_init__(self) -> None:
        kinds = [self.command, self.structure, self.baseline, self.method or self.plugin or self.parts or self.set]
        if sum(map(bool, kinds)) > 1:
            raise ValueError("give only one of `command`, `structure`, `baseline`, and the keys of an lj3dkit method")
        if Path(self.output).is_absolute() or ".." in Path(self.output).parts:
            raise ValueError("`output` must lie inside the command's working folder")
        if (self.grid or self.search) and (self.structure or self.baseline):
            raise ValueError("a `structure` or `baseline` has no parameters for a `grid` or a `search`")
        if self.positions and not (self.command or self.structure):
            raise ValueError("`positions` is for the file of a `command` or a `structure`")
        self.set, self.grid, self.search = _dotted(self.set), _dotted(self.grid), _dotted(self.search)
        if not self.search and (self.tune_on or (self.trials, self.validation) != (TRIALS, VALIDATION)):
            raise ValueError("`trials`, `validation` and `tune_on` need a `search`; for replicates, use `seeds`")
        for key, ends in self.search.items():
            is_pair = isinstance(ends, list) and [type(end) in (int, float) for end in ends] == [True, True]
            if not (is_pair and -math.inf < ends[0] < ends[1] < math.inf):
                raise ValueError(f"`search` needs two numbers for {key}, as [lowest, highest]")
            if key in self.grid:
                raise ValueError(f"{key} is in both `grid` and `search`")
        if not all(isinstance(values, list) and values for values in self.grid.values()):
            raise ValueError("each entry of `grid` must be a list of values")

    @property
    def is_fold(self) -> bool:
        return not (self.command or self.structure or self.baseline)

    def with_files(self, change: Callable[[str], str]) -> "Competitor":
        structure = self.structure and change(self.structure)
        return msgspec.structs.replace(self, plugin=[change(path) for path in listed(self.plugin)], structure=structure)


class _SuiteFile(_Section):
    datasets: Annotated[dict[Name, Dataset], Meta(min_length=1)]
    methods: Annotated[dict[Name, Competitor], Meta(min_length=1)]
    version: Literal[1] = 1
    seeds: Seeds = 3
    timeout: Seconds = 3600.0
    threads: Count = 1
    every_model: bool = False
    within: Annotated[float, Meta(gt=0)] | None = None
    columns: list[str] | None = None
    rank_by: str | list[str] = []
    higher_is_better: list[str] = []
    plugin: str | list[str] = []  # files of scores and readers


class Suite(_SuiteFile, kw_only=True):
    folder: str  # where its paths start
    data: str  # the folder of public data, if it is known

    def path(self, file: str) -> str:
        """The absolute path. It keeps its `{data}` if the folder of public data is not known."""
        if not file.startswith(PUBLIC):
            return os.path.abspath(Path(self.folder, os.path.expanduser(file)))
        return file.replace(PUBLIC, os.path.abspath(self.data), 1) if self.data else file


def listed(value: T | list[T]) -> list[T]:
    return value if isinstance(value, list) else [value]


def find_suite(name: str | Path) -> Path:
    """A file, or else the suite of that name that ships with lj3dkit."""
    shipped = {path.stem: path for path in sorted(SHIPPED.glob("*.toml"))}
    if Path(name).is_file():
        return Path(name).absolute()
    if str(name).removesuffix(".toml") not in shipped:
        raise InputError(f"{name} is neither a file nor one of the shipped suites: {', '.join(shipped)}")
    return shipped[str(name).removesuffix(".toml")]


def read_suite(path: Path, data: str | Path | None = None) -> Suite:
    """The suite, with absolute paths."""
    with open_text(path) as file:
        text = file.read()
    try:
        content = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    for key, kind in (("datasets", Dataset), ("methods", Competitor)):  # singly, so that a message can name the table
        for name, table in content[key].items() if isinstance(content.get(key), dict) else ():
            if kind is Competitor and isinstance(table, dict):
                table.setdefault("parts", {role: table.pop(role) for role in ROLES if role in table})
            _convert(name, Name, f"{path}: the name {name!r} (use letters, digits and _.+-)")
            _convert(table, kind, f"{path}, [{key}.{name}]")
    keys = msgspec.structs.asdict(_convert(content, _SuiteFile, str(path)))
    suite = Suite(**keys, folder=str(path.parent), data=str(data or os.environ.get(DATA_VARIABLE, "")))
    suite.plugin = [suite.path(file) for file in listed(suite.plugin)]
    suite.datasets = {name: dataset.with_files(suite.path) for name, dataset in suite.datasets.items()}
    suite.methods = {name: method.with_files(suite.path) for name, method in suite.methods.items()}
    return suite


def _convert(value: Any, kind: Any, where: str) -> Any:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise InputError(f"{where}: {error}".replace("`$.", "`").replace("Object", "the table")) from None


def _dotted(table: dict[str, Any]) -> dict[str, Any]:
    """TOML reads `energy.n = 2` as a table within a table."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        flat |= {f"{key}.{inner}": item for inner, item in value.items()} if isinstance(value, dict) else {key: value}
    return flat
