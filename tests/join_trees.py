"""Random tables on join trees, and bounds on them by an independent LP over the whole joint."""

import numpy as np
from scipy.optimize import linprog

import robustlp as rl


def forest_scopes(rng, n):
    """Pairs in any order and orientation, with some components, repeated scopes and single variables."""
    names = rng.permutation(n).tolist()
    chain = rng.random() < 0.3
    scopes = [
        (names[i], names[i - 1 if chain else rng.integers(i)]) for i in range(1, n) if rng.random() < 0.92
    ]
    scopes += [scope[::-1] for scope in scopes if rng.random() < 0.1]
    scopes += [(v,) for v in names if rng.random() < (0.1 if any(v in scope for scope in scopes) else 0.8)]
    return [scopes[k] for k in rng.permutation(len(scopes))] or [(0,)]


def class_scopes(rng, n):
    """A forest for each value of the last variable."""
    scopes = [(*scope, n - 1) for scope in forest_scopes(rng, n - 1)]
    return [tuple(rng.permutation(scope).tolist()) for scope in scopes]


def wide_scopes(rng, n):
    scopes = [(0, 1)]
    for v in range(2, n):
        shared = [u for u in scopes[rng.integers(len(scopes))] if rng.random() < 0.7][:2]
        scopes.append(tuple(rng.permutation([*shared, v]).tolist()))
    return scopes


def peaked_counts(rng, sizes):
    """A sparse joint with a peak at x, and x. Without the peak, I is nearly always 0."""
    counts = np.zeros(sizes, int)
    records = rng.integers(0, sizes, (rng.choice([2, 6, 20, 60]), len(sizes)))
    np.add.at(counts, tuple(records.T), rng.integers(1, 6, len(records)))
    x = tuple(rng.integers(0, sizes).tolist())
    counts[x] += int(counts.sum() * rng.choice([0, 0.5, 2, 6]))
    return counts, x


def marginals_of(joint, scopes):
    tables = {scope: np.einsum(joint, range(joint.ndim), scope) for scope in scopes}
    return rl.Marginals(tables, values={v: range(size) for v, size in enumerate(joint.shape)})


def random_box(rng, sizes, mentioned=0.85):
    return {
        v: rng.permutation(size)[: max(1, size - rng.choice([1, 1, 1, 2]))].tolist()
        for v, size in enumerate(sizes)
        if rng.random() < mentioned
    }


def brute_force(problem, end):
    """Charnes–Cooper over the whole joint. None if the condition is impossible."""
    z = np.indices(problem.space.sizes).reshape(len(problem.space), -1)
    layout, everywhere = problem.layout, np.ones(z.shape[1])
    given = problem.given.holds(z) * everywhere
    f = sum(float(weight) * event.holds(z) for weight, event in problem.terms) * given
    rows = [np.append(everywhere, -1)[None]]
    for t, scope in enumerate(layout.scopes):
        cells = problem.tables[t].ravel().astype(float)
        hits = np.ravel_multi_index(z[list(scope)], layout.shapes[t]) == np.arange(len(cells))[:, None]
        rows.append(np.column_stack([hits, -cells]))
    matrix, sign = np.vstack([*rows, np.append(given, 0)]), 1 if end == "lower" else -1
    result = linprog(sign * np.append(f, 0), A_eq=matrix, b_eq=np.arange(len(matrix)) == len(matrix) - 1)
    return sign * result.fun if result.success else None
