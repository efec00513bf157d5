import json
from dataclasses import fields

import click
import pytest

from lj3dkit.cli._reading import reading_options
from lj3dkit.inspection import inspect
from lj3dkit.io.contacts import ReadOptions

CELL = """\
1,100,0\t1,2500,.
1,2500,.\t1,100,0
1,200,.\t1,300,.
1,2600,1\t2,10,.
1,4900,.\t1,150,.
1,100,.\tM,5,.
"""


@pytest.fixture
def cell(tmp_path):
    (tmp_path / "cell.con").write_text(CELL)
    return tmp_path / "cell.con"


def test_figures_match_a_count_by_hand(cli, cell):
    figures = json.loads(cli("inspect", cell, "--resolution", "1kb", "--json").output)
    expected = {
        "format": "dip-c",
        "rows": 6,
        "kept": 4,
        "dropped": {"repeated": 1, "scaffolds and organelles": 1},
        "cis_share": 0.75,
        "trans_share": 0.25,
        "phased_share": 0.25,
        "beads": 6,
        "empty_bins": 2,
        "within_bin_share": 0.25,
        "contacts_per_bead": 1,
    }
    assert {name: figures[name] for name in expected} == expected
    assert "Chromosomes of one bead: 2." in figures["notes"]


def test_the_summary_is_readable(cli, cell):
    output = " ".join(cli("inspect", cell).output.split())
    assert "Rows read 6" in output
    assert "Supported resolution" in output


def test_only_diagonal_contacts_are_pointed_out(cell):
    assert any("nothing to fold" in note for note in inspect(cell, chrom="1", resolution="1Mb")["notes"])


def test_bad_input_ends_with_a_message(cli, cell):
    result = cli("inspect", cell, "--chrom", "7")
    assert (result.exit_code, "has no chromosome '7'" in result.output) == (1, True)


def test_every_reading_option_is_on_the_command_line():
    command = click.command()(reading_options(lambda **options: None))
    assert [option.name for option in command.params] == [field.name for field in fields(ReadOptions)]
