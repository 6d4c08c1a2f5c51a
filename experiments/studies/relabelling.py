"""Relabelling: test accuracy (%) on the leaves, when most training labels name only a parent."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import hexgraph as hx
from experiments.runner.classes import Groups, describe
from experiments.runner.data import Part, Split
from experiments.runner.features import principal_components
from experiments.runner.networks import Tensor, batches, nn, perceptron, torch, train
from experiments.runner.paired import leads
from experiments.runner.report import draw_spread, markdown, spread_table, tuned
from experiments.runner.run import Row, Run
from hexgraph.torch import HexLoss

DATA = "images"
HEX, LEAVES, ALL, LOGISTIC, SUMMED = METHODS = (
    "HEX",
    "softmax on leaves",
    "softmax on all labels",
    "independent logistic",
    "softmax on leaves, summed by parent",
)
PERCENTS = 0, 50, 90, 95, 99
RATES, DECAYS = (0.003, 0.02), (0.03, 1.0)


def measure(run: Run) -> pd.DataFrame:
    description = describe(run.images)
    model = hierarchy(run.images.classes, description.parents).compile()
    split = cache(lambda seed: principal_components(run.split(seed)))

    def tries(run: Run, seed: int, relabelled: int, method: str) -> Iterator[Row]:
        for rate, decay in [(0.02, 0.03)] if run.tiny else product(RATES, DECAYS):
            scores = _train(
                model, split(seed), relabelled, method, seed, 20 if run.tiny else 500, rate, decay
            )
            yield {"rate": rate, "decay": decay, **scores}

    rows = run.sweep(tries, seed=run.seeds, relabelled=[0, 90] if run.tiny else PERCENTS, method=METHODS)
    return rows.assign(classes=description.name)


def hierarchy(classes: int, parents: Groups) -> hx.HexGraph:
    """The leaves come first, so a class's number is its column."""
    edges = [(parent, leaf) for parent, leaves in parents.items() for leaf in leaves]
    return hx.HexGraph([*range(classes), *parents], edges, "maximal", leaves=range(classes))


def relabel(graph: hx.HexGraph, y: np.ndarray, percent: int) -> np.ndarray:
    """All but the first rows get their parent's column. Those rows are a random draw from every class."""
    kept = max(1, round(len(y) * (1 - percent / 100)))
    return np.r_[y[:kept], [graph.rules.parents[leaf][0] for leaf in y[kept:]]].astype(np.int64)


def objective(model: hx.Model, method: str) -> Callable[[Tensor, Tensor], Tensor]:
    """The loss of each label's score, given the column of the one label that each row names."""
    graph = model.graph
    leaves = len(graph.leaves or ())
    # Row v: which labels are certainly on, and which are possibly on, when v is.
    states = np.array(list(graph.states()), bool)
    certain = torch.tensor(np.array([states[on].all(axis=0) for on in states.T]))
    possible = torch.tensor(np.array([states[on].any(axis=0) for on in states.T]))
    known, truth = (certain == possible).float(), certain.float()

    def logistic(scores: Tensor, named: Tensor) -> Tensor:
        total = nn.functional.binary_cross_entropy_with_logits(
            scores, truth[named], known[named], reduction="sum"
        )
        return total / len(named)

    def summed(scores: Tensor, named: Tensor) -> Tensor:
        log = scores[:, :leaves].log_softmax(dim=1)
        return -log.masked_fill(~possible[named, :leaves], -torch.inf).logsumexp(dim=1).mean()

    losses: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
        HEX: HexLoss(model, targets="labels"),
        LEAVES: lambda scores, named: nn.functional.cross_entropy(scores[:, :leaves], named),
        ALL: nn.functional.cross_entropy,
        LOGISTIC: logistic,
        SUMMED: summed,
    }
    return losses[method]


def _train(
    model: hx.Model, split: Split, percent: int, method: str, seed: int, steps: int, rate: float, decay: float
) -> Row:
    graph = model.graph
    leaves = len(graph.leaves or ())
    x, named = torch.from_numpy(split.train.x), torch.from_numpy(relabel(graph, split.train.y, percent))
    if method == LEAVES:
        x, named = x[named < leaves], named[named < leaves]
    network, criterion = perceptron(x.shape[1], 128, len(graph.labels), seed=seed), objective(model, method)
    rows = batches(len(x), 256, seed)

    def loss(step: int) -> Tensor:
        batch = next(rows)
        return criterion(network(x[batch]), named[batch])

    def accuracy(part: Part) -> float:
        scores = network(torch.from_numpy(part.x)).numpy(force=True)
        beliefs = model.marginals(scores) if method == HEX else scores
        return 100 * float((beliefs[:, :leaves].argmax(axis=1) == part.y).mean())

    best = train(network, loss, lambda: accuracy(split.validation), steps, rate, decay)
    return {"validation": best, "test": accuracy(split.test)}


def _chosen(rows: pd.DataFrame) -> pd.DataFrame:
    return tuned(rows, ["seed", "relabelled", "method"])


def table(rows: pd.DataFrame) -> str:
    shown = spread_table(_chosen(rows), "test", "method", "relabelled")
    return markdown(shown.rename_axis(f"classes as {rows.classes.iloc[0]}"), "{}% relabelled")


def draw(rows: pd.DataFrame, figure: Figure) -> None:
    left, right = figure.subplots(1, 2)
    percents = rows.relabelled.unique()
    rows = rows.assign(relabelled=np.searchsorted(percents, rows.relabelled))  # evenly spaced
    draw_spread(left, _chosen(rows), "relabelled", "test", "method")
    right.set_prop_cycle(color=[line.get_color() for line in left.lines[1:]])
    draw_spread(
        right, leads(_chosen(rows), HEX, "test", ["seed", "relabelled"]), "relabelled", "test", "method"
    )
    right.axhline(0, color="black", lw=0.8)
    for ax, label in (left, "test accuracy (%)"), (right, "HEX's lead, seed by seed (points)"):
        ax.set_xticks(range(len(percents)), percents)
        ax.set(xlabel="labels replaced by their parents (%)", ylabel=label)
    figure.legend(*left.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
