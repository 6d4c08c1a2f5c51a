"""The proofs' objects written out in full, so that checking them takes nothing but sums."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from robustlp.claims import note, require
from robustlp.claims.rcp.case import Case, components
from robustlp.lp import Program
from robustlp.lp.numbers import floats
from robustlp.model.tables import Scope
from robustlp.proof.evidence import Component

SLACK = 1e-6  # far above the solvers' error, and far below the share of one record

# A table for each scope, and one for each single variable: the paper's μ, or its μ̃.
Margins = Mapping[Scope, np.ndarray]


def margins(case: Case, p: np.ndarray) -> Margins:
    variables = range(len(case.sizes))
    return {scope: np.einsum(p, variables, scope) for scope in (*((i,) for i in variables), *case.scopes)}


def known(case: Case) -> Margins:
    return margins(case, case.counts / case.total)


def flat(case: Case, tables: Margins) -> np.ndarray:
    """One number for each cell of the known tables."""
    return np.concatenate([tables[scope].ravel() for scope in case.scopes])


def summed(sizes: Sequence[int], terms: Margins) -> np.ndarray:
    """λ(z) for every z."""
    z = np.indices(sizes)
    return sum((table[tuple(z[list(scope)])] for scope, table in terms.items()), np.zeros(sizes))


def function(case: Case, cells: np.ndarray) -> np.ndarray:
    """λ(z) for every z, from a multiplier for each cell."""
    return summed(
        case.sizes, {s: case.mu.observations.layout.table(cells, t) for t, s in enumerate(case.scopes)}
    )


def at(table: np.ndarray, scope: Scope, x: Sequence[int]) -> Any:
    return table[tuple(x[i] for i in scope)]


def tilde_i(tables: Margins, x: Sequence[int], variables: Iterable[int] | None = None) -> Any:
    """Ĩ(x; μ) = Σ (1 − d_i) μ_i(x_i) + Σ μ_ij(x_i, x_j), on all variables or on the subgraph of some."""
    nodes = set(range(len(x)) if variables is None else variables)
    edges = [scope for scope in tables if len(scope) == 2 and nodes.issuperset(scope)]
    singles = sum((1 - sum(i in edge for edge in edges)) * tables[(i,)][x[i]] for i in nodes)
    return singles + sum(at(tables[edge], edge, x) for edge in edges)


def forced(case: Case) -> float:
    """I(x; μ) on a forest, computed in whole counts."""
    trees = components(range(len(case.sizes)), case.scopes)
    return max(0, tilde_i(margins(case, case.counts), case.point) - (trees - 1) * case.total) / case.total


def possible(case: Case) -> np.ndarray:
    """The assignments that meet no empty cell. Without cycles, these are the ones that some joint has."""
    return summed(case.sizes, {scope: table == 0 for scope, table in case.tables.items()}) == 0


def markov(case: Case, tables: Margins) -> np.ndarray:
    """p(u) = μ̃_r(u_r) Π μ̃_i,pa(i)(u_i, u_pa(i)) / μ̃_pa(i)(u_pa(i)), where each edge is (parent, child)."""
    z = np.indices(case.sizes)
    p = tables[(0,)][z[0]]
    for parent, child in case.scopes:
        p = p * share(tables[parent, child][z[parent], z[child]], tables[(parent,)][z[parent]])
    return p


def share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.divide(part, whole, out=np.zeros(part.shape), where=whole > SLACK / 100)


def completed(case: Case, part: np.ndarray) -> np.ndarray:
    """A joint on a tree that contains `part`. What is left of the tables is consistent, so it has a joint."""
    used = margins(case, part)
    rest = {scope: table - used[scope] for scope, table in known(case).items()}
    require([(table > -SLACK).all() for table in rest.values()], "the mass exceeds a table's cell")
    return fitting(case, part + markov(case, {scope: table.clip(0) for scope, table in rest.items()}))


def written_out(case: Case, parts: Sequence[Component]) -> np.ndarray:
    """The measure that some junction trees of cliques stand for."""
    p = np.zeros(case.sizes)
    for component in parts:
        rows: list[tuple[dict[int, int], float]] = [({}, 1.0)]
        for clique in reversed(component):
            shared = [v for v in clique.variables if rows and v in rows[0][0]]
            options = defaultdict(list)
            for state, mass in zip(clique.states.tolist(), clique.mass.tolist(), strict=True):
                own = dict(zip(clique.variables, state, strict=True))
                options[tuple(own[v] for v in shared)].append((own, float(mass)))
            totals = {
                key: sum(m for _, m in group) if clique.parent >= 0 else 1 for key, group in options.items()
            }
            keyed = ((z, mass, tuple(z[v] for v in shared)) for z, mass in rows)
            rows = [
                (z | own, mass * m / totals[key]) for z, mass, key in keyed for own, m in options[key] if m
            ]
        for z, mass in rows:
            p[tuple(z[i] for i in range(p.ndim))] += mass
    return p


def fitting(case: Case, p: np.ndarray) -> np.ndarray:
    """`p`, once it is seen to be a distribution with the case's tables."""
    require(p > -SLACK, "the joint has a negative entry")
    require(abs(flat(case, margins(case, p)) - flat(case, known(case))) < SLACK, "the joint has other tables")
    note("a joint with these tables, in records", nonzero(p * case.total))
    return p


def nonzero(p: np.ndarray) -> dict[str, float]:
    return {"".join(map(str, z)): round(p[tuple(z)], 4) for z in np.argwhere(abs(p) > 1e-6).tolist()}


def named(case: Case, cells: np.ndarray) -> dict[str, float]:
    layout = case.mu.observations.layout
    return {
        f"({layout.cell_name(c)})": round(cells[c], 4) for c in np.flatnonzero(abs(cells) > 1e-6).tolist()
    }


def covering(case: Case, cells: np.ndarray, inside: np.ndarray) -> float:
    """λ·μ, once λ(z) ≥ 1[z ∈ U] is seen to hold."""
    note("multipliers", named(case, cells))
    require(function(case, cells) > inside - SLACK, "the multipliers leave an assignment uncovered")
    return cells @ flat(case, known(case))


def objective_at(program: Program, point: Mapping[str, Any]) -> float:
    """The program's objective at a point, once that is seen to be feasible."""
    form = program.form.converted(floats)
    x = np.concatenate([np.broadcast_to(point[name], v.size) for name, v in program.variables.items()])
    slack, scale = form.rhs - form.matrix.dot(x.astype(float)), SLACK * max(1, abs(x).max())
    wrong = np.where(form.senses == 0, abs(slack), form.senses * slack) > scale
    blocks = np.repeat(list(program.constraints), [block.size for block in program.constraints.values()])
    require(~wrong, f"the point breaks {sorted(set(blocks[wrong].tolist()))} of {program.name}")
    require(form.signs * x > -scale, f"the point has a wrong sign for {program.name}")
    return program.direction * form.cost @ x
