"""That a witness is a joint distribution which fits all that is known, and attains the claimed value.

A witness is a sum of trees. In each, a clique's variables are drawn from its table given what it shares with
its parent. Where neighbouring cliques agree, each table is then a marginal of the whole.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product

from robustlp.check.document import Claim, Number, Proof, State, Terms
from robustlp.check.events import ANYTHING, Event, clauses
from robustlp.check.sweep import Goal, Semiring, Tree, sweep
from robustlp.errors import VerificationError

# Pairs (probability, expectation).
EXPECTATION = Semiring(
    (1, 0),
    lambda a, b: (a[0] * b[0], a[0] * b[1] + a[1] * b[0] if a[1] or b[1] else 0),
    lambda a, b: (a[0] + b[0], a[1] + b[1]),
)
ROUNDING = 1e-8


def check_witness(proof: Proof, claim: Claim) -> Number:
    """Returns the probability of the condition under the witness."""
    trees = [Tree(cliques, "witness") for cliques in claim.witness or []]
    for tree in trees:
        if missing := [name for variable, name in enumerate(proof.names) if variable not in tree.containing]:
            raise VerificationError(f"The witness leaves out {missing[0]}.")
        for clique in tree.cliques:
            for state, mass in clique.rows:
                if mass < 0:
                    cell = proof.cell_name(clique.variables, state)
                    raise VerificationError(f"The witness gives {cell} the negative mass {mass}.")
    drawn = [[_conditional_rows(tree, i) for i in range(len(tree.cliques))] for tree in trees]

    def expect(terms: Terms, given: Event) -> tuple[Number, Number]:
        """P(given), and E[terms · 1[given]]."""
        one = EXPECTATION.one
        goals = [Goal(given, (None, one)), *(Goal(event, (one, (1, weight))) for weight, event in terms)]
        sums = [
            sweep(t, rows.__getitem__, goals, EXPECTATION) or (0, 0)
            for t, rows in zip(trees, drawn, strict=True)
        ]
        return sum(mass for mass, _ in sums), sum(value for _, value in sums)

    condition, numerator = expect(proof.terms, proof.given)

    def within(low: Number, value: Number, high: Number) -> bool:
        """An error in floats counts against the number itself, or against the condition, however small."""
        slack = 0 if proof.exact else ROUNDING * max(abs(value), condition)
        return bool(low - slack <= value <= high + slack)

    for tree in trees:
        for i, clique in enumerate(tree.cliques[:-1]):
            shared = tree.separators[i]
            own, parents = _margin(tree, i, shared), _margin(tree, clique.parent, shared)
            for state in sorted({*own, *parents}):
                if not within(own[state], parents[state], own[state]):
                    raise VerificationError(
                        f"Cliques {i} and {clique.parent} of the witness disagree on "
                        f"{proof.cell_name(shared, state)}: {own[state]} against {parents[state]}."
                    )
    total = sum(mass for tree in trees for _, mass in tree.cliques[-1].rows)
    if not within(proof.mass[0], total, proof.mass[1]):
        raise VerificationError(f"The witness sums to {total}, not {_range(*proof.mass)}.")
    for table in proof.tables:
        homes = [next(iter(tree.homes(table.scope)), -1) for tree in trees]
        if -1 in homes:
            raise VerificationError(
                f"No clique of the witness holds {[proof.names[i] for i in table.scope]}."
            )
        margins = [_margin(tree, home, table.scope) for tree, home in zip(trees, homes, strict=True)]
        states = product(*(range(proof.sizes[variable]) for variable in table.scope))
        for state, low, high in zip(states, table.low, table.high, strict=True):
            if not within(low, mass := sum(margin.get(state, 0) for margin in margins), high):
                raise VerificationError(
                    f"The witness gives P({proof.cell_name(table.scope, state)}) = {mass}, "
                    f"but its table says {_range(low, high)}."
                )
    for event in proof.support:
        _, broken = expect([(1, ["not", clause]) for clause in clauses(event)], ANYTHING)
        if not within(0, broken, 0):
            raise VerificationError(f"The witness breaks the assumption {proof.describe(event)}.")
    for terms, given, low, high in proof.assumptions:
        mass, value = expect(terms, given)
        if not within(low * mass, value, high * mass):
            raise VerificationError(
                f"The witness gives {proof.quantity(terms, given)} = {value / mass}, not {_range(low, high)}."
            )
    if not condition > 0:
        raise VerificationError("The condition has probability 0 under the witness.")
    if not abs(numerator / condition - claim.value) <= proof.precision(claim):
        raise VerificationError(f"The witness attains {numerator / condition}, not {claim.value}.")
    return condition


def _margin(tree: Tree, i: int, variables: Sequence[int]) -> dict[State, Number]:
    margin: dict[State, Number] = defaultdict(int)
    project = tree.project(i, variables)
    for state, mass in tree.cliques[i].rows:
        margin[project(state)] += mass
    return margin


def _conditional_rows(tree: Tree, i: int) -> list[tuple[State, tuple[Number, Number]]]:
    """Clique i's table given what it shares with its parent. The root's is left as it is."""
    clique, shared = tree.cliques[i], tree.project(i, tree.separators[i])
    margin: dict[State, Number] = _margin(tree, i, tree.separators[i]) if clique.parent >= 0 else {(): 1}
    return [(state, (mass / margin[shared(state)], 0)) for state, mass in clique.rows if mass]


def _range(low: Number, high: Number) -> str:
    return str(low) if low == high else f"between {low} and {high}"
