"""Training with a label graph: a loss, and marginals that can be differentiated.

The kernels run on the CPU. Tensors on another device are copied there and back, and half precision is widened to
float32.
"""

from typing import Any, Literal

import numpy as np

from hexgraph import errors
from hexgraph.graph import HexGraph
from hexgraph.inference import Model
from hexgraph.inference.inputs import IGNORE, leaf_columns, one_on, target_indices
from robustlp._extras import require
from robustlp.errors import suggestion

require("torch", __name__, errors.MissingExtra)

import torch  # noqa: E402
from torch import Tensor  # noqa: E402

__all__ = ["HexLoss", "HexMarginals"]


class _OnGraph(torch.nn.Module):
    """A module with no parameters, whose state is its graph's compiled model."""

    def __init__(self, graph: HexGraph | Model) -> None:
        super().__init__()
        if not isinstance(graph, HexGraph | Model):
            raise errors.InvalidInput(
                f"Expected a HexGraph or its compiled model, not {type(graph).__name__}."
            )
        self.model: Model = graph.compile() if isinstance(graph, HexGraph) else graph

    def extra_repr(self) -> str:
        return f"labels={len(self.model.graph.labels)}"


class HexMarginals(_OnGraph):
    """P(label is on | evidence) from scores of shape (..., labels), in their shape, dtype and device."""

    @torch.compiler.disable
    def forward(self, scores: Tensor, evidence: Any = None) -> Tensor:
        seen = _array(evidence).copy() if isinstance(evidence, Tensor) else evidence
        return _Marginals.apply(_checked(scores), self.model, seen)


class HexLoss(_OnGraph):
    """-log P(what was observed), from scores of shape (..., labels).

    A target is either an index for each row, with -100 for a row to ignore, or a row like the scores of 1 (on),
    0 (off) and -1 (unknown). An index says only that its label is on, so it may name a label at any level.

    Args:
        graph: A graph, or a model compiled from one.
        targets: What indices count: the graph's "labels", or its "leaves", which are a data set's own class
            numbers. A graph that has leaves takes indices only if this is given.
        reduction: "mean" over the rows that observe something, "sum" or "none".
    """

    def __init__(
        self,
        graph: HexGraph | Model,
        targets: Literal["labels", "leaves"] | None = None,
        reduction: Literal["mean", "sum", "none"] = "mean",
    ) -> None:
        _choose("targets", targets or "labels", ("labels", "leaves"))
        _choose("reduction", reduction, ("mean", "sum", "none"))
        super().__init__(graph)
        self.targets, self.reduction = targets, reduction
        self._columns = leaf_columns(self.model.graph) if targets == "leaves" else None

    def extra_repr(self) -> str:
        return f"{super().extra_repr()}, targets={self.targets!r}, reduction={self.reduction!r}"

    @torch.compiler.disable
    def forward(self, scores: Tensor, targets: Any) -> Tensor:
        observed = _array(targets) if isinstance(targets, Tensor) else np.asarray(targets)
        if observed.shape == _checked(scores).shape:
            observed = observed.copy()
            counted = np.count_nonzero((observed >= 0).any(-1))
        elif observed.shape == scores.shape[:-1]:
            observed = self._label_columns(observed)
            counted = np.count_nonzero(observed != IGNORE)
        else:
            raise errors.InvalidScores(
                f"The scores have shape {tuple(scores.shape)}, so the targets must be indices of shape "
                f"{tuple(scores.shape[:-1])} or 1, 0 and -1 in the scores' shape. They have shape {observed.shape}."
            )
        scale = {"none": None, "sum": 1.0, "mean": 1 / max(int(counted), 1)}[self.reduction]
        return _Loss.apply(
            scores, self.model, observed, scale, scores.requires_grad and torch.is_grad_enabled()
        )

    def _label_columns(self, indices: Any) -> Any:
        if self.targets is None and self.model.graph.leaves:
            raise errors.InvalidScores(
                "This graph has leaves, so indices could count either them or its labels. Use "
                'HexLoss(graph, targets="leaves") for a data set\'s class numbers, or targets="labels".'
            )
        if self._columns is None:
            return indices.copy()
        classes = target_indices(indices, len(self._columns), "leaves")
        return np.where(classes < 0, IGNORE, self._columns.take(classes, mode="clip")).reshape(indices.shape)


class _Marginals(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, scores: Tensor, model: Model, evidence: Any) -> Tensor:
        ctx.save_for_backward(scores)
        ctx.model, ctx.evidence = model, evidence
        return _tensor(model.marginals(_array(scores), evidence), scores)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None, None]:
        return _Covariance.apply(*ctx.saved_tensors, upstream, ctx.model, ctx.evidence), None, None


class _Covariance(torch.autograd.Function):
    """The marginals' Jacobian is the covariance of the labels, which is symmetric."""

    @staticmethod
    def forward(ctx: Any, scores: Tensor, direction: Tensor, model: Model, evidence: Any) -> Tensor:
        return _tensor(model.covariance(_array(scores), _array(direction), evidence), scores)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> None:
        raise NotImplementedError("HexMarginals can be differentiated once, and HexLoss twice.")


class _Loss(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, scores: Tensor, model: Model, observed: Any, scale: float | None, train: bool
    ) -> Tensor:
        losses, gradient = model.loss(_array(scores), observed, gradient=train)
        if gradient is not None:
            ctx.save_for_backward(scores, torch.from_numpy(gradient))
            ctx.model, ctx.observed, ctx.scale = model, observed, scale
        return torch.from_numpy(np.asarray(losses if scale is None else losses.sum() * scale)).to(
            scores.device
        )

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None, None, None, None]:
        scores, gradient = ctx.saved_tensors
        if torch.is_grad_enabled():  # a second derivative is wanted
            seen = ctx.observed
            if seen.shape != scores.shape:
                seen = one_on(seen.reshape(-1), scores.shape[-1]).reshape(scores.shape)
            gradient = _Marginals.apply(scores, ctx.model, None) - _Marginals.apply(scores, ctx.model, seen)
        weight = upstream.unsqueeze(-1) if ctx.scale is None else upstream * ctx.scale
        return (gradient.to(scores.device) * weight).to(scores.dtype), None, None, None, None


def _choose(option: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise errors.InvalidInput(f"{option} cannot be {value!r}. {suggestion(value, choices)}")


def _checked(scores: Tensor) -> Tensor:
    if not isinstance(scores, Tensor) or not scores.is_floating_point():
        raise errors.InvalidScores(
            f"The scores must be a floating-point tensor, not {getattr(scores, 'dtype', '')} {type(scores).__name__}."
        )
    return scores


def _array(tensor: Tensor) -> Any:
    narrow = tensor.is_floating_point() and tensor.itemsize < 4
    return (tensor.float() if narrow else tensor).numpy(force=True)


def _tensor(array: Any, like: Tensor) -> Tensor:
    return torch.from_numpy(array).to(like.device, like.dtype)
