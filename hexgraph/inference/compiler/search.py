"""Algorithm 1 with two additions: independent parts are solved apart, and each part is solved once."""

from hexgraph.inference.circuit import ONE, Builder, Circuit
from hexgraph.inference.compiler.budget import Budget
from hexgraph.inference.compiler.folding import Core, _induced, fold
from robustlp.junction.rules import Rules
from robustlp.junction.triangulation import _eliminate


def smallest_circuit(rules: Rules, budget: Budget) -> Circuit:
    builder = Builder(rules.count)
    return builder.finish(
        builder.product(list(enumerate(_search(core, builder, budget) for core in fold(rules, builder))))
    )


def _search(core: Core, builder: Builder, budget: Budget) -> int:
    rules = core.rules
    if rules.maximal:
        order = sorted(range(rules.count), key=lambda v: rules.dense.descendants[v].bit_count())
    else:
        around = [{*rules.parents[v], *rules.children[v], *rules.rivals[v]} - {v} for v in range(rules.count)]
        order = [v for v, _ in _eliminate([2] * rules.count, around, rules.count + 1)]
    rules, weights = _induced(rules, order), [core.weights[v] for v in order]
    above, below, excluded = rules.dense
    near = [
        sum(1 << u for u in {*rules.parents[v], *rules.children[v]}) | excluded[v] for v in range(rules.count)
    ]
    solved: dict[int, int] = {}

    def product(free: int, on: int) -> int:
        factors = []
        while free:
            v, before = free.bit_length() - 1, free
            todo = 1 << v
            free ^= todo
            while todo and free:
                u = todo.bit_length() - 1
                new = near[u] & free
                free, todo = free ^ new, todo ^ (new | 1 << u)
            part = before ^ free
            if part not in solved:
                budget.check(len(builder))
                high = product(part & ~(above[v] | excluded[v]), part & above[v])
                solved[part] = builder.gate(high, ONE, product(part & ~below[v], 0))
            factors.append((v, solved[part]))
        while on:
            u = on.bit_length() - 1
            on ^= 1 << u
            factors.append((u, weights[u]))
        return builder.product(sorted(factors))

    return product(sum(1 << v for v in range(rules.count) if not excluded[v] >> v & 1), 0)
