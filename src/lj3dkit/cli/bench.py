from pathlib import Path
from typing import Any

import click

from lj3dkit.cli._figures import as_strict_json, json_option


@click.command("bench")
@click.argument("suite")
@click.option("--output", "-o", metavar="DIR", required=True, help="The results; repeat the command to resume.")
@click.option("--data", metavar="DIR", help="The folder that {data} stands for.  [default: $LJ3DKIT_DATA]")
@click.option("--dataset", "datasets", metavar="NAME", multiple=True, help="Run only this dataset; repeatable.")
@click.option("--method", "methods", metavar="NAME", multiple=True, help="Run only this method; repeatable.")
@click.option("--workers", type=int, metavar="N", help="Jobs at a time; they slow each other.  [default: 1]")
@click.option("--scheduler", metavar="ADDRESS", help="Run the jobs on this Dask scheduler's workers.")
@click.option("--retry", is_flag=True, help="Run jobs that failed or timed out again.")
@click.option("--overwrite", is_flag=True, help="Run finished jobs again too; limit it with --method or --dataset.")
@json_option
def command(suite: str, output: str, as_json: bool, **options: Any) -> None:
    """Time and score a SUITE's methods on its datasets.

    SUITE is a TOML file, or one that ships: quick, paper, peers, comparison, robustness, verdict or imaging.
    """
    from lj3dkit.harness.bench import TABLES, bench

    rows = bench(suite, output, log=lambda line: click.echo(line, err=True), **options)
    click.echo(as_strict_json(rows) if as_json else Path(output, TABLES).read_text(encoding="utf-8"))
    if not any(row["status"] == "ok" for row in rows):
        raise click.ClickException(f"no job succeeded; the reasons are in {Path(output, TABLES)}")
