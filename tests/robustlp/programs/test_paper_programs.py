"""Each LP of the paper against a brute force that uses scipy and none of our code."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy.optimize import linprog

import robustlp as rl
from robustlp import programs
from robustlp.lp import Infeasible, Unbounded

CHAIN = [(2, 0), (0, 1), (3, 1)]
FORESTS = [CHAIN, [(0, 1), (2, 1), (1, 3), (1,)], [(0, 1), (2,), (3,), (1, 0)], [(0, 2), (3, 1)]]
WIDE = [(0, 1, 2), (3, 2, 1)]
CYCLE = [(0, 1), (1, 2), (2, 0), (2, 3)]


class Instance:
    """Tables of a random joint with zeros, and a peak at x."""

    def __init__(self, seed, scopes, floats=False):
        self.rng = rng = np.random.default_rng(seed)
        self.sizes, self.scopes = rng.integers(2, 4, 4), scopes
        self.x = {i: int(rng.integers(size)) for i, size in enumerate(self.sizes)}
        self.z = np.array(list(product(*map(range, self.sizes))))
        counts = rng.integers(0, 5, len(self.z)) * (rng.random(len(self.z)) < 0.5)
        counts[self.holds(self.x)] += rng.choice([1, counts.sum(), 3 * counts.sum()])
        self.p = counts / counts.sum()
        joint = (self.p if floats else counts).reshape(self.sizes)
        self.tables = {scope: np.einsum(joint, range(4), scope) for scope in scopes}
        self.mu = rl.Marginals(self.tables)
        cells = [
            zip(scope, cell, strict=True) for scope in scopes for cell in np.ndindex(*self.sizes[list(scope)])
        ]
        self.a = np.array([self.holds(dict(cell)) for cell in cells], float)
        self.box = {
            i: [v for v in range(k) if v == self.x[i] or rng.random() < 0.5] for i, k in enumerate(self.sizes)
        }
        self.observed = {int(i): self.x[i] for i in rng.permutation(4)[: rng.integers(4)]}

    def holds(self, box):
        return np.all([np.isin(self.z[:, i], v) for i, v in box.items()] + [self.z[:, 0] >= 0], axis=0)

    def maximum(self, f):
        return -linprog(-1.0 * f, A_eq=self.a, b_eq=self.a @ self.p).fun

    def least_ratio(self, f, given, **rows):
        """By Dinkelbach's iteration, which needs no change of variables."""
        rows = rows or {"A_eq": self.a, "b_eq": self.a @ self.p}
        p = self.p
        while True:
            ratio = (f * given) @ p / (given @ p)
            step = linprog((f - ratio) * given, **rows)
            if step.fun > -1e-11:
                return ratio
            p = step.x


def instances(shapes, count=24):
    return [Instance(seed, shapes[seed % len(shapes)], floats=seed % 3 == 0) for seed in range(count)]


def agree(pairs):
    """Programs and their true values, of which enough lie strictly between 0 and 1."""
    for program, truth in pairs:
        assert program.solve().value == pytest.approx(truth, abs=1e-9), program.name
    assert sum(1e-6 < truth < 1 - 1e-6 for _, truth in pairs) >= len(pairs) / 4


@pytest.mark.parametrize(
    ("number", "shapes"),
    [(number, [*FORESTS, WIDE, CYCLE]) for number in ("9", "3.1")]
    + [(number, [*FORESTS, WIDE]) for number in ("3.2", "3.3", "4.2")]
    + [(number, [CHAIN, [(0, 1), (1, 2), (2, 3), (3, 2), (1,)]]) for number in ("max-flow", "min-cut")],
)
def test_largest_probability_of_a_box(number, shapes):
    agree([(rl.paper_program(number, i.mu, i.box), i.maximum(i.holds(i.box))) for i in instances(shapes)])


def test_largest_probability_of_a_point():
    agree([(rl.paper_program(1.1, i.mu, i.x), i.maximum(i.holds(i.x))) for i in instances([CHAIN, CYCLE], 8)])


@pytest.mark.parametrize("number", ["3.2", "3.3", "4.1"])
def test_an_event_that_is_no_box(number):
    pairs = []
    for i in instances(FORESTS, 8):
        event, holds = rl.Event(i.x) | {0: 0, 2: 1}, i.holds(i.x) | i.holds({0: 0, 2: 1})
        pairs += [
            (rl.paper_program(number, i.mu, event, as_printed=flag), i.maximum(holds))
            for flag in (False, True)
        ]
    agree(pairs)


@pytest.mark.parametrize("number", ["4.2", "5.7"])
def test_a_box_without_a_point(number):
    pairs = []
    for i in instances(FORESTS):
        truth = i.maximum(i.holds(i.box) & ~i.holds(i.x))
        pairs.append((rl.paper_program(number, i.mu, rl.Event(i.box) & ~rl.Event(i.x)), truth))
        if not i.holds(i.box).all():
            pairs.append((rl.paper_program(number, i.mu, i.x, given=i.box), truth))
    agree(pairs)


@pytest.mark.parametrize("number", ["charnes-cooper", "5.1", "5.3", "5.6"])
def test_least_conditional_probability(number):
    shapes = FORESTS if number in ("5.3", "5.6") else [CHAIN, WIDE, CYCLE]
    agree(
        [
            (
                rl.paper_program(number, i.mu, i.x, i.observed),
                i.least_ratio(i.holds(i.x), i.holds(i.observed)),
            )
            for i in instances(shapes, 40)
        ]
    )


def test_second_best_map():
    for i in instances(FORESTS):
        field = i.rng.integers(-9, 9, len(i.a))
        scores = field @ i.a
        layout = i.mu.problem({}).layout
        best = scores.argmax()
        x = i.z[best, list(layout.space.names)]
        assert programs.second_best(layout, field, x).solve(exact=True).value == np.delete(scores, best).max()
        others = (i.a @ i.p @ i.a)[~i.holds(i.x)]
        assert rl.paper_program("Eq. (5.5)", i.mu, i.x).solve().value == pytest.approx(others.max())


def test_intervals_assumptions_and_linear_quantities():
    pairs = []
    for i in instances([CHAIN, CYCLE], 10):
        rule, fact = i.holds({0: 0, 1: 1}), i.holds({2: 0})
        share, f, given = fact @ i.p, 2.0 * i.holds(i.box) - i.holds({3: 0}), i.holds(i.observed)
        most = rule @ i.p + 0.01
        mu = rl.Marginals({scope: table / table.sum() for scope, table in i.tables.items()}, tolerance=0.01)
        mu = mu.assuming({0: 0, 1: 1}, between=(0, most)).assuming({2: 0}, between=(share / 2, 1))
        rows = {
            "A_ub": np.vstack([i.a, -i.a, rule, -1.0 * fact]),
            "b_ub": np.r_[i.a @ i.p + 0.01, 0.01 - i.a @ i.p, most, -share / 2],
            "A_eq": np.ones((1, len(i.z))),
            "b_eq": [1],
        }
        problem = mu.problem(2 * rl.P(i.box) - rl.P({3: 0}), i.observed)
        for build in (programs.whole_joint, programs.charnes_cooper):
            pairs.append((build(problem, "lower"), i.least_ratio(f, given, **rows)))
            pairs.append((build(problem, "upper"), -i.least_ratio(-f, given, **rows)))
    agree(pairs)


def of_records(records, scopes):
    joint = np.zeros((2,) * len(records[0]), int)
    np.add.at(joint, tuple(np.array([list(map(int, record)) for record in records]).T), 1)
    return rl.Marginals({scope: np.einsum(joint, range(joint.ndim), scope) for scope in scopes})


def value(*arguments, **options):
    return rl.paper_program(*arguments, **options).solve(exact=True).value


def test_relaxations_are_loose_on_a_cycle():
    mu, zeros = of_records(["001", "010", "100"], [(0, 1), (1, 2), (0, 2)]), {0: 0, 1: 0, 2: 0}
    assert [value(number, mu, zeros) for number in ("9", "3.2", "3.3", "4.2")] == [0] + [Fraction(1, 3)] * 3


def test_the_misprints_change_the_value():
    mu = of_records(["000"] * 4 + ["001", "100"], [(0, 1), (1, 2)])
    question = (mu, {1: 0}, {0: 0, 2: 0})
    assert value("5.6", *question) == value("5.3", *question) == 1
    assert value("5.6", *question, as_printed=True) == Fraction(4, 5)
    mu = of_records(["00", "11"], [(0, 1)])
    assert value("5.3", mu, {0: 0}, {1: 0}) == 1
    gaps = [
        value("5.3", i.mu, i.x, i.observed) - value("5.3", i.mu, i.x, i.observed, as_printed=True)
        for i in (Instance(seed, CHAIN) for seed in range(20))
    ]
    assert min(gaps) == 0 < max(gaps)


def test_an_impossible_condition():
    question = (of_records(["000", "111"], [(0, 1), (1, 2)]), {1: 0}, {0: 0, 2: 1})
    for number, error in [
        ("charnes-cooper", Infeasible),
        ("5.3", Infeasible),
        ("5.1", Unbounded),
        ("5.6", Unbounded),
    ]:
        with pytest.raises(error):
            value(number, *question)


def test_every_row_and_column_has_a_label():
    i = Instance(1, [*CHAIN, (1, 0)])
    conditional = ["5.1", "5.3", "5.6", "5.7", "charnes-cooper"]
    for number in ["9", "1.1", "3.1", "3.2", "3.3", "4.2", "5.5", "max-flow", "min-cut", *conditional]:
        program = rl.paper_program(number, i.mu, i.x, {3: i.x[3]} if number in conditional else None)
        for block in (*program.variables.values(), *program.constraints.values()):
            labels = block.labels() if callable(block.labels) else block.labels
            assert block.size == 1 if labels is None else len(labels) == block.size


def test_refusals_name_their_cause():
    star, wide = Instance(0, FORESTS[1]), Instance(0, WIDE)
    long_chain = rl.Marginals({(i, i + 1): [[1, 1], [1, 1]] for i in range(200)})
    for error, message, arguments in [
        (rl.NotApplicable, "1 has 3 neighbours", ("max-flow", star.mu, star.x)),
        (rl.NotApplicable, "one or two variables", ("5.3", wide.mu, wide.x)),
        (rl.NotApplicable, "one value for every variable", ("1.1", star.mu, {0: 0})),
        (rl.NotApplicable, "without a condition", ("3.2", star.mu, {0: 0}, {1: 0})),
        (rl.NotApplicable, "needs a box", ("4.2", star.mu, rl.Event({0: 0}) | {1: 0})),
        (rl.UnknownName, "no LP '5.4'", ("5.4", star.mu, star.x)),
        (rl.TooLarge, r"about 10\^6", ("9", long_chain, {0: 0})),
    ]:
        with pytest.raises(error, match=message):
            rl.paper_program(*arguments)
    assert value("3.3", long_chain, dict.fromkeys(range(199), 0)) == Fraction(1, 4)
