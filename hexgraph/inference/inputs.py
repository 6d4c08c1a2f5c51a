"""Scores, evidence and targets as the kernels need them, or an error that says what is wrong."""

from collections.abc import Mapping
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hexgraph.errors import ImpossibleEvidence, InvalidInput, InvalidScores
from hexgraph.graph import HexGraph

Shape = tuple[int, ...]

IGNORE = -100
NO_EVIDENCE = np.empty((0, 0), np.int8)
_NATIVE = np.dtype(np.float32), np.dtype(np.float64)


def numbers(values: Any, what: str) -> NDArray[Any]:
    try:
        array = np.asarray(values)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InvalidScores(f"The {what} must be an array of numbers: {error}") from None
    if array.dtype.kind not in "biuf":
        raise InvalidScores(f"The {what} must be real numbers, not {array.dtype}.")
    return array


def score_rows(
    scores: Any, graph: HexGraph, *, leaves: bool = False
) -> tuple[NDArray[Any], Shape, np.dtype[Any]]:
    """A C-ordered table of float32 or float64, the shape of the batch, and the dtype of the answer."""
    columns = graph.leaves or () if leaves else graph.labels
    what = "logits" if leaves else "scores"
    array = numbers(_in_order(scores, graph, columns), what)
    if array.shape[-1:] != (len(columns),):
        only_leaves = not leaves and array.shape[-1:] == (len(graph.leaves or ()),) and graph.leaves
        raise InvalidScores(
            f"The {what} have shape {array.shape}, but their last axis must have {len(columns):,} entries, one "
            f"for each of the graph's {'leaves' if leaves else 'labels'}."
            + (" For one logit for each leaf, use from_leaf_logits." if only_leaves else "")
        )
    dtype = array.dtype if array.dtype.kind == "f" else _NATIVE[1]
    table = np.ascontiguousarray(array, _NATIVE[dtype.itemsize > 4])
    if table.ndim != 2:
        table = table.reshape(np.prod(array.shape[:-1], dtype=int), len(columns))
    return table, array.shape[:-1], dtype


def _in_order(values: Any, graph: HexGraph, columns: tuple[Any, ...]) -> Any:
    """A DataFrame whose columns are the labels is matched by name, and anything else by position."""
    names = getattr(values, "columns", None)
    return values[list(columns)] if names is not None and set(names) == set(columns) else values


def evidence_rows(evidence: Any, graph: HexGraph, batch: Shape, what: str = "evidence") -> NDArray[np.int8]:
    """A row of 1, 0 and -1 for each row of scores, or no rows where there is no evidence."""
    if evidence is None:
        return NO_EVIDENCE
    width = len(graph.labels)
    array = (
        _from_names(evidence, graph)
        if isinstance(evidence, Mapping)
        else _in_order(evidence, graph, graph.labels)
    )
    array = numbers(array, what)
    try:
        spread = np.broadcast_to(array, (*batch, width))
    except ValueError:
        spread = None
    if spread is None or array.shape[-1:] != (width,):
        raise InvalidScores(
            f"The scores have shape {(*batch, width)}, and the {what} {array.shape}. They must match."
        )
    if (wrong := (array != 0) & (np.abs(array) != 1)).any():
        *row, column = np.argwhere(wrong)[0].tolist()
        raise InvalidScores(
            f"In the {what}, {graph.labels[column]!r} is {array[*row, column]}{_in_row(row)}. "
            "Use 1 for on, 0 for off and -1 for unknown."
        )
    return np.array(spread, np.int8, order="C").reshape(np.prod(batch, dtype=int), width)


def _from_names(evidence: Mapping[Any, Any], graph: HexGraph) -> NDArray[np.int8]:
    row = np.full(len(graph.labels), -1, np.int8)
    for name, value in evidence.items():
        column = graph.index(name)
        if np.ndim(value) or value not in (0, 1, -1):
            raise InvalidScores(f"The evidence for {name!r} must be True or False, not {value!r}.")
        if row[column] not in (-1, value):
            raise ImpossibleEvidence(f"The evidence has {graph.labels[column]!r} both on and off.")
        row[column] = value
    return row


def leaf_columns(graph: HexGraph) -> NDArray[np.int64]:
    """The label's column for each of a data set's class numbers."""
    if not graph.leaves:
        raise InvalidInput(
            "This graph has no leaves. Give the classes in their own order: HexGraph(..., leaves=...)."
        )
    return np.array([graph.index(leaf) for leaf in graph.leaves], np.int64)


def target_indices(targets: ArrayLike, count: int, counted: str) -> NDArray[np.int64]:
    """Flat indices, each below `count` or equal to `IGNORE`."""
    array = numbers(targets, "targets")
    if array.dtype.kind not in "iu":
        raise InvalidScores(
            f"Targets with one entry for each row are indices, and must be integers, not {array.dtype}."
        )
    flat = array.astype(np.int64).reshape(-1)
    if len(flat) and flat.view(np.uint64).max() >= count:
        for row in np.flatnonzero(((flat < 0) & (flat != IGNORE)) | (flat >= count)):
            raise InvalidScores(
                f"The target in row {row} is {flat[row]}, but the graph has {count:,} {counted}. "
                f"Use 0 to {count - 1}, or {IGNORE} to ignore the row."
            )
    return flat


def one_on(targets: NDArray[np.int64], width: int) -> NDArray[np.int8]:
    """Indices as evidence."""
    seen = np.full((len(targets), width), -1, np.int8)
    seen[targets >= 0, targets[targets >= 0]] = 1
    return seen


def _in_row(index: Any) -> str:
    index = tuple(map(int, index))
    return f" in row {index[0] if len(index) == 1 else index}" if index else ""


def refuse_scores(scores: NDArray[Any], columns: tuple[Any, ...], row: int, batch: Shape) -> NoReturn:
    """Say why one row of scores has no answer."""
    where = _in_row(np.unravel_index(row, batch)) or " in row 0"
    column = int(scores.argmax())  # the first NaN, if there is one
    score = scores[column]
    if score == -np.inf:
        raise ImpossibleEvidence(f"Every logit is -inf{where}, so no leaf can be on.")
    problem = "NaN" if np.isnan(score) else f"{score:+g}, too large to add exactly,"
    advice = "" if np.isnan(score) else " To force a label on, pass it as evidence."
    raise InvalidScores(f"The score of {columns[column]!r} is {problem}{where}.{advice}")


def refuse_evidence(
    scores: NDArray[Any], seen: NDArray[Any], graph: HexGraph, row: int, batch: Shape
) -> NoReturn:
    """Say why one row of evidence has probability 0."""
    where = _in_row(np.unravel_index(row, batch)) or " in row 0"
    raise ImpossibleEvidence(
        f"What was observed{where} is impossible: {_contradiction(scores, seen, graph)}."
    )


def _contradiction(scores: NDArray[Any], seen: NDArray[Any], graph: HexGraph) -> str:
    labels, observed = graph.labels, np.flatnonzero(seen == 1).tolist()
    for start in range(0, len(observed), 512):
        some = observed[start : start + 512]
        _, needed_by, excluded_by = graph.rules.dense_columns(some)
        for label in np.flatnonzero((seen == 0) | (scores == -np.inf)).tolist():
            if needed_by[label]:
                cause = label if seen[label] == 1 else some[needed_by[label].bit_length() - 1]
                subject = "" if cause == label else f"its ancestor {labels[label]!r} "
                return f"{labels[cause]!r} is on, but {subject}{'has the score -inf' if seen[label] else 'is off'}"
        for label in observed:
            if excluded_by[label]:
                other = some[excluded_by[label].bit_length() - 1]
                return f"{labels[label]!r} and {labels[other]!r} are both on, but exclude each other"
    return "no legal state agrees with it"
