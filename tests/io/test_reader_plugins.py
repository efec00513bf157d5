"""Readers as plugins: those of the manual, and how one is chosen."""

import json
import re
import subprocess
import sys
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

import lj3dkit
from lj3dkit import InputError, PluginError, reading

PAGE = (Path(__file__).parents[2] / "docs/readers.md").read_text(encoding="utf-8")
SPRITE, TABLE = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture
def clusters(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    reads = [sorted(rng.choice(9_000_000, size, replace=False) + 1) for size in rng.integers(1, 6, 80)]
    lines = (f"DPM.{n}" + "".join(f"\tchr1:{read}" for read in cluster) + "\n" for n, cluster in enumerate(reads))
    Path("x.clusters").write_text("".join(lines))
    Path("clusters.py").write_text(SPRITE)
    return {(a - 1, b - 1): 2 / len(cluster) for cluster in reads for a, b in combinations(cluster, 2)}


def test_the_manuals_reader_of_clusters(clusters):
    assert len(SPRITE.splitlines()) <= 25
    contacts = lj3dkit.read_contacts("x.clusters", plugins=["clusters.py"])
    assert contacts.source.format == "weighted-sprite"
    assert dict(zip(zip(contacts.pos1, contacts.pos2, strict=True), contacts.count, strict=True)) == clusters


def test_every_command_takes_a_reader(clusters, cli, in_process):
    plugin, quick = ("--plugin", "clusters.py"), ("-r", "1Mb", "--models", 1, "--write", "3dg")
    assert json.loads(cli("inspect", "x.clusters", "--json", *plugin).stdout)["format"] == "weighted-sprite"
    named = ("--format", "weighted-sprite", *plugin)
    for words in (
        ("fold", "x.clusters", "-o", "one", *quick, *named),
        ("evaluate", "one/model.3dg", "x.clusters", *named),
        ("batch", "x.clusters", "-o", "many", *quick, *named),
        ("plugins", "check", *plugin),
    ):
        ran = cli(*words)
        assert ran.exit_code == 0, ran.output


def test_the_manuals_table(tmp_path):
    hook = "@lj3dkit.hookimpl\ndef register_readers(register):\n    register('count-first', CountFirst)\n"
    (tmp_path / "table.py").write_text(f"import lj3dkit\nfrom lj3dkit import reading\n{TABLE}{hook}")
    (tmp_path / "x.txt").write_text("3 chr1 10 + chr2 70 -\n2 chr1 20 - chr1 90 -\n")
    with pytest.raises(InputError, match="count-first or as valid-pairs; choose one with --format"):
        lj3dkit.read_contacts(tmp_path / "x.txt", plugins=tmp_path / "table.py")
    contacts = lj3dkit.read_contacts(tmp_path / "x.txt", plugins=tmp_path / "table.py", format="Count-First")
    assert (contacts.pos2.tolist(), contacts.count.tolist()) == ([69, 89], [3, 2])


def test_a_readers_fault_is_reported_under_its_name(clusters):
    Path("clusters.py").write_text(SPRITE.replace("2 / len(reads)", "2 / 0"))
    with pytest.raises(PluginError, match="reader 'weighted-sprite' failed: ZeroDivisionError"):
        lj3dkit.read_contacts("x.clusters", plugins=["clusters.py"])


@pytest.mark.parametrize(
    ("sniff", "message"),
    [
        (lambda file: file.top[0][1].startswith("@"), "IndexError"),
        (lambda file: True, "must give 0 or False"),
        (lambda file: len(file.top) > 9, "claims a 4DN pairs file"),
        (lambda file: False, "for its `example`"),
    ],
)
def test_the_kit_finds_a_readers_faults(sniff, message):
    @dataclass(frozen=True)
    class Mine:
        """Mine."""

        example = "@ chr1 5 9\n"

        def sniff(self, file):
            return sniff(file)

        def stream(self, file):
            return reading.row_stream(file, [("chr1", 5, "chr1", 9)])

    with pytest.raises(PluginError, match=message):
        lj3dkit.check_plugin(Mine)


def test_finding_the_readers_imports_no_heavy_library():
    script = (
        "import sys; from lj3dkit.registry import Registry; assert Registry().entries['reader'];"
        "print(*{'arro3', 'cooler', 'h5py', 'hictkpy', 'pandas'} & set(sys.modules))"
    )
    assert not subprocess.check_output([sys.executable, "-c", script]).strip()
