"""The small network that the experiments train, and its loop."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from itertools import pairwise

from experiments.runner.data import Part
from robustlp._extras import require

require("torch", "This experiment")

import torch  # noqa: E402
from torch import Tensor, nn  # noqa: E402


def perceptron(*widths: int, seed: int) -> nn.Sequential:
    """Linear layers with ReLUs between. Seeds torch, and keeps it to one thread, so that runs repeat."""
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    layers = [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


def binary_layer_network(pixels: int, classes: int, seed: int) -> nn.Sequential:
    """A body of 128 ReLUs and 32 sigmoids, whose outputs serve as binary variables, and a linear head."""
    return nn.Sequential(perceptron(pixels, 128, 32, seed=seed).append(nn.Sigmoid()), nn.Linear(32, classes))


def accuracy(network: nn.Module, part: Part) -> float:
    """In percent."""
    with torch.no_grad():
        return 100 * float((network(torch.from_numpy(part.x)).argmax(dim=1).numpy() == part.y).mean())


def batches(rows: int, size: int, seed: int) -> Iterator[Tensor]:
    """Row numbers without end, reshuffled after each pass."""
    generator = torch.Generator().manual_seed(seed)
    while True:
        yield from torch.randperm(rows, generator=generator).split(size)[: max(1, rows // size)]


def train(
    network: nn.Module,
    loss: Callable[[int], Tensor],
    validate: Callable[[], float],
    steps: int,
    rate: float,
    decay: float = 0.0,
    checks: int = 10,
) -> float:
    """AdamW on `loss(step)`. Leaves the network as it was at the check where `validate()` was highest."""
    optimiser = torch.optim.AdamW(network.parameters(), rate, weight_decay=decay, fused=True)
    best, kept = -float("inf"), deepcopy(network.state_dict())
    for step in range(steps):
        network.train()
        optimiser.zero_grad()
        loss(step).backward()
        optimiser.step()
        if (steps - 1 - step) % max(1, steps // checks) == 0:
            network.eval()
            with torch.no_grad():
                score = validate()
            if score > best:
                best, kept = score, deepcopy(network.state_dict())
    network.load_state_dict(kept)
    return best
