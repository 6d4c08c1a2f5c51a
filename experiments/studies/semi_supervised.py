"""Semi-supervised learning: test accuracy (%) with few labels."""

from collections.abc import Iterator
from itertools import product

import pandas as pd
from matplotlib.figure import Figure

from experiments.runner.networks import accuracy, batches, binary_layer_network, nn, torch, train
from experiments.runner.paired import draw_seeds
from experiments.runner.report import markdown, spread_table, tuned
from experiments.runner.run import Row, Run
from robustlp.torch import RobustRegulariser

DATA = "images"
SUPERVISED, ENTROPY, ROBUST = METHODS = "supervised only", "entropy minimisation", "robust regulariser"
RATES = 0.002, 0.01
STRENGTHS = 0.03, 0.3, 3.0  # the weight of the unlabelled term; for "supervised only", the weight decay


def measure(run: Run) -> pd.DataFrame:
    return run.sweep(_tries, labels=[20, 100] if run.tiny else [100, 1000], seed=run.seeds, method=METHODS)


def _tries(run: Run, labels: int, seed: int, method: str) -> Iterator[Row]:
    for rate, strength in [(0.01, 0.3)] if run.tiny else product(RATES, STRENGTHS):
        yield {"rate": rate, "strength": strength, **_train(run, labels, seed, method, rate, strength)}


def _train(run: Run, labels: int, seed: int, method: str, rate: float, strength: float) -> Row:
    split, steps = run.split(seed), 20 if run.tiny else 600
    x, y = map(torch.from_numpy, split.train)
    network = binary_layer_network(x.shape[1], run.images.classes, seed)
    body, head = network
    regulariser = RobustRegulariser(run.images.classes)
    labelled, unlabelled = batches(min(labels, len(x)), 100, seed), batches(len(x), 128, seed + 1)

    def loss(step: int) -> torch.Tensor:
        known = next(labelled)
        hidden = body(x[known])
        supervised = nn.functional.cross_entropy(head(hidden), y[known])
        if method == SUPERVISED:
            return supervised
        others = body(x[next(unlabelled)])
        if method == ROBUST:
            term = regulariser(others, hidden, y[known])
        else:
            log = head(others).log_softmax(dim=1)
            term = -(log.exp() * log).sum(dim=1).mean()
        return supervised + strength * min(1, 2 * step / steps) * term

    decay = strength if method == SUPERVISED else min(STRENGTHS)
    best = train(network, loss, lambda: accuracy(network, split.validation), steps, rate, decay)
    return {"validation": best, "test": accuracy(network, split.test)}


def _chosen(rows: pd.DataFrame) -> pd.DataFrame:
    return tuned(rows, ["labels", "seed", "method"])


def table(rows: pd.DataFrame) -> str:
    chosen = _chosen(rows)
    test = chosen.pivot(index=["labels", "seed"], columns="method", values="test")
    gains = [
        (test[ROBUST] - test[other]).reset_index(name="test").assign(method=f"robust − {other}, seed by seed")
        for other in (SUPERVISED, ENTROPY)
    ]
    return markdown(spread_table(pd.concat([chosen, *gains]), "test", "method", "labels"), "{:,} labels")


def draw(rows: pd.DataFrame, figure: Figure) -> None:
    groups = _chosen(rows).groupby("labels")
    for ax, (labels, group) in zip(figure.subplots(1, len(groups)), groups, strict=True):
        draw_seeds(ax, group, "test")
        ax.set(title=f"{labels:,} labels", ylabel="test accuracy (%)")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside right center")
