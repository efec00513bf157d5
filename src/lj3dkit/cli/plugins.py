import json

import click

_files = click.option("--plugin", "files", metavar="FILE.py", multiple=True, help="Load plugins from a file too.")
_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group("plugins", invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """List, show, write and check plugins."""
    if context.invoked_subcommand is None:
        context.invoke(list_all)


@command.command("list")
@_files
@_json
def list_all(files: tuple[str, ...], as_json: bool) -> None:
    """Every method and plugin."""
    from lj3dkit.authoring.catalogue import describe, find, listing
    from lj3dkit.registry import Registry

    registry = Registry(files)
    found = [describe(entry, registry) for entry in find(registry)]
    click.echo(json.dumps(found, indent=2, default=str) if as_json else listing(found))
    for problem in registry.problems:
        click.echo(f"Not loaded: {problem}", err=True)


@command.command()
@click.argument("name")
@_files
@_json
def show(name: str, files: tuple[str, ...], as_json: bool) -> None:
    """The formula, parameters and origin of NAME."""
    from lj3dkit.authoring.catalogue import as_text, describe, find
    from lj3dkit.registry import Registry

    registry = Registry(files)
    found = [describe(entry, registry) for entry in find(registry, [name])]
    click.echo(json.dumps(found, indent=2, default=str) if as_json else "\n\n".join(map(as_text, found)))


@command.command()
def reference() -> None:
    """The parameters of every built-in, as Markdown."""
    from lj3dkit.authoring import catalogue
    from lj3dkit.registry import Registry

    click.echo(catalogue.reference(Registry()))


@command.command()
@click.argument("kind")
@click.argument("name")
@click.option("--output", "-o", metavar="DIR", help="The folder to make.  [default: lj3dkit-NAME]")
def new(kind: str, name: str, output: str | None) -> None:
    """Write a working plugin, as a package with tests.

    KIND is method, reader, filter, phaser, start, schedule, imputer, energy, constraint, sampler, compiled-sampler,
    selector, score or feature.
    """
    from lj3dkit.authoring.scaffold import new_package

    folder, install = new_package(kind, name, output)
    click.echo(f"Wrote {folder}. In that folder, run:\n  {install}\n  pytest")


@command.command()
@click.argument("names", nargs=-1)
@_files
@click.option("--set", "changes", metavar="NAME.PARAMETER=VALUE", multiple=True, help="A value to check with.")
@_json
def check(names: tuple[str, ...], files: tuple[str, ...], changes: tuple[str, ...], as_json: bool) -> None:
    """Hold plugins to their contracts: NAMES, or else those in the files, or else all."""
    from lj3dkit.authoring.conformance import check_registered

    verdicts = check_registered(names, files, changes)
    lines = [f"{'FAIL' if v['faults'] else 'ok':<6}" + "\n      ".join([v["plugin"], *v["faults"]]) for v in verdicts]
    click.echo(json.dumps(verdicts, indent=2) if as_json else "\n".join(lines))
    if any(verdict["faults"] for verdict in verdicts):
        raise SystemExit(1)
