"""Events: boxes, and what `&`, `|`, `~` and `at_least` make of them.

The user's events speak of names. `resolve` gives the same expression over indices, which is what the
solvers read.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, KeysView, Mapping, Sequence
from functools import cached_property, reduce
from numbers import Integral
from typing import Any

import numpy as np

from robustlp.errors import InvalidInput, TooLarge, UnknownName
from robustlp.model.space import Space

MAX_DEPTH = 100
MAX_SIZE = 1_000_000

Columns = Mapping[Any, np.ndarray]


class Event:
    """A set of assignments. `Event({"x": 1, "y": [0, 2]})` is the box "x is 1, and y is 0 or 2"."""

    depth = 0
    size = 1

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        return super().__new__(Box if cls is Event else cls)

    def __init__(self, box: Mapping[Any, Any]) -> None:
        """Never runs: `Event(...)` makes a `Box`."""

    def __and__(self, other: EventLike) -> Event:
        return all_of([self, as_event(other)])

    def __or__(self, other: EventLike) -> Event:
        return any_of([self, as_event(other)])

    __rand__ = __and__
    __ror__ = __or__

    def __invert__(self) -> Event:
        return Not(self)

    def __bool__(self) -> bool:
        raise InvalidInput("Combine events with &, | and ~; Python's `and`, `or` and `not` cannot.")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __repr__(self) -> str:
        return f"<Event {self.describe()}>"

    @property
    def _key(self) -> Hashable:
        raise NotImplementedError

    @property
    def variables(self) -> tuple[Any, ...]:
        """The variables mentioned, in order of first appearance."""
        raise NotImplementedError

    def resolve(self, space: Space) -> Event:
        """This event over the indices of `space`."""
        raise NotImplementedError

    def holds(self, columns: Columns | np.ndarray) -> np.ndarray:
        """For a resolved event, where it is true. `columns[i]` holds variable i's values; they broadcast."""
        raise NotImplementedError

    def describe(self, space: Space | None = None) -> str:
        """The event as text, where `|` is kept for "given". A resolved event needs its `space`."""
        raise NotImplementedError


EventLike = Event | Mapping[Any, Any]


class Box(Event):
    """Every variable `v` of `allowed` takes one of the values `allowed[v]`. The empty box always holds."""

    def __init__(self, box: Mapping[Any, Any]) -> None:
        if not isinstance(box, Mapping):
            raise InvalidInput(f"An event is a dict from variables to values, or an Event; not {box!r}.")
        self.allowed = {name: _choices(choice) for name, choice in box.items()}
        self.size = len(box)

    @classmethod
    def of(cls, allowed: dict[Any, tuple[Any, ...]]) -> Box:
        """A box from values that are already listed."""
        box = cls({})
        box.allowed, box.size = allowed, len(allowed)
        return box

    @cached_property
    def _key(self) -> Hashable:
        return frozenset(self.allowed.items())

    @property
    def variables(self) -> tuple[Any, ...]:
        return tuple(self.allowed)

    def resolve(self, space: Space) -> Box:
        allowed = {}
        known: dict[tuple[Any, Any], tuple[int, ...]] = {}  # large boxes repeat a few choices
        for name, labels in self.allowed.items():
            variable = space.variable(name)
            try:
                indices = known[space.values[variable], labels]
            except KeyError:
                indices = known[space.values[variable], labels] = _indices(space, variable, labels)
            except TypeError:
                raise UnknownName(f"{name!r} has no values {list(labels)!r}.") from None
            if len(indices) < space.sizes[variable]:
                allowed[variable] = indices
        return Box.of(allowed)

    def holds(self, columns: Columns | np.ndarray) -> np.ndarray:
        tests = (
            columns[variable] == values[0] if len(values) == 1 else np.isin(columns[variable], values)
            for variable, values in self.allowed.items()
        )
        return reduce(np.logical_and, tests, np.array(True))

    def describe(self, space: Space | None = None) -> str:
        def literal(variable: Any, values: Sequence[Any]) -> str:
            name = space.names[variable] if space else variable
            labels = [str(space.values[variable][value] if space else value) for value in values]
            return f"{name}={labels[0]}" if len(labels) == 1 else f"{name} in {{{', '.join(labels)}}}"

        return _joined([literal(*item) for item in self.allowed.items()], " & ") or "anything"


class Not(Event):
    def __init__(self, part: Event) -> None:
        self.part = part
        self.depth, self.size = _measure([part])

    def __invert__(self) -> Event:
        return self.part

    @property
    def _key(self) -> Hashable:
        return ("not", self.part)

    @property
    def variables(self) -> tuple[Any, ...]:
        return self.part.variables

    def resolve(self, space: Space) -> Event:
        part = self.part.resolve(space)
        if isinstance(part, Box) and len(part.allowed) == 1:
            [(variable, values)] = part.allowed.items()
            others = tuple(sorted(set(range(space.sizes[variable])) - set(values)))
            return Box.of({variable: others} if values else {})
        return ~part

    def holds(self, columns: Columns | np.ndarray) -> np.ndarray:
        return ~self.part.holds(columns)

    def describe(self, space: Space | None = None) -> str:
        return f"~({self.part.describe(space)})"


class AtLeast(Event):
    """At least `count` of `parts` hold: "or" when that is one of them, and "and" when it is all."""

    def __init__(self, count: int, parts: Iterable[Event]) -> None:
        self.count, self.parts = count, tuple(parts)
        self.depth, self.size = _measure(self.parts)

    @property
    def _key(self) -> Hashable:
        return (self.count, self.parts)

    @cached_property
    def variables(self) -> tuple[Any, ...]:
        return tuple(dict.fromkeys(variable for part in self.parts for variable in part.variables))

    def resolve(self, space: Space) -> Event:
        parts = [part.resolve(space) for part in self.parts]
        return intersection(parts) if self.count == len(parts) else AtLeast(self.count, parts)

    def holds(self, columns: Columns | np.ndarray) -> np.ndarray:
        return np.asarray(sum(part.holds(columns).astype(int) for part in self.parts) >= self.count)

    def describe(self, space: Space | None = None) -> str:
        parts = [part.describe(space) for part in self.parts]
        if not parts or self.count not in (1, len(parts)):
            return f"at_least({self.count}, {_joined(parts, ', ')})"
        grouped = [f"({text})" if " & " in text or " or " in text else text for text in parts]
        return _joined(grouped, " or " if self.count == 1 else " & ")


class Legal(Event):
    """The labels, each 0 or 1, obey `hierarchy` (parent, child) and `exclusion` pairs."""

    def __init__(
        self,
        labels: Iterable[Any],
        hierarchy: Iterable[tuple[Any, Any]],
        exclusion: Iterable[tuple[Any, Any]],
    ) -> None:
        self.labels, self.hierarchy, self.exclusion = tuple(labels), tuple(hierarchy), tuple(exclusion)

    @property
    def _key(self) -> Hashable:
        return (self.labels, self.hierarchy, self.exclusion)

    @property
    def variables(self) -> tuple[Any, ...]:
        return self.labels

    def resolve(self, space: Space) -> Legal:
        index = {label: space.variable(label) for label in self.labels}
        for label, variable in index.items():
            if tuple(space.values[variable]) != (0, 1):
                raise InvalidInput(
                    f"The label {label!r} must have the values 0 and 1, in that order, "
                    f"not {list(space.values[variable])!r}."
                )
        return Legal(
            index.values(),
            ((index[parent], index[child]) for parent, child in self.hierarchy),
            ((index[a], index[b]) for a, b in self.exclusion),
        )

    def violations(self) -> list[Box]:
        """One box for each edge: the pair of values that it forbids."""
        return [Box.of({parent: (0,), child: (1,)}) for parent, child in self.hierarchy] + [
            Box.of({a: (1,), b: (1,)}) for a, b in self.exclusion
        ]

    def holds(self, columns: Columns | np.ndarray) -> np.ndarray:
        return ~reduce(np.logical_or, (box.holds(columns) for box in self.violations()), np.array(False))

    def describe(self, space: Space | None = None) -> str:
        return f"the rules of a graph of {len(self.labels):,} labels"


def as_event(event: EventLike | None) -> Event:
    """None stands for "anything"."""
    return event if isinstance(event, Event) else Box({} if event is None else event)


def at_least(count: int, events: Iterable[EventLike]) -> Event:
    """The event that `count` or more of `events` hold."""
    if not isinstance(count, Integral) or count < 0:
        raise InvalidInput(f"at_least needs a whole number that is 0 or more, not {count!r}.")
    if isinstance(events, Event | Mapping | str):
        raise InvalidInput("at_least needs a list of events, such as [{'a': 1}, {'b': 1}].")
    return AtLeast(int(count), map(as_event, events))


def conjuncts(event: Event) -> Sequence[Event]:
    return event.parts if isinstance(event, AtLeast) and event.count == len(event.parts) else [event]


def disjuncts(event: Event) -> Sequence[Event]:
    return event.parts if isinstance(event, AtLeast) and event.count == 1 else [event]


def all_of(events: Iterable[Event]) -> Event:
    parts = [part for event in events for part in conjuncts(event)]
    return AtLeast(len(parts), parts)


def any_of(events: Iterable[Event]) -> Event:
    return AtLeast(1, (part for event in events for part in disjuncts(event)))


def intersection(events: Iterable[Event]) -> Event:
    """All of some resolved events, with their boxes merged into one."""
    allowed: dict[int, tuple[int, ...]] = {}
    others = []
    for part in (part for event in events for part in conjuncts(event)):
        if isinstance(part, Box):
            shared = allowed.keys() & part.allowed.keys()
            common = {v: tuple(k for k in allowed[v] if k in part.allowed[v]) for v in shared}
            allowed |= part.allowed | common
        else:
            others.append(part)
    parts = [Box.of(allowed), *others] if allowed or not others else others
    return parts[0] if len(parts) == 1 else AtLeast(len(parts), parts)


def _choices(choice: Any) -> tuple[Any, ...]:
    if isinstance(choice, range) and choice[MAX_SIZE:]:
        raise TooLarge(f"An event lists more than {MAX_SIZE:,} values of one variable.")
    if isinstance(choice, list | set | range | KeysView | Iterator):
        return tuple(choice)
    if hasattr(choice, "tolist"):  # numpy and pandas
        return _choices(choice.tolist())
    return (choice,)


def _indices(space: Space, variable: int, labels: Sequence[Any]) -> tuple[int, ...]:
    if (
        len(labels) == 1
        and isinstance(labels[0], tuple | frozenset)
        and labels[0] not in space.values[variable]
    ):
        labels = tuple(labels[0])  # a tuple or a frozenset that is no value lists values
    return tuple(sorted({space.value(variable, label) for label in labels}))


def _measure(parts: Sequence[Event]) -> tuple[int, int]:
    depth = 1 + max((part.depth for part in parts), default=0)
    size = 1 + sum(part.size for part in parts)
    if depth > MAX_DEPTH:
        raise TooLarge(f"The event is nested more than {MAX_DEPTH} deep.")
    if size > MAX_SIZE:
        raise TooLarge(f"The event, written out, has more than {MAX_SIZE:,} parts.")
    return depth, size


def _joined(texts: Sequence[str], separator: str, most: int = 8) -> str:
    return separator.join([*texts[:most], f"… ({len(texts) - most:,} more)"] if len(texts) > most else texts)


ANYTHING = Box({})
