"""From the user's arrays to a layout and one flat array of cells, with every shape and cell checked."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from decimal import Decimal
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from robustlp.errors import InvalidInput, InvalidTable, TooLarge
from robustlp.model.space import Space
from robustlp.model.tables import Layout

MAX_CELLS = 20_000_000

# (scope as given, array) pairs. A scope is a tuple of names, or one name.
ScopedArrays = Sequence[tuple[Hashable, Any]]


def lay_out(tables: ScopedArrays, values: Mapping[Hashable, Sequence[Hashable]]) -> tuple[Layout, np.ndarray]:
    """The tables' layout, and a copy of their cells as given."""
    keys = [key for key, _ in tables]
    scopes = [key if isinstance(key, tuple) else (key,) for key in keys]
    arrays = [table if type(table) is np.ndarray else _array(key, table) for key, table in tables]
    if (cells := sum([array.size for array in arrays])) > MAX_CELLS:
        raise TooLarge(f"The tables have {cells:,} cells in all; the limit is {MAX_CELLS:,}.")
    shapes = [array.shape for array in arrays]
    space = _space(scopes, shapes, {name: listed_labels(name, labels) for name, labels in values.items()})
    index = dict(zip(space.names, range(len(space)), strict=True)).__getitem__
    layout = Layout(space, _distinct(keys), [tuple(map(index, scope)) for scope in scopes], shapes)
    return layout, _cells(layout, arrays)


def scoped_arrays(
    layout: Layout, cells: np.ndarray
) -> tuple[ScopedArrays, dict[Hashable, Sequence[Hashable]]]:
    """The inverse of `lay_out`."""
    names = layout.space.names
    scopes = [tuple(names[variable] for variable in scope) for scope in layout.scopes]
    keys = [key if (key,) == scope else scope for key, scope in zip(layout.keys, scopes, strict=True)]
    arrays = [(key, layout.table(cells, t)) for t, key in enumerate(keys)]
    return arrays, dict(zip(names, layout.space.values, strict=True))


def _array(key: Hashable, table: Any) -> np.ndarray:
    if hasattr(table, "filled"):  # a masked cell is a missing one
        table = table.astype(object).filled(np.nan) if table.mask.any() else table.data
    try:
        array = np.asarray(table)
    except ValueError:
        raise InvalidTable(f"The rows of the table on {key!r} differ in length.") from None
    # numpy makes floats of a list with an int past 2^63.
    rounded = isinstance(table, list | tuple) and array.dtype == float and array.max(initial=0) > 2**53
    return np.array(table, object) if rounded else array


def labels_by_name(values: Any) -> Mapping[Hashable, Sequence[Hashable]]:
    if not isinstance(values, Mapping | None):
        raise InvalidInput(f"values must be a dict from variables to lists of labels, not {values!r:.60}.")
    return values or {}


def listed_labels(name: Hashable, labels: Any) -> tuple[Hashable, ...]:
    if isinstance(labels, range) and labels[MAX_CELLS:]:
        raise TooLarge(f"{name!r} has more than {MAX_CELLS:,} values, which is the limit.")
    try:
        listed = tuple(labels.tolist() if hasattr(labels, "tolist") else labels)
        counts = Counter(listed)
    except TypeError:
        raise InvalidInput(f"The values of {name!r} must be a list of labels, not {labels!r}.") from None
    if not listed or isinstance(labels, str | set | frozenset):
        raise InvalidInput(f"The values of {name!r} must be a list of labels, in order, not {labels!r}.")
    if len(counts) < len(listed):
        raise InvalidInput(f"{name!r} has the value {counts.most_common(1)[0][0]!r} twice.")
    return listed


def _space(
    scopes: Sequence[tuple[Hashable, ...]],
    shapes: Sequence[tuple[int, ...]],
    values: Mapping[Hashable, tuple[Hashable, ...]],
) -> Space:
    for scope, shape in zip(scopes, shapes, strict=True):
        if not 0 < len(shape) == len(scope) == len(set(scope)) or 0 in shape:
            raise InvalidTable(
                f"The table on {scope!r} has the shape {shape}. It needs one or more different variables, "
                "and an axis of one or more values for each."
            )
    names, lengths = list(chain.from_iterable(scopes)), list(chain.from_iterable(shapes))
    sizes = dict(zip(names, lengths, strict=True)) | {name: len(labels) for name, labels in values.items()}
    if list(map(sizes.__getitem__, names)) != lengths:
        for scope, shape in zip(scopes, shapes, strict=True):
            for name, length in zip(scope, shape, strict=True):
                if length != sizes[name]:
                    where = "values=" if name in values else "another table"
                    raise InvalidTable(
                        f"{name!r} has {length} values in the table on {scope!r}, "
                        f"but {sizes[name]} in {where}."
                    )
    if not sizes:
        raise InvalidInput("There are no variables: give a table, or values=.")
    ranges = {size: range(size) for size in set(lengths)}
    return Space(sizes, [values.get(name) or ranges[size] for name, size in sizes.items()])


def _distinct(keys: list[Hashable]) -> list[Hashable]:
    """A scope that is given again is known as (scope, 2), (scope, 3) and so on."""
    if len(set(keys)) == len(keys):
        return keys
    seen: Counter[Hashable] = Counter()
    distinct = []
    for key in keys:
        seen[key] += 1
        distinct.append(key if seen[key] == 1 else (key, seen[key]))
    return distinct


def _cells(layout: Layout, arrays: list[np.ndarray]) -> np.ndarray:
    dtypes = {array.dtype for array in arrays}
    if any(dtype.kind not in "iuf" for dtype in dtypes):
        for t, array in enumerate(arrays):
            for cell, number in enumerate(array.ravel().tolist(), start=layout.offsets[t]):
                if not isinstance(number, Real | Decimal):
                    raise InvalidTable(
                        f"The table on {layout.name(t)} has {number!r} at {layout.cell_name(cell)}, "
                        "which is not a number."
                    )
    cells = np.concatenate(arrays, axis=None) if arrays else np.zeros(0)
    if cells.dtype.kind == "b":
        cells = cells.astype(int)
    elif cells.dtype == np.float64 and any(dtype.kind == "f" and dtype.itemsize < 8 for dtype in dtypes):
        cells = np.concatenate([array.astype(str).astype(float) for array in arrays], axis=None)
    elif cells.dtype == np.float64 and len(dtypes) > 1 and cells.max() > 2**53:
        cells = np.concatenate([array.astype(object) for array in arrays], axis=None)
    try:
        floats = cells.astype(float, copy=False)
    except OverflowError:
        raise InvalidTable("The tables have a cell above 1e308. Divide them by a common factor.") from None
    if len(cells) and not (floats.min() >= 0 and floats.max() < np.inf):
        cell = int(np.argmin(np.isfinite(floats) & (floats >= 0)))
        kind = "a negative cell" if floats[cell] < 0 else "a cell that is not a finite number"
        raise InvalidTable(
            f"The table on {layout.name(layout.locate(cell)[0])} has {kind}: "
            f"{'NaN' if np.isnan(floats[cell]) else cells[cell]} at {layout.cell_name(cell)}."
        )
    return cells
