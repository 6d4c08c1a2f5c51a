"""One run of the experiments: its settings, and its units of work, which are kept until the run ends."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache, cached_property
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from experiments.runner.data import Images, Split, load_images
from robustlp.errors import InvalidInput
from robustlp.files import replacing

Row = Mapping[str, Any]
ROOT = Path(__file__).parents[2]
TINY_IMAGES = 300


class Run:
    def __init__(self, out: Path, data: str = "digits", seeds: int = 5, tiny: bool = False) -> None:
        self.out, self.data, self.seeds, self.tiny = out, data, range(seeds), tiny
        self._units: set[Path] = set()
        self._inputs = ""

    @cached_property
    def images(self) -> Images:
        return load_images(self.data)

    def split(self, seed: int, limit: int = 10_000) -> Split:
        """`Images.split`, of only a few images in a tiny run."""
        return self.images.split(seed, TINY_IMAGES if self.tiny else limit)

    def outside(self, name: str) -> Path:
        """A folder under ROBUSTLP_DATA. Ask before `sweep`, so that its files are part of the units' keys."""
        root = os.environ.get("ROBUSTLP_DATA")
        if not root or not Path(root, name).is_dir():
            raise InvalidInput(f"This experiment needs ROBUSTLP_DATA set to a folder that has {name} in it.")
        self._inputs += _digest(path for path in Path(root, name).rglob("*") if path.is_file())
        return Path(root, name)

    def begin(self, uses_images: bool) -> None:
        """Start an experiment."""
        self._inputs = self.images.fingerprint if uses_images else ""

    def sweep(self, unit: Callable[..., Row | Iterable[Row]], **axes: Iterable[Any]) -> pd.DataFrame:
        """The rows of `unit(run, **point)` at every point of the axes' product, each beside its point.

        The last axis varies fastest. Points and rows are JSON: numbers, text, lists and dicts. A finished
        unit is kept on disk, under a key made of the point, the data and all of the project's code.
        """
        points = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
        title, rows = f"{unit.__module__.rpartition('.')[2]}: {unit.__name__.strip('_')}", []
        columns = *Progress.get_default_columns(), MofNCompleteColumn()
        with Progress(*columns, console=Console(stderr=True), refresh_per_second=2) as progress:
            for point in progress.track(points, description=title):
                key = json.dumps([title, point, self.tiny, self._inputs, _code()], default=_plain)
                path = self.out / ".unfinished" / f"{hashlib.sha256(key.encode()).hexdigest()}.json"
                if not path.exists():
                    found = unit(self, **point)
                    text = json.dumps([found] if isinstance(found, Mapping) else list(found), default=_plain)
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with replacing(path) as scratch:
                        scratch.write_text(text)
                self._units.add(path)
                rows += [point | row for row in json.loads(path.read_text())]
        return pd.DataFrame(rows)

    def finish(self) -> None:
        """Forget the units, so that the next run measures afresh."""
        for path in self._units:
            path.unlink(missing_ok=True)
        with suppress(OSError):  # another run's units are there
            (self.out / ".unfinished").rmdir()


@cache
def _code() -> str:
    return _digest(
        path for name in ("experiments", "hexgraph", "robustlp") for path in (ROOT / name).rglob("*.py")
    )


def _digest(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in sorted(paths):
        digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()


def _plain(value: Any) -> Any:
    """numpy's and torch's numbers and arrays."""
    return value.tolist()
