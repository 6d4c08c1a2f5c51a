"""Yeast genes: their expression, and their functions in a hierarchy."""

import csv
import gzip
from pathlib import Path

import numpy as np

from experiments.runner.data import Part, Split
from hexgraph import HexGraph


def read_hierarchy(folder: Path, name: str) -> HexGraph:
    """From the training file's header, which lists FunCat's whole paths, or else edges as parent/child."""
    with gzip.open(folder / f"{name}.train.arff.gz", "rt", encoding="utf-8") as lines:
        entries = next(line for line in lines if "hierarchical" in line).split()[-1].split(",")
    if name.endswith("_FUN"):
        edges = [[path.rpartition("/")[0] or "root", path] for path in entries]
    else:
        edges = [entry.split("/") for entry in entries]
    return HexGraph(list(dict.fromkeys(label for edge in edges for label in edge)), edges)


def read_genes(folder: Path, name: str, graph: HexGraph) -> Split:
    """The published split, from NAME.train.arff.gz, NAME.valid.arff.gz and NAME.test.arff.gz."""
    return Split(
        *(_read_arff(folder / f"{name}.{part}.arff.gz", graph) for part in ("train", "valid", "test"))
    )


def _read_arff(path: Path, graph: HexGraph) -> Part:
    """x is NaN where missing. y has a column for each label: 1 for a gene's own, and for their ancestors."""
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        rows = [row for row in csv.reader(line for line in lines if line[0] not in "@%") if row]
    x = np.array([[np.nan if value == "?" else value for value in row[:-1]] for row in rows], np.float32)
    y = np.zeros((len(rows), len(graph.labels)), np.int8)
    for on, row in zip(y, rows, strict=True):
        on[[graph.index(label) for label in row[-1].split("@")]] = 1
    for label in reversed(graph.rules.order):
        y[:, list(graph.rules.parents[label])] |= y[:, [label]]
    return Part(x, y)
