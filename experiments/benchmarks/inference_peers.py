"""Other ways to the marginals of a HEX graph. Each is built once, and only its use is timed."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import klay
import numpy as np
import torch
from pysdd.sdd import SddManager, Vtree
from scipy import sparse

from hexgraph import HexGraph

Marginals = Callable[[Any], Any]


def state_matrix(graph: HexGraph) -> Marginals:
    """A softmax over a sparse matrix of all legal states."""
    states = sparse.csr_array(np.array(list(graph.states()), np.float32))
    labels = states.T.tocsr()

    def marginals(scores: Any) -> Any:
        totals = states @ scores.T
        weights = np.exp(totals - totals.max(axis=0))
        return (labels @ weights / weights.sum(axis=0)).T

    return marginals


class Diagram:
    """The graph's rules as a sentential decision diagram, on a vtree that follows the hierarchy."""

    def __init__(self, graph: HexGraph) -> None:
        vtree, place = _vtree(graph)
        self._manager = manager = SddManager.from_vtree(vtree)
        edges = graph.sparsify()
        clauses = [(parent + 1, -child - 1) for parent, child in edges.hierarchy_edges.tolist()]
        clauses += [(-a - 1, -b - 1) for a, b in edges.exclusion_edges.tolist()]
        clauses.sort(key=lambda clause: sorted((place[abs(literal) - 1] for literal in clause), reverse=True))
        self._root = manager.true()
        for a, b in clauses:
            self._root &= manager.literal(a) | manager.literal(b)
        circuit = klay.Circuit()
        circuit.add_sdd(self._root)
        self._layers = circuit.to_torch_module("log", compile=False)

    def pysdd(self, scores: Any) -> Any:
        counter = self._root.wmc(log_mode=True)
        rows = []
        for row in scores:
            counter.set_literal_weights_from_array(np.concatenate([np.zeros(len(row)), row]))
            counter.propagate()
            rows.append([counter.literal_pr(label + 1) for label in range(len(row))])
        return np.exp(rows)

    def klay(self, scores: Any) -> Any:
        """The diagram is not smooth, so each label's two weights are scaled to sum to 1."""
        f = torch.from_numpy(scores).requires_grad_()
        log_z = self._layers(torch.nn.functional.logsigmoid(f), torch.nn.functional.logsigmoid(-f))
        return (torch.autograd.grad(log_z.sum(), f)[0] + f.detach().sigmoid()).numpy()


def _vtree(graph: HexGraph) -> tuple[Any, dict[int, int]]:
    """Each label beside a balanced tree of the children whose first parent it is, and the labels' places."""
    rules = graph.rules
    lines: list[str] = []
    place: dict[int, int] = {}

    def add(kind: str, *fields: int) -> int:
        lines.append(" ".join(map(str, (kind, len(lines), *fields))))
        return len(lines) - 1

    def family(labels: list[int]) -> int:
        if len(labels) > 1:
            return add("I", family(labels[: len(labels) // 2]), family(labels[len(labels) // 2 :]))
        (label,) = labels
        own = place[label] = add("L", label + 1)
        children = [child for child in rules.children[label] if rules.parents[child][0] == label]
        return add("I", own, family(children)) if children else own

    family([label for label in rules.order if not rules.parents[label]])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "labels.vtree"
        path.write_text("\n".join([f"vtree {len(lines)}", *lines, ""]))
        return Vtree.from_file(bytes(path)), place
