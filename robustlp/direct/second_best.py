"""Second-best MAP on a forest, by dynamic programming: the problem that Eq. (5.5) writes as an LP."""

from collections.abc import Sequence

import numpy as np

from robustlp.direct.field import Field
from robustlp.errors import InvalidInput
from robustlp.model.numbers import Number


def second_best(field: Field, x: Sequence[int]) -> tuple[Number, tuple[int, ...]]:
    """max λ(z) over z ≠ x, and an assignment that attains it.

    Any z ≠ x has a variable that differs from x, so the answer is the best max-marginal at a value other than
    x's. The pass down measures each by its regret: how far it falls short of the maximum.
    """
    below, choice, loss = list(field.nodes), {}, {}
    for (i, j), table in reversed(list(field.edges.items())):
        scores = table + below[i][:, None]
        choice[i], loss[i] = scores.argmax(axis=0), scores.max(axis=0) - scores
        below[j] = below[j] + scores.max(axis=0)
    regret, parent, via = {root: below[root].max() - below[root] for root in field.roots}, {}, {}
    for i, j in field.edges:
        total = loss[i] + regret[j]
        regret[i], via[i], parent[i] = total.min(axis=1), total.argmin(axis=1), j
    options = [
        (regret[i][value], i, value) for i in regret for value in range(len(regret[i])) if value != x[i]
    ]
    if not options:
        raise InvalidInput("Every variable has one value, so there is no second assignment.")
    _, i, value = min(options)
    z = {root: int(np.argmin(regret[root])) for root in field.roots} | {i: value}
    while i in parent:
        z[parent[i]], i = int(via[i][z[i]]), parent[i]
    for i, j in field.edges:
        z.setdefault(i, int(choice[i][z[j]]))
    assignment = tuple(z[i] for i in range(len(z)))
    return field(assignment), assignment
