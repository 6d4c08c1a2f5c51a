"""Reading and writing graphs."""

import gzip
import json
import os

from hexgraph.graph import HexGraph

__all__ = ["read_graph"]


def read_graph(path: str | os.PathLike[str]) -> HexGraph:
    """A graph from JSON, gzipped or not."""
    with (gzip.open if str(path).endswith(".gz") else open)(path, "rb") as file:
        return HexGraph(**json.load(file))
