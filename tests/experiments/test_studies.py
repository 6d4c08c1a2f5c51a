import pandas as pd
import pytest

from experiments.__main__ import NAMES, _study, main


@pytest.mark.parametrize("name", NAMES)
def test_every_experiment_runs_at_a_tiny_size(name, tmp_path, request):
    if _study(name).DATA == "outside":
        request.getfixturevalue("data")
    with pytest.raises(SystemExit, match="0"):
        main([name, "--tiny", "--out", str(tmp_path)])
    rows, table, figure = sorted(tmp_path.iterdir())
    assert pd.read_csv(rows).seed.nunique() == 2
    assert "±" in table.read_text(encoding="utf-8")
    assert figure.read_bytes().startswith(b"\x89PNG")
