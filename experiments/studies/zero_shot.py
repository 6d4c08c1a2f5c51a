"""Zero-shot recognition through attributes: test accuracy (%) on classes that have no training image."""

from collections.abc import Iterator
from itertools import combinations, product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import hexgraph as hx
from experiments.runner.classes import Groups, describe
from experiments.runner.data import Part, Split
from experiments.runner.features import principal_components
from experiments.runner.networks import Tensor, batches, nn, perceptron, torch, train
from experiments.runner.paired import draw_seeds
from experiments.runner.report import markdown, spread_table, tuned
from experiments.runner.run import Row, Run
from hexgraph.torch import HexLoss
from robustlp.errors import InvalidInput

DATA = "images"
HEX, LOGISTIC, SOFTMAX = METHODS = "HEX", "independent logistic", "softmax on seen classes"
UNSEEN, AMONG_ALL, SEEN = SCORES = "unseen, among the three", "unseen, among all ten", "seen, among all ten"
RATES, DECAYS = (0.003, 0.02), (0.03, 1.0)
CLASSES, HELD_OUT = 10, 3


def measure(run: Run) -> pd.DataFrame:
    description = describe(run.images)
    if not description.attributes:
        raise InvalidInput(
            f"zero-shot has attributes only for ten classes, digits or Fashion-MNIST's, and {run.data} has "
            f"{run.images.classes}."
        )
    rows = run.sweep(_tries, seed=run.seeds, fold=range(1 if run.tiny else CLASSES // HELD_OUT))
    return rows.assign(classes=description.name)


def attribute_graph(classes: list[int], attributes: Groups) -> hx.HexGraph:
    """Classes exclude each other. An attribute is a parent of those that have it, and excludes the rest."""
    pairs = list(product(attributes, classes))
    having = [(name, c) for name, c in pairs if c in attributes[name]]
    lacking = [(name, c) for name, c in pairs if c not in attributes[name]]
    return hx.HexGraph([*classes, *attributes], having, [*lacking, *combinations(classes, 2)])


def hold_out(split: Split, seed: int, fold: int) -> tuple[list[int], Split]:
    """The seen classes, and a split that trains and validates on those alone. A seed's folds are disjoint."""
    unseen = np.random.default_rng(seed).permutation(CLASSES)[HELD_OUT * fold :][:HELD_OUT]
    seen = sorted(set(range(CLASSES)) - set(unseen))
    training, validation = (_only(part, seen) for part in split[:2])
    return seen, Split(training, validation, split.test)


def _only(part: Part, classes: list[int]) -> Part:
    return Part(*(array[np.isin(part.y, classes)] for array in part))


class Recogniser(nn.Module):
    """A network that scores the attributes. The methods differ only in how it learns to."""

    def __init__(self, method: str, inputs: int, seen: list[int], attributes: Groups, seed: int) -> None:
        super().__init__()
        self.method = method
        self.network = perceptron(inputs, 128, len(seen if method == SOFTMAX else attributes), seed=seed)
        self.table = torch.tensor([[float(c in having) for having in attributes.values()] for c in seen])
        self.class_score = nn.Parameter(torch.zeros(()))  # one for all, so that it carries over to new ones
        self.likelihood = HexLoss(attribute_graph(seen, attributes))

    def forward(self, x: Tensor, classes: int) -> Tensor:
        """Scores for a graph with this many classes."""
        scores = self.network(x)
        if self.method == SOFTMAX:
            scores = (scores.softmax(dim=1) @ self.table).logit(eps=1e-6)
        return torch.cat([self.class_score.expand(len(x), classes), scores], dim=1)

    def loss(self, x: Tensor, y: Tensor) -> Tensor:
        """`y` counts the seen classes."""
        if self.method == HEX:
            return self.likelihood(self(x, len(self.table)), y)
        if self.method == SOFTMAX:
            return nn.functional.cross_entropy(self.network(x), y)
        return nn.functional.binary_cross_entropy_with_logits(self.network(x), self.table[y])


def _tries(run: Run, seed: int, fold: int) -> Iterator[Row]:
    attributes, every = describe(run.images).attributes, list(range(CLASSES))
    seen, split = hold_out(run.split(seed), seed, fold)
    split, unseen = principal_components(split), [c for c in every if c not in seen]
    model = attribute_graph(every, attributes).compile()
    x, y = torch.from_numpy(split.train.x), torch.from_numpy(np.searchsorted(seen, split.train.y))

    def accuracy(recogniser: Recogniser, part: Part, shown: list[int], candidates: list[int]) -> float:
        images, truth = _only(part, shown)
        scores = recogniser(torch.from_numpy(images), CLASSES).double().numpy(force=True)
        guess = np.take(candidates, model.marginals(scores)[:, candidates].argmax(axis=1))
        return 100 * float((guess == truth).mean())

    def attempt(method: str, rate: float, decay: float) -> Row:
        recogniser, rows = Recogniser(method, x.shape[1], seen, attributes, seed), batches(len(x), 256, seed)

        def loss(step: int) -> Tensor:
            batch = next(rows)
            return recogniser.loss(x[batch], y[batch])

        def validate() -> float:
            return accuracy(recogniser, split.validation, seen, every)

        return {
            "validation": train(recogniser, loss, validate, 20 if run.tiny else 400, rate, decay),
            UNSEEN: accuracy(recogniser, split.test, unseen, unseen),
            AMONG_ALL: accuracy(recogniser, split.test, unseen, every),
            SEEN: accuracy(recogniser, split.test, seen, every),
        }

    for method, (rate, decay) in product(METHODS, [(0.02, 0.03)] if run.tiny else product(RATES, DECAYS)):
        held = " ".join(map(str, unseen))
        yield {
            "held out": held,
            "method": method,
            "rate": rate,
            "decay": decay,
            **attempt(method, rate, decay),
        }


def _by_seed(rows: pd.DataFrame) -> pd.DataFrame:
    """The mean over a seed's folds."""
    chosen = tuned(rows, ["seed", "fold", "method"])
    return chosen.groupby(["seed", "method"], sort=False)[list(SCORES)].mean().reset_index()


def table(rows: pd.DataFrame) -> str:
    scores = _by_seed(rows).melt(["seed", "method"], var_name="score")
    shown = spread_table(scores, "value", "method", "score")
    return markdown(shown.rename_axis(f"classes as {rows.classes.iloc[0]}"))


def draw(rows: pd.DataFrame, figure: Figure) -> None:
    chances = {UNSEEN: 100 / HELD_OUT, AMONG_ALL: 100 / CLASSES}
    for ax, (score, chance) in zip(figure.subplots(1, 2), chances.items(), strict=True):
        draw_seeds(ax, _by_seed(rows), score)
        ax.axhline(chance, color="black", ls=":", lw=1, label="chance")
        ax.set(title=score, ylabel="test accuracy (%)")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside right center")
