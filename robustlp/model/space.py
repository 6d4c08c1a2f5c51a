"""Variables and their values: the one place where the user's names meet our indices."""

from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from math import prod

from robustlp.errors import UnknownName, suggestion


class Space:
    """Variable `i` is called `names[i]`, and its value `k` is called `values[i][k]`."""

    def __init__(self, names: Iterable[Hashable], values: Iterable[Sequence[Hashable]]) -> None:
        self.names = tuple(names)
        self.values = tuple(values)
        self.sizes = tuple(map(len, self.values))

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def _indices(self) -> dict[Hashable, int]:
        return dict(zip(self.names, range(len(self)), strict=True))

    def variable(self, name: Hashable) -> int:
        try:
            return self._indices[name]
        except (KeyError, TypeError):
            raise UnknownName(f"There is no variable {name!r}. {suggestion(name, self.names)}") from None

    def value(self, variable: int, label: Hashable) -> int:
        labels = self.values[variable]
        try:
            return labels.index(label)
        except ValueError:
            if type(label) in (str, int) and str(label) in (texts := list(map(str, labels))):  # 4 and "4"
                return texts.index(str(label))
            raise UnknownName(
                f"{self.names[variable]!r} has no value {label!r}. {suggestion(label, labels)}"
            ) from None

    def shape(self, scope: Iterable[int]) -> tuple[int, ...]:
        return tuple(self.sizes[variable] for variable in scope)

    def count(self, scope: Iterable[int]) -> int:
        """How many joint values the variables have."""
        return prod(self.shape(scope))

    def scope_name(self, scope: Sequence[int], most: int = 12) -> str:
        """For instance `(age, sex)`."""
        names = [str(self.names[variable]) for variable in scope[:most]]
        return f"({', '.join(names)}{f', and {len(scope) - most:,} more' if len(scope) > most else ''})"

    def cell_name(self, scope: Iterable[int], cell: Iterable[int]) -> str:
        """For instance `age=30, sex=f`."""
        return ", ".join(f"{self.names[i]}={self.values[i][k]}" for i, k in zip(scope, cell, strict=True))
