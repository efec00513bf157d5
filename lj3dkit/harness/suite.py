"""A suite file: datasets, methods and seeds. docs/harness.md describes each key."""

import os
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta

from lj3dkit.errors import InputError
from lj3dkit.io.text import open_text

SHIPPED = Path(__file__).with_name("suites")
DATA_VARIABLE = "LJ3DKIT_DATA"
PUBLIC = "{data}"

T = TypeVar("T")
Name = Annotated[str, Meta(pattern=r"\A[A-Za-z0-9][A-Za-z0-9_.+-]{0,79}\Z")]
Seeds = Annotated[list[Annotated[int, Meta(ge=0)]], Meta(min_length=1)] | Annotated[int, Meta(ge=1, le=10_000)]
Seconds = Annotated[float, Meta(gt=0, le=1e7)]
Kept = Annotated[float, Meta(gt=0, le=1)]
Added = Annotated[float, Meta(ge=0, le=10)]
Count = Annotated[int, Meta(ge=1, le=10_000)]


class Table(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    pass


class Simulation(Table):
    """Arguments of `simulate`."""

    depth: int = 10_000
    false_rate: float = 0.0
    phased: float = 0.1
    within: float | None = None
    chromosomes: int | None = None
    length: str | int | None = None
    assembly: str | None = None
    resolution: str | int | None = None
    ploidy: int | None = None
    sex: str | None = None


class Dataset(Table):
    resolution: str | int
    contacts: str | None = None
    read: dict[str, Any] = {}
    simulate: Simulation | None = None
    test: str | None = None
    holdout: Annotated[float, Meta(ge=0, lt=1)] | None = None
    keep: Kept | Annotated[list[Kept], Meta(min_length=1)] = 1.0
    false: Added | Annotated[list[Added], Meta(min_length=1)] = 0.0
    seed: Annotated[int, Meta(ge=0)] = 0
    reference: str | None = None
    track: str | None = None
    fish: str | None = None
    traces: str | None = None
    loci: str | None = None
    regions: dict[Name, str] = {}

    def __post_init__(self) -> None:
        if (self.contacts is None) == (self.simulate is None):
            raise ValueError("give either `contacts` or `simulate`")
        if self.test and self.holdout is not None:
            raise ValueError("give either `test` or `holdout`")
        if self.traces and (self.fish or not self.loci):
            raise ValueError("`traces` needs `loci`, and cannot go with `fish`")

    @property
    def is_single_traces(self) -> bool:
        """Then each seed folds another trace."""
        return bool(self.traces and self.simulate)

    def with_files(self, change: Callable[[str], str]) -> "Dataset":
        """A copy in which `change` has been applied to every path."""
        keys = ["contacts", "test", "reference", "track", "fish", "traces"]
        keys += ["loci"] * (":" not in (self.loci or ":"))
        read = {key: change(str(self.read[key])) for key in ("chrom_sizes", "exclude", "bins") if key in self.read}
        paths = {key: change(path) for key in keys if (path := getattr(self, key))}
        return msgspec.structs.replace(self, read=self.read | read, **paths)


class Method(Table):
    # What to run: a method of lj3dkit or of a plugin, ...
    method: str | None = None
    plugin: str | list[str] = []
    imputer: str | None = None
    energy: str | None = None
    add: str | list[str] = []
    sampler: str | list[str] = []
    selector: str | None = None
    schedule: str | None = None
    set: dict[str, Any] = {}
    models: Count | None = None
    # ... another program, ...
    command: Annotated[list[str], Meta(min_length=1)] | None = None
    input: Literal["pairs", "two-column", "ncc"] = "pairs"
    output: str = "model.3dg"
    # ... a stored structure, or a shape that ignores the contacts.
    structure: str | None = None
    baseline: Literal["random-walk", "line"] | None = None
    # Which jobs to make of it.
    grid: dict[str, Any] = {}
    datasets: list[str] | None = None
    seeds: Seeds | None = None
    timeout: Seconds | None = None

    def __post_init__(self) -> None:
        kinds = [self.command, self.structure, self.baseline, self.method or self.plugin or self.changes_parts]
        if sum(map(bool, kinds)) > 1:
            raise ValueError("give only one of `command`, `structure`, `baseline`, and the keys of an lj3dkit method")
        if Path(self.output).is_absolute() or ".." in Path(self.output).parts:
            raise ValueError("`output` must lie inside the command's working folder")
        if self.grid and (self.structure or self.baseline):
            raise ValueError("a `structure` or `baseline` has no parameters for a `grid`")
        self.set, self.grid = _dotted(self.set), _dotted(self.grid)
        if not all(isinstance(values, list) and values for values in self.grid.values()):
            raise ValueError("each entry of `grid` must be a list of values")

    @property
    def parts(self) -> dict[str, list[str]]:
        """The plugins that it names, by role."""
        roles = ("imputer", "energy", "add", "sampler", "selector", "schedule")
        return {role: listed(names) for role in roles if (names := getattr(self, role))}

    @property
    def changes_parts(self) -> bool:
        return bool(self.parts or self.set)

    @property
    def is_fold(self) -> bool:
        return not (self.command or self.structure or self.baseline)

    def with_files(self, change: Callable[[str], str]) -> "Method":
        structure = self.structure and change(self.structure)
        return msgspec.structs.replace(self, plugin=[change(path) for path in listed(self.plugin)], structure=structure)


class Suite(Table):
    datasets: Annotated[dict[Name, Dataset], Meta(min_length=1)]
    methods: Annotated[dict[Name, Method], Meta(min_length=1)]
    version: Literal[1] = 1
    seeds: Seeds = 3
    timeout: Seconds = 3600.0
    threads: Count = 1
    every_model: bool = False
    within: Annotated[float, Meta(gt=0)] | None = None
    columns: list[str] | None = None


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
    """The suite with absolute paths. A path keeps its `{data}` if the folder of public data is not known."""
    with open_text(path) as file:
        text = file.read()
    try:
        content = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    for key, kind in (("datasets", Dataset), ("methods", Method)):  # singly, so that a message can name the table
        for name, table in content[key].items() if isinstance(content.get(key), dict) else ():
            _convert(name, Name, f"{path}: the name {name!r} (use letters, digits and _.+-)")
            _convert(table, kind, f"{path}, [{key}.{name}]")
    suite: Suite = _convert(content, Suite, str(path))
    data = data or os.environ.get(DATA_VARIABLE)

    def located(file: str) -> str:
        if not file.startswith(PUBLIC):
            return str(path.parent / Path(file).expanduser())
        return file.replace(PUBLIC, os.path.abspath(data), 1) if data else file

    suite.datasets = {name: dataset.with_files(located) for name, dataset in suite.datasets.items()}
    suite.methods = {name: method.with_files(located) for name, method in suite.methods.items()}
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
