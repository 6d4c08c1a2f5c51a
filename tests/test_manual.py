"""Every example in the README and the manual runs, and every link in them leads somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import matplotlib
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@each_page
def test_examples_run(page, tmp_path, monkeypatch):
    """A page's blocks share a namespace and a folder. `print(x)  # text` must print that text."""
    matplotlib.use("Agg")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    printed = []
    namespace = {"print": lambda *parts, **_: printed.append(" ".join(map(str, parts)))}
    for kind, code in re.findall(r"^```(python|console)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S):
        if kind == "python":
            exec(compile(code, str(page), "exec"), namespace)
            for promised in re.findall(r"^print\(.*\)  +# (.*)", code, re.M):
                assert promised in "\n".join(printed)
        else:
            for command in re.findall(r"^\$ ((?:.*\\\n)*.*)", code, re.M):
                done = subprocess.run(["bash", "-c", command], capture_output=True, text=True)
                assert done.returncode == 0, f"{command}\n{done.stderr}"


@each_page
def test_links_lead_somewhere(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    assert [target for target in targets if not (page.parent / target).exists()] == []
