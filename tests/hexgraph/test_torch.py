import copy
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import hexgraph as hx

torch = pytest.importorskip("torch")
from hexgraph.torch import HexLoss, HexMarginals  # noqa: E402

LABELS = ["animal", "dog", "cat", "husky", "puppy", "car"]
HIERARCHY = [("animal", "dog"), ("animal", "cat"), ("dog", "husky"), ("dog", "puppy")]
GRAPH = hx.HexGraph(
    LABELS, HIERARCHY, [("dog", "cat"), ("animal", "car")], leaves=["car", "puppy", "cat", "husky"]
)
INDICES = torch.tensor([0, 3, -100, 5])
PARTIAL = torch.tensor([[1, -1, 0, -1, -1, -1], [-1] * 6, [1, 1, 0, 1, 0, 0], [-1, -1, -1, -1, 1, -1]])


@pytest.fixture
def scores():
    return torch.randn(4, 6, dtype=torch.float64, generator=torch.Generator().manual_seed(0)).requires_grad_()


@pytest.mark.parametrize("method", ["auto", "junction-tree"])
@pytest.mark.parametrize("reduction", ["mean", "sum", "none"])
@pytest.mark.parametrize("targets", [INDICES, PARTIAL])
def test_the_loss_passes_gradcheck_twice(scores, method, reduction, targets):
    loss = HexLoss(GRAPH.compile(method), "labels", reduction)
    assert torch.autograd.gradcheck(lambda f: loss(f, targets), scores)
    assert torch.autograd.gradgradcheck(lambda f: loss(f, targets), scores)


@pytest.mark.parametrize("evidence", [None, PARTIAL, {"dog": True}])
def test_marginals_pass_gradcheck(scores, evidence):
    module = HexMarginals(GRAPH)
    assert torch.autograd.gradcheck(lambda f: module(f, evidence), scores)


@pytest.mark.parametrize("reduction", ["mean", "sum", "none"])
def test_on_exclusive_labels_it_is_cross_entropy_with_one_more_class(scores, reduction):
    loss = HexLoss(hx.HexGraph(LABELS, exclusion="maximal"), reduction=reduction)
    padded = torch.nn.functional.pad(scores, (0, 1))
    torch.testing.assert_close(
        loss(scores, INDICES), torch.nn.functional.cross_entropy(padded, INDICES, reduction=reduction)
    )


def test_indices_count_leaves_or_labels_only_as_told(scores):
    by_leaf = HexLoss(GRAPH, targets="leaves")(scores, torch.tensor([0, 1, -100, 3]))
    assert by_leaf == HexLoss(GRAPH, targets="labels")(scores, torch.tensor([5, 4, -100, 3]))
    with pytest.raises(hx.InvalidScores, match='targets="leaves"'):
        HexLoss(GRAPH)(scores, INDICES)


def test_the_mean_leaves_out_rows_that_observe_nothing(scores):
    loss = HexLoss(GRAPH, "labels")
    torch.testing.assert_close(loss(scores, PARTIAL), loss(scores[[0, 2, 3]], PARTIAL[[0, 2, 3]]))
    assert loss(scores, torch.full((4,), -100)) == 0
    assert loss(scores[:0], INDICES[:0]) == 0


@pytest.mark.parametrize(
    ("targets", "message"),
    [
        (torch.tensor([0, 1, 4, 0]), "row 2 is 4, but the graph has 4 leaves"),
        (torch.tensor([0, -1, 0, 0]), "row 1 is -1"),
        (torch.zeros(4), "must be integers"),
        (torch.zeros(4, 4), r"not \(4, 4\)"),
        (torch.full((4, 6), 0.9), "Use 1 for on"),
        (torch.ones(4, 6), "row 0 is impossible"),
    ],
)
def test_bad_targets_are_named(scores, targets, message):
    with pytest.raises(hx.HexGraphError, match=message):
        HexLoss(GRAPH, "leaves")(scores, targets)


def test_bad_arguments_are_named(scores):
    with pytest.raises(hx.InvalidInput, match="Did you mean 'leaves'"):
        HexLoss(GRAPH, "leafs")
    with pytest.raises(hx.InvalidInput, match="no leaves"):
        HexLoss(hx.HexGraph(LABELS), "leaves")
    with pytest.raises(hx.InvalidScores, match="floating-point"):
        HexMarginals(GRAPH)(PARTIAL)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_autocast(scores, dtype):
    layer, loss = torch.nn.Linear(6, 6), HexLoss(GRAPH, "labels")
    with torch.autocast("cpu", dtype):
        narrow = layer(scores.detach().float())
        value, marginals = loss(narrow, INDICES), HexMarginals(GRAPH)(narrow)
    assert (narrow.dtype, marginals.dtype, value.dtype) == (dtype, dtype, torch.float32)
    assert value == loss(narrow.float(), INDICES)
    (value + marginals.sum()).backward()
    assert layer.weight.grad.isfinite().all() and layer.weight.grad.any()


def test_any_layout_and_batch_shape(scores):
    loss = HexLoss(GRAPH, "labels", "none")
    expected = loss(scores, INDICES)
    for other, targets in (
        (scores.T.contiguous().T, INDICES),
        (scores.view(2, 2, 6), INDICES.view(2, 2).to(torch.int8)),
    ):
        value = loss(other, targets)
        torch.testing.assert_close(value.flatten(), expected)
        torch.testing.assert_close(
            *(torch.autograd.grad(v.sum(), scores, retain_graph=True) for v in (value, expected))
        )
    torch.testing.assert_close(loss(scores[1], INDICES[1]), expected[1])


@pytest.mark.parametrize("module", [HexLoss(GRAPH, "labels"), HexMarginals(GRAPH)])
def test_copying_and_saving(scores, module, tmp_path):
    expected = module(scores, PARTIAL)
    torch.save(module, tmp_path / "module.pt")
    torch.save(module.state_dict(), tmp_path / "state.pt")
    fresh = type(module)(GRAPH)
    fresh.load_state_dict(torch.load(tmp_path / "state.pt"))
    for other in copy.deepcopy(module), torch.load(tmp_path / "module.pt", weights_only=False), fresh:
        assert torch.equal(other(scores, PARTIAL), expected)


@pytest.mark.filterwarnings("ignore:.*(fork|worker)")
def test_data_loader_workers_after_the_parent_used_threads(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    module = HexMarginals(GRAPH)
    batches = torch.from_numpy(np.random.default_rng(0).normal(size=(2, 300_000, 6)))
    expected = module(batches)
    loader = torch.utils.data.DataLoader(
        batches, None, num_workers=2, collate_fn=module, multiprocessing_context="fork", timeout=120
    )
    assert torch.equal(torch.stack(list(loader)), expected)


def test_without_torch_the_error_names_the_install_command():
    code = "import sys; sys.modules['torch'] = None; import hexgraph.torch"
    stderr = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert "MissingExtra" in stderr and 'pip install ".[torch]"' in stderr


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32])
def test_a_model_takes_a_network_s_outputs_as_they_are(scores, dtype):
    model, outputs = GRAPH.compile(), scores.to(dtype)
    plain = outputs.detach().float().numpy()
    assert np.array_equal(model.marginals(outputs, PARTIAL), model.marginals(plain, PARTIAL.numpy()))
    assert np.array_equal(model.from_leaf_logits(outputs[:, :4]), model.from_leaf_logits(plain[:, :4]))


def test_targets_in_a_data_frame_are_matched_by_name(scores):
    loss, frame = HexLoss(GRAPH), pd.DataFrame(PARTIAL.numpy(), columns=LABELS)
    assert loss(scores, frame[LABELS[::-1]]) == loss(scores, PARTIAL)
    with pytest.raises(hx.InvalidScores, match="array of numbers"):
        loss(scores, [[1, 0], [1]])
