from pathlib import Path
from typing import Any

import click

from lj3dkit.cli._structures import echo_notes, overwrite_option


@click.command("differences")
@click.argument("folder", metavar="DIR")
@click.argument("group", required=False)
@click.argument("reference", required=False)
@click.option("--group-by", metavar="COLUMN", required=True, help="The column of the cells that names their groups.")
@click.option("--output", "-o", metavar="FILE.csv", help="Write here.  [default: DIR/differences.csv]")
@click.option(
    "--feature", "names", metavar="NAME", multiple=True, help="Test this; repeatable.  [default: the embedded]"
)
@click.option("--pair", "pairs", nargs=2, multiple=True, metavar="LOCUS LOCUS", help="Test a distance; repeatable.")
@click.option("--pairs", "pairs_file", metavar="FILE.bedpe", help="Test the distance of each pair in a file.")
@click.option("--covariate", "covariates", metavar="COLUMN", multiple=True, help="Adjust for this too, such as donor.")
@click.option("--fdr", type=float, default=0.05, show_default=True, help="The false discovery rate.")
@overwrite_option
def command(folder: str, output: str | None, **options: Any) -> None:
    """Test where groups of cells differ, adjusting for depth.

    DIR holds study.h5ad, or is such a file. GROUP is compared with REFERENCE, or else with the other groups together.
    Without GROUP, each is.
    """
    from lj3dkit.study import differences

    output = output or str((Path(folder).parent if folder.endswith(".h5ad") else Path(folder)) / "differences.csv")
    found = differences(folder, output=output, **options)
    echo_notes(found.notes)
    for (feature, group, reference), rows in found.table.groupby(["feature", "group", "reference"], sort=False):
        counts = f"{rows['significant'].sum():,} of {rows['p'].count():,} differ"
        click.echo(f"{feature}, {group} against {reference}: {counts}")
    click.echo(f"Written to {output}")
