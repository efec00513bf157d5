import json
from typing import Any

import click

from lj3dkit.cli._reading import reading_options, resolution_option


@click.command("inspect")
@click.argument("contacts")
@resolution_option
@reading_options
@click.option("--plugin", "plugins", metavar="FILE.py", multiple=True, help="Load more readers from a file.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def command(contacts: str, as_json: bool, **options: Any) -> None:
    """Show what a contact file holds and can support."""
    from lj3dkit.inspection import describe, inspect

    figures = inspect(contacts, **options)
    click.echo(json.dumps(figures, indent=2) if as_json else describe(figures))
