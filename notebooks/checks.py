"""Marks the exercises: `check("1.1", answer)`. It works the answers out, so reading it may spoil them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise, product
from typing import Any

import cvxpy as cp
import numpy as np

import hexgraph as hx
import robustlp as rl

ROUNDING = 1e-7
Marker = Callable[[Any], None]


class Blank(Exception):
    """The exercise has not been tried."""


class Wrong(Exception):
    """The message says why, without giving the answer away."""


def check(exercise: str, answer: Any) -> None:
    """Prints whether the answer is correct and, if it is not, what is wrong with it."""
    if str(exercise) not in MARKERS:
        raise ValueError(f"There is no exercise {exercise}. Choose from {', '.join(MARKERS)}.")
    try:
        MARKERS[str(exercise)](given(answer))
    except Blank:
        print(f"{exercise}: no answer yet.")
    except Wrong as reason:
        print(f"{exercise}: not yet. {reason}")
    else:
        print(f"{exercise}: correct.")


# Kinds of answers


def given(answer: Any) -> Any:
    if answer is None:
        raise Blank
    return answer


def need(condition: Any, otherwise: str) -> None:
    if not np.all(condition):
        raise Wrong(otherwise)


def numbers(answer: Any, shape: tuple[int, ...], form: str) -> np.ndarray:
    need(not isinstance(answer, cp.Expression | cp.Problem), "Solve the problem, and give its `.value`.")
    try:
        array = np.array(answer, float)
    except (TypeError, ValueError):
        raise Wrong(f"Give {form}.") from None
    need(array.shape == shape and np.isfinite(array), f"Give {form}.")
    return array


def one_of(pairs: Sequence[Any], pair: Any) -> Any:
    """An arc, an edge or a cell, with its two parts in either order."""
    found = [
        known for known in pairs if isinstance(pair, tuple | list) and tuple(pair) in (known, known[::-1])
    ]
    need(len(found), f"{pair!r} is not one of {list(pairs)}.")
    return found[0]


def by_name(answer: Any, names: Sequence[Any]) -> np.ndarray:
    """A dict of multipliers as a vector, with 0 for the names that it leaves out."""
    need(isinstance(answer, Mapping), f"Give a dict, such as {{{names[0]}: 1}}.")
    answer = {one_of(names, name): multiplier for name, multiplier in answer.items()}
    return numbers([answer.get(name, 0) for name in names], (len(names),), "a number for each key")


def number(expected: Callable[[], Any], hint: str, within: float = 0.01) -> Marker:
    def mark(answer: Any) -> None:
        error = numbers(answer, (), "one number") - float(expected())
        need(abs(error) <= within, f"That is too {'high' if error > 0 else 'low'}. {hint}")

    return mark


def for_each(names: Sequence[Any], slack: np.ndarray, failure: str) -> None:
    """An inequality for each name: no slack may be negative."""
    for name, room in zip(names, slack, strict=True):
        need(room >= -ROUNDING, failure.format(name))


def optimal(value: float, best: Any) -> None:
    need(abs(value - float(best)) < 1e-4, f"That is valid, and gives {value:g}. There is a better one.")


def solves_to(problem: Any, expected: float, hint: str) -> None:
    need(isinstance(given(problem), cp.Problem), "Return a cp.Problem, without solving it.")
    need(problem.is_lp(), "That is not a linear program.")
    value = problem.solve(solver=cp.HIGHS)
    need(
        np.isclose(value, expected), f"On a test it gives {value:.4g}, and should give {expected:.4g}. {hint}"
    )


def functions(mark: Marker) -> Marker:
    def marked(answer: Any) -> None:
        need(callable(answer), "Give the function itself, without calling it.")
        mark(answer)

    return marked


# Data


def titanic(*scopes: tuple[str, ...]) -> Any:
    return rl.Marginals.from_data(rl.datasets.titanic(), scopes, weights="count")


def berkeley(*scopes: tuple[str, ...]) -> Any:
    return rl.Marginals.from_data(rl.datasets.berkeley(), scopes, weights="count")


def counts(frame: Any, *scopes: tuple[str, ...]) -> dict[Any, int]:
    return {cell: n for scope in scopes for cell, n in frame.groupby(list(scope))["count"].sum().items()}


def random_programs() -> Iterator[tuple[np.ndarray, ...]]:
    """A, b, c and d, all positive."""
    rng = np.random.default_rng(0)
    for shape in [(3, 4), (5, 2), (4, 4), (2, 5)]:
        yield tuple(rng.integers(1, 10, size) for size in (shape, shape[0], shape[1], shape[1]))


# Lesson 1


def adult_male_deaths() -> float:
    mu = titanic(("Sex",), ("Age",), ("Survived",))
    return 2201 * rl.lower(mu, {"Sex": "Male", "Age": "Adult", "Survived": "No"}).value


def male_survivors_proof(answer: Any) -> None:
    y = numbers(answer, (3,), "three numbers")
    kinds = ["female, survived", "female, died", "male, survived", "male, died"]
    slack = np.array([[1, 0, 0], [1, 0, 1], [1, 1, 0], [1, 1, 1]]) @ y - [0, 0, 1, 0]
    for_each(kinds, slack, 'Your inequality fails for the kind "{}".')
    best = rl.upper(titanic(("Sex",), ("Survived",)), {"Sex": "Male", "Survived": "Yes"})
    optimal(y @ [2201, 1731, 1490], 2201 * best.value)


def dual_of_a_maximum(dual_of: Any) -> None:
    for A, b, c, _ in random_programs():
        x, dual = rl.Variable("x", len(c), nonneg=True), dual_of(A, b, c)
        expected = rl.Program.maximize(c @ x, {"rows": A @ x <= b}).solve().value
        solves_to(dual, expected, "Which sign may each multiplier have, and which way do the rows point?")
        need(isinstance(dual.objective, cp.Minimize), "The best upper bound is the smallest one.")
        size = sum(variable.size for variable in dual.variables())
        need(size == len(b), "The dual has one variable for each row of A.")


# Lesson 2

GROUPS = {"female": 470, "first": 325, "child": 109}
OVERLAPS = ["female and first only", "female and child only", "first and child only", "all three"]
MEMBERS = np.array([[1, 1, 0], [1, 0, 1], [0, 1, 1], [1, 1, 1]])


def most_in_two(sizes: Sequence[int], total: int) -> float:
    mu = rl.Marginals({(group,): [total - size, size] for group, size in zip("abc", sizes, strict=True)})
    return total * rl.upper(mu, rl.at_least(2, [{group: 1} for group in "abc"])).value


def cheapest_cover(answer: Any) -> None:
    weights, sizes = numbers(answer, (3,), "a list of three weights"), list(GROUPS.values())
    need(weights >= 0, "No weight may be negative.")
    for_each(OVERLAPS, MEMBERS @ weights - 1, 'The kind "{}" is covered less than once.')
    optimal(weights @ sizes, most_in_two(sizes, 2201))


def largest_packing(answer: Any) -> None:
    people, sizes = numbers(answer, (4,), "four numbers of people"), list(GROUPS.values())
    need(people >= 0, "No number of people may be negative.")
    for_each(list(GROUPS), sizes - people @ MEMBERS, 'The group "{}" is overfilled.')
    optimal(people.sum(), most_in_two(sizes, 2201))


# Lesson 3

DEPARTMENTS = "ABCDEF"
ARCS = [arc for dept in DEPARTMENTS for arc in [("Female", dept), (dept, "Admitted")]]


def capacities() -> np.ndarray:
    cells = counts(rl.datasets.berkeley(), ("Gender", "Dept"), ("Dept", "Admit"))
    return np.array([cells[arc] for arc in ARCS]).reshape(-1, 2)


def women_admitted(more_in_c: int = 0) -> int:
    arcs = capacities()
    arcs[DEPARTMENTS.index("C"), 1] += more_in_c
    return arcs.min(axis=1).sum()


def minimum_cut(answer: Any) -> None:
    need(isinstance(answer, list | tuple | set), "Give a list of arcs.")
    chosen = [one_of(ARCS, arc) for arc in answer]
    cut = np.reshape([arc in chosen for arc in ARCS], (-1, 2))
    for_each(DEPARTMENTS, cut.sum(axis=1) - 1, "The path through department {} is not cut.")
    optimal(capacities()[cut].sum(), women_admitted())


def best_heights(answer: Any) -> None:
    heights = numbers(answer, (6,), "a list of six heights")
    weights = np.maximum(0, np.column_stack([1 - heights, heights]))
    optimal((weights * capacities()).sum(), women_admitted())


def top_bars() -> float:
    from sklearn.datasets import load_digits

    row = np.digitize(load_digits().images[:, 0, 2:6], [1, 9]).T
    tables = {
        (i, j): np.bincount(3 * row[i] + row[j], minlength=9).reshape(3, 3) for i, j in pairwise(range(4))
    }
    return row.shape[1] * rl.upper(rl.Marginals(tables), {i: [1, 2] for i in range(4)}).value


# Lesson 4

REPORT = ("Class", "Survived"), ("Sex", "Survived")


def crew_bound() -> Any:
    return rl.lower(titanic(*REPORT), {"Survived": "No"}, given={"Class": "Crew", "Sex": "Male"})


def crew_males() -> float:
    ship = crew_bound().witness.to_frame()
    return 2201 * ship.query("Class == 'Crew' and Sex == 'Male'").iloc[:, -1].sum()


def crew_proof(answer: Any) -> None:
    cells, v = counts(rl.datasets.titanic(), *REPORT), crew_bound().value
    y = dict(zip(cells, by_name(answer, list(cells)), strict=True))
    kinds = list(product(["1st", "2nd", "3rd", "Crew"], ["Female", "Male"], ["No", "Yes"]))
    slack = [
        ((fate == "No") - v) * ((c, s) == ("Crew", "Male")) - y[c, fate] - y[s, fate] for c, s, fate in kinds
    ]
    for_each(kinds, np.array(slack), "For the kind {}, your multipliers add up to more than the bet wins.")
    total = sum(y[cell] * count for cell, count in cells.items())
    need(total >= -1e-4, f"The inequality holds, but its sum b·y is {total:.4g}, and must be at least 0.")


def ratio_as_lp(as_lp: Any) -> None:
    for A, b, c, d in random_programs():
        # Dinkelbach's iteration, so that the marker does not hold the transformation.
        x, ratio, previous = rl.Variable("x", len(c), nonneg=True), 1 / 2, 0.0
        while ratio > previous + ROUNDING:
            best = rl.Program.maximize((c - ratio * d) @ x, {"rows": A @ x <= b}).solve().primal["x"]
            previous, ratio = ratio, (c @ best + 1) / (d @ best + 2)
        solves_to(as_lp(A, b, c, d), ratio, "Multiply the numerator, the denominator and each row by τ.")


# Lesson 5


def local_male_survivors() -> float:
    mu = titanic(("Class", "Sex"), *REPORT)
    box = {"Class": ["2nd", "3rd"], "Sex": "Male", "Survived": "Yes"}
    return 2201 * rl.paper_program("4.2", mu, box).solve().value


def farkas_proof(answer: Any) -> None:
    y = numbers(answer, (12,), "a flat list of 12 numbers")
    need(y.any(), "With every multiplier 0, b·y is 0. It must be positive.")
    tm, ms, ts = (y / abs(y).max()).reshape(3, 2, 2)
    kinds = list(product([0, 1], repeat=3))
    slack = np.array([-(tm[t, m] + ms[m, s] + ts[t, s]) for t, m, s in kinds])
    for_each(kinds, slack, "For the kind (T, M, S) = {}, your multipliers add up to more than 0.")
    total = y @ [45, 5, 5, 45, 45, 5, 5, 45, 35, 15, 15, 35]
    need(
        total > 1e-4 * abs(y).max(),
        f"The inequality holds, but its sum b·y is {total:g}, and must be positive.",
    )


def glues(glue: Any) -> None:
    rng = np.random.default_rng(0)
    for shape in [(2, 2, 2), (2, 3, 4), (4, 3, 2)]:
        people = rng.integers(1, 50, shape)
        first, second = people.sum(axis=2), people.sum(axis=0)
        joint = numbers(given(glue(first, second)), shape, f"back an array of shape {shape} on this test")
        need(joint >= -ROUNDING, "Your table has a negative cell.")
        need(np.isclose(joint.sum(axis=2), first), "Summed over w, your table is not `first`.")
        need(np.isclose(joint.sum(axis=0), second), "Summed over u, your table is not `second`.")


# Lesson 6

CHILDREN = {
    "animal": ["domestic animal", "canine", "feline"],
    "canine": ["dog", "wolf"],
    "feline": ["domestic cat"],
    "domestic animal": ["dog", "domestic cat"],
    "dog": ["husky"],
}
HIERARCHY = [(parent, child) for parent, children in CHILDREN.items() for child in children]
EXCLUSION = [("canine", "feline"), ("dog", "wolf")]


def animals(*more: tuple[str, str]) -> Any:
    hierarchy = [*HIERARCHY, *more]
    return hx.HexGraph(
        list(dict.fromkeys(label for edge in hierarchy for label in edge)), hierarchy, EXCLUSION
    )


def dead_label_proof(answer: Any) -> None:
    new = [("husky", "wolfdog"), ("wolf", "wolfdog")]
    edges, labels = [*HIERARCHY, *new, *EXCLUSION], animals(*new).labels
    weights = by_name(answer, edges)
    need(weights >= 0, "The rows are inequalities, so no multiplier may be negative.")
    rows = [[(k == v) + (k == u) * (1 if (u, v) in EXCLUSION else -1) for k in labels] for u, v in edges]
    slack = weights @ rows - [label == "wolfdog" for label in labels]
    for_each(
        labels, slack, 'In the sum of your rows, the coefficient of "{}" is too small: flow is stuck there.'
    )
    optimal(weights[-len(EXCLUSION) :].sum(), 1 / 2)


def seven_rivals() -> float:
    return hx.programs.map_edge_polytope(hx.HexGraph(range(7), exclusion="maximal"), [1] * 7).solve().value


# Lesson 7

ADMISSIONS = ("Dept", "Admit"), ("Gender", "Admit")


def rejected_as_printed() -> float:
    given = {"Dept": "A", "Gender": "Male"}
    program = rl.paper_program("5.3", berkeley(*ADMISSIONS), {"Admit": "Admitted"}, given, as_printed=True)
    solution = program.solve().primal
    return 4526 * solution["τ̃"].item() / solution["τ_μ"].item()


def broken_cell(answer: Any) -> None:
    cells = counts(rl.datasets.berkeley(), *ADMISSIONS)
    answer = one_of(list(cells), answer)
    need(
        set(answer) <= {"A", "Male", "Rejected"}, "That cell does not count the rejected men of department A."
    )
    need(cells[answer] < rejected_as_printed(), f"That cell has {cells[answer]} people: room for them all.")


def repairs(bound: Any) -> None:
    admissions = counts(rl.datasets.berkeley(), ("Dept", "Gender", "Admit"))
    real = [admissions[z] for z in product(DEPARTMENTS, ["Male", "Female"], ["Admitted", "Rejected"])]
    populations, rng = {"Berkeley": np.reshape(real, (6, 2, 2))}, np.random.default_rng(0)
    for trial in range(20):
        people = rng.integers(1, 10, rng.integers(2, 5, 3))
        people[0, 0, 0] += people.sum() // 2
        populations[f"random case {trial + 1}"] = people
    for name, people in populations.items():
        left, right = people.sum(axis=1), people.sum(axis=0)
        mu, condition = rl.Marginals({("i", "z"): left, ("j", "z"): right}), {"i": 0, "j": 0}
        value, true = bound(left, right), rl.lower(mu, {"z": 0}, given=condition).value
        if name == "Berkeley":
            printed = rl.paper_program("5.3", mu, {"z": 0}, condition, as_printed=True).solve().value
            need(
                not np.isclose(value, printed),
                "Berkeley still has the printed value: no new row binds there.",
            )
        fault = "Rows are still missing." if value < true else "One of your rows forbids a real population."
        tables = f"left = {left.tolist()} and right = {right.tolist()}"
        need(
            np.isclose(value, true), f"{fault} On {name}, with {tables}, you get {value:.4f}, not {true:.4f}."
        )


MARKERS: dict[str, Marker] = {
    "1.1": number(adult_male_deaths, "At most how many people are not adult males who died?"),
    "1.2": male_survivors_proof,
    "1.3": functions(dual_of_a_maximum),
    "2.1": cheapest_cover,
    "2.2": largest_packing,
    "2.3": number(
        lambda: GROUPS["female"] + GROUPS["first"], "Write the cost of both covers, and equate them."
    ),
    "2.4": number(lambda: most_in_two([1835, 1755, 933], 4526), "Solve the cover LP, and do not round."),
    "3.1": minimum_cut,
    "3.2": best_heights,
    "3.3": number(lambda: women_admitted(400), "Is your cut still the cheapest?"),
    "3.4": number(top_bars, "Put the four pixels in a DataFrame, as we did with the five."),
    "4.1": number(lambda: crew_bound().value, "Both c and d must change.", within=0.001),
    "4.2": number(crew_males, "τ is 1 over the denominator."),
    "4.3": crew_proof,
    "4.4": functions(ratio_as_lp),
    "5.1": number(local_male_survivors, "The box gives each of Class, Sex and Survived a list of positions."),
    "5.2": farkas_proof,
    "5.3": functions(glues),
    "6.1": number(lambda: animals(("dog", "puppy")).count_states(), "In which states can a puppy be on?"),
    "6.2": dead_label_proof,
    "6.3": number(seven_rivals, "Try giving every label the same value."),
    "7.1": number(rejected_as_printed, "A share is τ_μ times a number of people.", within=0.5),
    "7.2": broken_cell,
    "7.3": functions(repairs),
}
