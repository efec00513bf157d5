import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lj3dkit.errors import InputError
from lj3dkit.io.tables import write_csv


def test_pandas_reads_back_numbers_gaps_and_awkward_text(tmp_path):
    rows = [{"name": 'a,"b";c\nd é', "value": np.float64(-0.1)}, ("plain", float("nan")), {"name": "absent"}]
    write_csv(tmp_path / "t.csv", ["name", "value"], iter(rows))
    table = pd.read_csv(tmp_path / "t.csv")
    assert table["name"].tolist() == ['a,"b";c\nd é', "plain", "absent"]
    np.testing.assert_array_equal(table["value"], [-0.1, np.nan, np.nan])


@given(st.lists(st.text('=+-@;,"\t\r\n a', max_size=6), min_size=2, max_size=2))
def test_no_text_starts_a_formula_whichever_separator_is_assumed(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("table") / "t.csv"
    write_csv(path, texts, [texts])
    for separator in ",;\t":
        with path.open(newline="") as file:
            fields = [field for row in csv.reader(file, delimiter=separator) for field in row]
        assert not [field for field in fields if field.lstrip().startswith(tuple("=+-@"))]


def test_a_table_is_whole_and_replaces_nothing_unasked(tmp_path):
    write_csv(tmp_path / "t.csv", ["a"], [[1]])
    with pytest.raises(InputError, match="--overwrite"):
        write_csv(tmp_path / "t.csv", ["a"], [[2]])
    with pytest.raises(ZeroDivisionError):
        write_csv(tmp_path / "t.csv", ["a"], ([1 / n] for n in (1, 0)), overwrite=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["a\n1\n"]
