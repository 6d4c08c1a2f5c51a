"""Trees that hang from a single parent need no search: they fold into one weight, in linear time."""

from typing import NamedTuple

from hexgraph.inference.circuit import FIRST_LABEL, Builder
from robustlp.junction.rules import Rules


class Core(NamedTuple):
    """What is left after folding. Label i of `rules` is the graph's `labels[i]`, with the node `weights[i]`."""

    labels: list[int]
    weights: list[int]
    rules: Rules


def fold(rules: Rules, builder: Builder) -> list[Core]:
    """Independent cores. The product of their partition functions is the graph's."""
    weights = list(range(FIRST_LABEL, FIRST_LABEL + rules.count))
    kept = [True] * rules.count
    hangs = [False] * rules.count

    def merge(siblings: list[int]) -> None:
        """Trees that exclude each other act as one leaf, whose weight is their sum."""
        if siblings:
            weights[siblings[0]] = builder.sum([weights[label] for label in siblings])
        for label in siblings[1:]:
            kept[label] = False

    for label in reversed(rules.order):
        trees = [child for child in rules.children[label] if hangs[child]]
        only_trees = len(trees) == len(rules.children[label])
        hangs[label] = only_trees and len(rules.parents[label]) <= 1 and not rules.rivals[label]
        if rules.maximal:
            merge(trees)
            trees = trees[:1] if only_trees else []
        for child in trees:
            weights[label] = builder.gate(weights[label], weights[child], weights[label])
            kept[child] = False
    if rules.maximal:
        merge([label for label in rules.order if hangs[label] and not rules.parents[label]])
    groups = [[label for label in rules.order if kept[label]]] if rules.maximal else _components(rules, kept)
    return [Core(group, [weights[label] for label in group], induced(rules, group)) for group in groups]


def _components(rules: Rules, kept: list[bool]) -> list[list[int]]:
    unseen, groups = kept.copy(), []
    for start in range(rules.count):
        if unseen[start]:
            unseen[start] = False
            groups.append(group := [start])
            for label in group:
                for other in (*rules.parents[label], *rules.children[label], *rules.rivals[label]):
                    if unseen[other]:
                        unseen[other] = False
                        group.append(other)
    return groups


def induced(rules: Rules, labels: list[int]) -> Rules:
    """The rules among labels whose parents and rivals are all among them."""
    index = {label: i for i, label in enumerate(labels)}
    hierarchy = [(index[parent], i) for i, label in enumerate(labels) for parent in rules.parents[label]]
    rivals = [(index[u], i) for i, label in enumerate(labels) for u in rules.rivals[label] if u <= label]
    return Rules(len(labels), hierarchy, "maximal" if rules.maximal else rivals)
