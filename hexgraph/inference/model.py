"""Exact inference on a compiled graph."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hexgraph.errors import InvalidInput, InvalidScores, TooLarge
from hexgraph.graph import HexGraph
from hexgraph.inference import inputs
from hexgraph.inference.circuit import FIRST_LABEL, ZERO, Circuit
from hexgraph.inference.compiler.cliques import CliqueTree
from hexgraph.inference.inputs import NO_EVIDENCE, Shape, leaf_columns, one_on, target_indices
from hexgraph.inference.kernels import flows, softmax
from hexgraph.inference.kernels.threads import over_rows
from hexgraph.inference.trie import Plan, Trie, plan_classes, plan_states

Array = NDArray[Any]

MAX_SAMPLE_CELLS = 2**31
# Rough times for one row, which decide how a batch is divided among threads.
_STATE_SECONDS, _GATE_SECONDS = 2e-10, 1.5e-9


class Model:
    """P(y) ∝ exp(scores · y) over a graph's legal states. `HexGraph.compile` makes one.

    Scores have shape (..., labels), and may be -inf. Evidence is {label: bool}, or an array like the scores of
    1 (on), 0 (off) and -1 (unknown). A model never changes, so threads and forked processes can share it.
    """

    method = "auto"

    def __init__(self, graph: HexGraph, circuit: Circuit, trie: Trie | None = None) -> None:
        self.graph = graph
        self.circuit = circuit
        self._trie = trie
        self._plan = None if trie is None else plan_states(trie, graph.rules)

    def __repr__(self) -> str:
        return (
            f"<Model of {len(self.graph.labels):,} labels: {len(self.circuit):,} gates, by {self.method!r}>"
        )

    def marginals(self, scores: ArrayLike, evidence: Any = None) -> Array:
        """P(label is on | evidence), in the shape and dtype of the scores."""
        table, batch, dtype = inputs.score_rows(scores, self.graph)
        out = np.empty(table.shape, table.dtype)
        self._infer(table, inputs.evidence_rows(evidence, self.graph, batch), out, batch)
        return _shaped(out, batch, dtype)

    def log_partition(self, scores: ArrayLike, evidence: Any = None) -> Array:
        """log Σ exp(scores · y) over the legal states that agree with the evidence. Its shape is (...)."""
        table, batch, dtype = inputs.score_rows(scores, self.graph)
        log_z = self._infer(
            table, inputs.evidence_rows(evidence, self.graph, batch), _like(table, False), batch
        )
        return _shaped(log_z, batch, np.promote_types(dtype, np.float32))

    def map(self, scores: ArrayLike, evidence: Any = None) -> NDArray[np.bool_]:
        """A most probable legal state, as booleans in the shape of the scores."""
        table, batch, _ = inputs.score_rows(scores, self.graph)
        out = _like(table)
        self._flow(
            flows.marginals, table, inputs.evidence_rows(evidence, self.graph, batch), batch, out, True
        )
        return _shaped(out > 0.5, batch, np.dtype(bool))

    def sample(
        self, scores: ArrayLike, count: int = 1, *, evidence: Any = None, seed: Any = None
    ) -> NDArray[np.bool_]:
        """Independent exact draws, as booleans of shape (count, ..., labels). `seed` is as for numpy."""
        table, batch, _ = inputs.score_rows(scores, self.graph)
        seen = inputs.evidence_rows(evidence, self.graph, batch)
        if not isinstance(count, int | np.integer) or count < 0:
            raise InvalidInput(f"The number of samples must be a whole number of at least 0, not {count!r}.")
        if int(count) * table.size > MAX_SAMPLE_CELLS:
            raise TooLarge(
                f"{count:,} samples of {table.size:,} labels are past the limit of {MAX_SAMPLE_CELLS:,} in all."
            )
        out = np.zeros((count, *table.shape), bool)
        seeds = np.random.default_rng(seed).integers(2**64, size=len(table), dtype=np.uint64)
        self._flow(
            flows.samples, table, seen, batch, self.circuit.gates, self._tape, seeds, out, passes=1 + count
        )
        return out.reshape(count, *batch, table.shape[1])

    def from_leaf_logits(self, logits: ArrayLike) -> Array:
        """Each label's probability, from a classifier with one logit for each of `graph.leaves`.

        It is the sum of the softmax over the leaves at or below the label: (..., leaves) in, (..., labels) out.
        """
        plan = self._leaf_plan
        table, batch, dtype = inputs.score_rows(logits, self.graph, leaves=True)
        out, log_z = np.empty((len(table), len(self.graph.labels)), table.dtype), np.empty(len(table))
        if over_rows(softmax.marginals, (plan, table, out, log_z), len(table), plan.slots * _STATE_SECONDS):
            row = _failures(log_z)[0]
            inputs.refuse_scores(table[row], self.graph.leaves or (), row, batch)
        return _shaped(out, batch, dtype)

    def covariance(self, scores: ArrayLike, direction: ArrayLike, evidence: Any = None) -> Array:
        """Cov(y, direction · y): the derivative of the marginals along a direction of the scores."""
        table, batch, dtype = inputs.score_rows(scores, self.graph)
        along, shape, _ = inputs.score_rows(direction, self.graph)
        if shape != batch:
            raise InvalidScores(
                f"The scores have rows of shape {batch}, and the direction {shape}. They must match."
            )
        seen, out = inputs.evidence_rows(evidence, self.graph, batch), _like(table)
        self._flow(
            flows.covariances, table, seen, batch, along.astype(table.dtype, copy=False), out, passes=2
        )
        return _shaped(out, batch, dtype)

    def loss(self, scores: ArrayLike, observed: Any, *, gradient: bool = True) -> tuple[Array, Array | None]:
        """-log P(observed) for each row, and its gradient in the scores unless `gradient=False`.

        `observed` is evidence, or else one label's column for each row, with -100 for a row to ignore.
        """
        table, batch, dtype = inputs.score_rows(scores, self.graph)
        slope = _like(table, gradient)
        if isinstance(observed, dict) or np.shape(observed) != batch:
            loss = self._evidence_loss(
                table, inputs.evidence_rows(observed, self.graph, batch, "targets"), slope, batch
            )
        else:
            loss = self._label_loss(table, target_indices(observed, table.shape[1], "labels"), slope, batch)
        return _shaped(loss, batch, np.promote_types(dtype, np.float32)), _shaped(
            slope, batch, dtype
        ) if gradient else None

    def _evidence_loss(
        self, table: Array, seen: Array, slope: Array, batch: Shape, rows: Any = None
    ) -> Array:
        given = np.empty_like(slope)
        loss = self._flow(flows.marginals, table, NO_EVIDENCE, batch, slope, False, rows=rows)
        loss -= self._flow(flows.marginals, table, seen, batch, given, False, rows=rows)
        slope -= given
        return np.maximum(loss, 0)

    def _label_loss(self, table: Array, targets: Array, slope: Array, batch: Shape) -> Array:
        if self._plan is None:
            return self._evidence_loss(table, one_on(targets, table.shape[1]), slope, batch)
        loss = np.empty(len(table))
        arguments = self._plan, self._trie, table, targets, slope, loss
        if over_rows(softmax.losses, arguments, len(table), self._plan.slots * _STATE_SECONDS):
            rows = _failures(loss)
            again = _like(table[rows], len(slope) > 0)
            loss[rows] = self._evidence_loss(
                table[rows], one_on(targets[rows], table.shape[1]), again, batch, rows
            )
            slope[rows[: len(again)]] = again
        return loss

    def _infer(self, table: Array, seen: Array, out: Array, batch: Shape) -> Array:
        """Returns log Z, and fills `out` with the marginals if it has rows."""
        if self._plan is None or len(seen):
            return self._flow(flows.marginals, table, seen, batch, out, False)
        log_z = np.empty(len(table))
        if over_rows(
            softmax.marginals, (self._plan, table, out, log_z), len(table), self._plan.slots * _STATE_SECONDS
        ):
            rows = _failures(log_z)
            again = _like(table[rows], len(out) > 0)
            log_z[rows] = self._flow(flows.marginals, table[rows], seen, batch, again, False, rows=rows)
            out[rows[: len(again)]] = again
        return log_z

    def _flow(
        self,
        kernel: Any,
        table: Array,
        seen: Array,
        batch: Shape,
        *arguments: Any,
        passes: int = 1,
        rows: Any = None,
    ) -> Array:
        """Run a kernel on the circuit, and return log Z. `rows` places the table's rows in the user's batch."""
        log_z = np.empty(len(table))
        seconds = passes * (len(self.circuit) + table.shape[1]) * _GATE_SECONDS
        if over_rows(kernel, (self._program, table, seen, log_z, *arguments), len(table), seconds):
            k = _failures(log_z)[0]
            row = k if rows is None else rows[k]
            if np.isnan(log_z[k]):
                inputs.refuse_scores(table[k], self.graph.labels, row, batch)
            inputs.refuse_evidence(table[k], seen[k], self.graph, row, batch)
        return log_z

    @cached_property
    def _program(self) -> flows.Program:
        rules, gates = self.graph.rules, self.circuit.gates
        steps, root, slots = flows.allocate(gates, FIRST_LABEL + rules.count, self.circuit.root)
        edges = [(parent, child) for child in reversed(rules.order) for parent in rules.parents[child]]
        sums, excludes = int(np.count_nonzero(gates[:, 2] != ZERO)), rules.maximal or any(rules.rivals)
        return flows.Program(steps, root, slots, sums, np.array(edges, np.int32).reshape(-1, 2), excludes)

    @cached_property
    def _tape(self) -> Array:
        return np.cumsum(self.circuit.gates[:, 2] != ZERO) - 1

    @cached_property
    def _leaf_plan(self) -> Plan:
        return plan_classes(leaf_columns(self.graph).tolist(), self.graph.rules)


class JunctionTreeModel(Model):
    """Algorithm 2 as published. `tree` has its `cliques`, their `parents` and `state_counts`, and its `width`."""

    method = "junction-tree"

    def __init__(self, graph: HexGraph, circuit: Circuit, tree: CliqueTree) -> None:
        super().__init__(graph, circuit)
        self.tree = tree


def _like(table: Array, wanted: bool = True) -> Array:
    """An output for a kernel, which skips one that has no rows."""
    return np.empty((len(table) if wanted else 0, table.shape[1]), table.dtype)


def _failures(values: Array) -> Array:
    return np.flatnonzero(~np.isfinite(values))


def _shaped(values: Array, batch: Shape, dtype: np.dtype[Any]) -> Array:
    return values.reshape(batch + values.shape[1:]).astype(dtype, copy=False)[()]
