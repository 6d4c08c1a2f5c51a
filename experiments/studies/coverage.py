"""Accuracy (%) against coverage, when the most confident predictions are given first."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.special import expit, logit, logsumexp
from sklearn.naive_bayes import BernoulliNB

import robustlp as rl
from experiments.runner.data import Part
from experiments.runner.networks import accuracy, batches, binary_layer_network, nn, torch, train
from experiments.runner.report import draw_spread, markdown, spread, spread_table, tuned
from experiments.runner.run import Row, Run

DATA = "images"
COVERAGES = np.arange(5, 101, 5)

# From rows to each one's class, and the log-odds that the method claims for it.
Predictor = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


def measure(run: Run) -> pd.DataFrame:
    rows = tuned(run.sweep(_tries, seed=run.seeds), ["seed", "method"])
    return rows.explode(["coverage", "accuracy", "claimed"])


def _tries(run: Run, seed: int) -> Iterator[Row]:
    split = run.split(seed)
    x, y = map(torch.from_numpy, split.train)
    network, rows = binary_layer_network(x.shape[1], run.images.classes, seed), batches(len(x), 128, seed)

    def loss(step: int) -> torch.Tensor:
        batch = next(rows)
        return nn.functional.cross_entropy(network(x[batch]), y[batch])

    train(network, loss, lambda: accuracy(network, split.validation), 40 if run.tiny else 2000, 0.005)
    with torch.no_grad():
        logits = [Part(network(torch.from_numpy(part.x)).double().numpy(), part.y) for part in split]
        hidden = [Part(network[0](torch.from_numpy(part.x)).numpy() > 0.5, part.y) for part in split]
    pixels = [Part(part.x > 0.5, part.y) for part in split]

    counts = [0.001, 0.01, 0.1, 1, 10]  # of imaginary records; the bound can also do with none
    methods = {
        "softmax confidence": (_softmax, logits, [0.25, 0.5, 1, 2, 4]),
        "robust bound, hidden layer": (_robust, hidden, [0, *counts[1:]]),
        "naive Bayes, hidden layer": (_naive_bayes, hidden, counts),
        "robust bound, pixels": (_robust, pixels, [0, *counts[1:]]),
        "naive Bayes, pixels": (_naive_bayes, pixels, counts),
    }
    for method, (fit, (training, validation, test), settings) in methods.items():
        for setting in settings[: 1 if run.tiny else None]:
            predict = fit(training, setting)
            right, claimed = _curves(predict, test)
            yield {
                "method": method,
                "setting": setting,
                "validation": _curves(predict, validation)[0].mean(),
                "coverage": COVERAGES,
                "accuracy": right,
                "claimed": claimed,
            }


def _softmax(training: Part, temperature: float) -> Predictor:
    return lambda logits: _best(logits / temperature)


def _naive_bayes(training: Part, smoothing: float) -> Predictor:
    model = BernoulliNB(alpha=smoothing).fit(*training)
    return lambda x: _best(model.predict_joint_log_proba(x))


def _robust(training: Part, smoothing: float) -> Predictor:
    model = rl.RobustClassifier(smoothing=smoothing).fit(*training)
    return lambda x: (model.predict(x), logit(model.predict_bounds(x)[0].max(axis=1)))


def _best(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In log-odds, since probabilities that round to 1 would tie."""
    ordered = np.sort(scores, axis=1)
    return scores.argmax(axis=1), ordered[:, -1] - logsumexp(ordered[:, :-1], axis=1)


def _curves(predict: Predictor, part: Part) -> tuple[np.ndarray, np.ndarray]:
    guess, odds = predict(part.x)
    return among_the_most_confident(guess == part.y, odds), among_the_most_confident(expit(odds), odds)


def among_the_most_confident(values: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    """The mean of `values`, in percent, at each coverage. Rows that tie count as drawn in a random order."""
    _, level, counts = np.unique(-confidence, return_inverse=True, return_counts=True)
    given = COVERAGES * len(values) / 100
    sums = np.interp(given, np.append(0, counts.cumsum()), np.append(0, np.bincount(level, values).cumsum()))
    return 100 * sums / given


def _bounded(rows: pd.DataFrame) -> pd.DataFrame:
    """The other methods' confidences are tuned to rank, so their level says nothing."""
    return rows[rows.method.str.startswith("robust")]


def table(rows: pd.DataFrame) -> str:
    shown = spread_table(rows[rows.coverage.isin([25, 50, 75, 90, 100])], "accuracy", "method", "coverage")
    shown = shown.add_suffix("% given")
    shown["mean lower bound"] = _bounded(rows[rows.coverage == 100]).groupby("method").claimed.agg(spread)
    return markdown(shown.fillna("–"))


def draw(rows: pd.DataFrame, figure: Figure) -> None:
    left, right = figure.subplots(1, 2)
    draw_spread(left, rows, "coverage", "accuracy", "method")
    right.set_prop_cycle(color=[line.get_color() for line in left.lines if "robust" in str(line.get_label())])
    draw_spread(right, _bounded(rows), "coverage", "claimed", "method")
    left.set(xlabel="predictions given (%)", ylabel="test accuracy (%)")
    right.set(xlabel="predictions given (%)", ylabel="mean lower bound (%)")
    figure.legend(*left.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
