"""Options shared by the commands that read structures."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from lj3dkit.structure import Structure

model_option = click.option("--model", type=int, metavar="N", help="Model N of a result, or trace N of imaging.")
track_option = click.option("--track", metavar="FILE", help="A bigWig or bedGraph of values, such as CpG density.")
contacts_option = click.option("--contacts", metavar="FILE", help="For features of contacts; a result has its own.")
names_option = click.option(
    "--feature",
    "names",
    metavar="NAME",
    multiple=True,
    help="Measure only this; repeatable.  [default: all]",
)
overwrite_option = click.option("--overwrite", is_flag=True, help="Replace what is there.")
positions_option = click.option(
    "--positions", type=click.Choice(["starts", "ends"]), help="Of the beads, in a structure file that does not say."
)
relabel_option = click.option(
    "--relabel/--no-relabel", default=None, help="Fit the labels of the copies first.  [default: if they are arbitrary]"
)


def _as_parameters(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    from lj3dkit.parameters import assignments

    return assignments(texts, "FEATURE.PARAMETER=VALUE")


def feature_options(command: Callable[..., None]) -> Callable[..., None]:
    plugin = click.option("--plugin", "plugins", metavar="FILE.py", multiple=True, help="Load features from a file.")
    change = click.option(
        "--set",
        "parameters",
        metavar="FEATURE.PARAMETER=VALUE",
        multiple=True,
        callback=_as_parameters,
        help="Change a feature's parameter.",
    )
    return plugin(change(command))


def echo_notes(notes: Iterable[str]) -> None:
    for note in notes:
        click.echo(f"Note: {note}", err=True)


def read_and_tell(path: str, positions: str | None, **options: Any) -> "Structure":
    """`read_structure`, saying what was assumed."""
    from lj3dkit.io.structures import position_notes, read_structure

    structure = read_structure(path, positions=positions, **options)
    echo_notes([] if positions else position_notes(path, structure))
    return structure
