"""A claim is a statement, instances of it, and several routes to a value that it says must agree."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Generic, Literal, TypeVar

import numpy as np

from robustlp.claims.values import interesting
from robustlp.errors import InvalidInput, UnknownName, VerificationError, suggestion

Instance = TypeVar("Instance")


@dataclass(frozen=True, eq=False)
class Claim(Generic[Instance]):
    """On every instance, all `routes` give the same value; with `relation="<="`, they do not decrease.

    A route takes an instance and returns a value: a number, an array, a set, None, or a tuple or dict of
    values. A `Program` in any of these places stands for its optimum. A route may also be a generator that
    yields a program, or a list of them, and is sent the solutions. A route with programs runs once for each
    solver. A failed `require` or assertion, or a program with no optimum, refutes the claim.

    `generate(rng)` draws an instance, and `exhaustive()` lists some that always run. Those for which
    `applies` is false are left out. An `example` runs first, and is the one that a walk-through shows.
    `nontrivial(instance, value)` judges the first route's value: by default
    it must hold a number other than 0 and 1. `smaller(instance)` proposes simpler instances, and is by
    default the instance's own method of that name. `programs` and `solvers` are the functions or modules that
    the table of statements links to.
    """

    statement: str
    generate: Callable[[np.random.Generator], Instance] | None
    routes: Mapping[str, Callable[[Instance], Any]]
    _: KW_ONLY
    id: str = "conjecture"
    aliases: Sequence[str] = ()
    hypotheses: str = ""
    relation: Literal["==", "<="] = "=="
    trials: int = 100
    tolerance: float = 1e-7
    example: Instance | None = None
    exhaustive: Callable[[], Iterable[Instance]] = tuple
    applies: Callable[[Instance], Any] = lambda instance: True
    nontrivial: Callable[[Instance, Any], Any] = lambda instance, value: interesting(value)
    smaller: Callable[[Any], Iterable[Instance]] = lambda instance: getattr(instance, "smaller", tuple)()
    describe: Callable[[Instance], str] = str
    programs: Sequence[Any] = ()
    solvers: Sequence[Any] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.routes, Mapping) or not all(map(callable, self.routes.values())):
            raise InvalidInput('Give the routes by name, as in {"my formula": function, "LP": function}.')
        if len(self.routes) < 2:
            raise InvalidInput("A claim needs at least two routes, or nothing could contradict it.")
        if not isinstance(self.statement, str):
            raise InvalidInput("A claim starts with its statement: Claim(statement, generate, routes).")
        if self.generate is not None and not callable(self.generate):
            raise InvalidInput("`generate` must be a function from a numpy random generator to an instance.")
        if self.relation not in ("==", "<="):
            raise InvalidInput(f"The relation between routes is '==' or '<=', not {self.relation!r}.")
        if not 0 <= self.tolerance < np.inf:
            raise InvalidInput(f"The tolerance must be finite and at least 0, not {self.tolerance!r}.")

    def swapping(self, name: str, route: Callable[[Instance], Any]) -> "Claim[Instance]":
        """The same claim with one route replaced, to see whether a wrong variant is caught."""
        if name not in self.routes:
            raise UnknownName(f"{self.id} has no route {name!r}. {suggestion(name, self.routes)}")
        return replace(self, routes={**self.routes, name: route})


@dataclass(frozen=True, eq=False)
class Catalogue:
    """A paper's claims, and false `conjectures` that show what a refutation looks like.

    `command` runs it, and the file `tests` holds the wrong variant of each claim.
    """

    title: str
    command: str
    claims: Sequence[Claim[Any]]
    conjectures: Sequence[Claim[Any]] = ()
    tests: str = ""

    def select(self, name: str) -> Sequence[Claim[Any]]:
        """One claim, or all whose ids start with these words: "lemma-5.2" has two parts."""
        try:
            return [self[name]]
        except UnknownName:
            if parts := [claim for claim in self.claims if claim.id.startswith(f"{_spelled(name)}-")]:
                return parts
            raise

    def __getitem__(self, name: str) -> Claim[Any]:
        """By id or alias, also as a paper spells it: "Eq. (5.3)", "Thm. 4.1"."""
        known = {key: c for c in (*self.claims, *self.conjectures) for key in (c.id, *c.aliases)}
        for key in (name, _spelled(name)):
            if key in known:
                return known[key]
        raise UnknownName(f"There is no claim {name!r}. {suggestion(name, known)}")


_LONG = {
    "equation": "eq",
    "thm": "theorem",
    "lem": "lemma",
    "cor": "corollary",
    "prop": "proposition",
    "alg": "algorithm",
    "fig": "figure",
}


def _spelled(name: str) -> str:
    return "-".join(_LONG.get(word, word) for word in re.findall(r"[a-z]+|\d+(?:\.\d+)?", name.casefold()))


def require(condition: Any, failure: str) -> None:
    """In a route: a property that the proof promises. `failure` says what is wrong if it is false."""
    if not np.all(condition):
        raise VerificationError(failure)
