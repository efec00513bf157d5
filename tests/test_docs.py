"""The manual's examples run, its links lead somewhere, and its reference lists what there is."""

import re
import shlex
import shutil
from pathlib import Path
from types import ModuleType

import click
import matplotlib
import pytest

import lj3dkit
from lj3dkit.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "data/README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"```(\w*)\n(.*?)```", re.DOTALL)


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_getting_started(tmp_path, monkeypatch, cli, examples):
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    shutil.copytree(examples, "data")
    for language, code in BLOCK.findall((ROOT / "docs/getting-started.md").read_text(encoding="utf-8")):
        if language == "python":
            exec(code, {})
            continue
        for program, *words in map(shlex.split, code.splitlines()):
            ran = cli(*words)
            assert (program, ran.exit_code) == ("lj3dkit", 0), ran.output
    cell, diploid, region = map(lj3dkit.load_result, ("cell", "diploid", "region"))
    assert lj3dkit.compare(cell.structure, lj3dkit.read_structure("data/cell.truth.3dg.gz"))["rmsd"] < 0.4
    assert {"chr1a", "chr1b"} < set(diploid.ensemble.bins.names)
    assert region.summary["consensus"]
    assert len(Path("beads.csv").read_text().splitlines()) == 1 + 60
    assert all(Path(name).stat().st_size for name in ("cell/report.html", "section.png", "map.png", "two/model.cif"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_relative_links_resolve(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def reference_rows(section):
    text = prose(ROOT / "docs/reference.md").partition(f"\n## {section}\n")[2].partition("\n## ")[0]
    return [line.split("|")[1:-1] for line in text.splitlines() if line.startswith(("| `", "| *"))]


def commands(group, before=""):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        if isinstance(command, click.Group):
            yield from commands(command, f"{name} ")
        else:
            yield before + name, {each.opts[0] for each in command.params if isinstance(each, click.Option)}


def test_the_reference_lists_every_command_with_its_options():
    rows = {re.search(r"[a-z]+( [a-z]+)?", row[0])[0]: row[-1] for row in reference_rows("Commands")}
    shared = {name: rows.pop(name) for name in ("folding", "reading")}
    spelled_out = {name: re.sub(r"\*(\w+)\*", lambda group: shared[group[1]], text) for name, text in rows.items()}
    assert {name: set(re.findall(r"--[\w-]+", text)) for name, text in spelled_out.items()} == dict(commands(main))


def test_the_reference_lists_every_public_name():
    public = set()
    for name in lj3dkit.__all__:
        value = getattr(lj3dkit, name)
        public |= {f"{name}.{inner}" for inner in value.__all__} if isinstance(value, ModuleType) else {name}
    assert {name for row in reference_rows("Python") for name in re.findall(r"`(.*?)`", row[0])} == public
