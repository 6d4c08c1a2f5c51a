import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _same_width_in_any_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")


@pytest.fixture(scope="session")
def data():
    """The folder of published tables and real label graphs."""
    folder = os.environ.get("ROBUSTLP_DATA")
    if not folder:
        pytest.skip("ROBUSTLP_DATA is not set")
    return Path(folder)
