"""What the experiments on label graphs measure, and that no method sees what it should not."""

import gzip

import numpy as np
import pytest
import torch
from scipy.special import expit

import hexgraph as hx
from experiments.__main__ import main
from experiments.runner.classes import CLOTHES, DIGITS, describe
from experiments.runner.data import Images, Part, load_images
from experiments.runner.genes import read_genes, read_hierarchy
from experiments.runner.multilabel import Scores, learn
from experiments.runner.run import Run
from experiments.studies import relabelling, yeast, zero_shot
from robustlp.errors import InvalidInput

DIAMOND = hx.HexGraph(["root", "a", "b", "c"], [("root", "a"), ("root", "b"), ("a", "c"), ("b", "c")])


def blank_images(name, classes):
    return Images(name, np.zeros((classes, 1, 1), np.uint8), np.arange(classes))


@pytest.mark.parametrize(("name", "classes"), [("mnist", 10), ("Fashion-MNIST", 10), ("letters", 26)])
def test_every_class_has_one_parent(name, classes):
    description = describe(blank_images(name, classes))
    assert (description is CLOTHES) == (name == "Fashion-MNIST")
    assert sorted(c for group in description.parents.values() for c in group) == list(range(classes))


@pytest.mark.parametrize("description", [DIGITS, CLOTHES], ids=lambda description: description.name)
def test_attributes_tell_the_classes_apart(description):
    graph = zero_shot.attribute_graph(list(range(10)), description.attributes)
    states = np.array(list(graph.states()))
    with_a_class = states[states[:, :10].any(axis=1)]
    assert len(with_a_class) == len(np.unique(with_a_class[:, 10:], axis=0)) == 10
    assert len(states) == 10 + 2 ** len(description.attributes)


def test_relabelling_keeps_the_stated_share_of_every_class():
    y = load_images("digits").split(0).train.y
    named = relabelling.relabel(relabelling.hierarchy(10, DIGITS.parents), y, 99)
    assert (named == y).sum() == 13
    assert set(named[named == y]) == set(range(10))
    assert set(y[named == 11]) == {1, 4, 7}


def test_each_loss_of_a_row_that_names_only_a_parent():
    model = relabelling.hierarchy(3, {"pair": [0, 1], "single": [2]}).compile()
    a, b, c, pair, single = weights = np.array([2.0, 3, 5, 7, 11])
    expected = {
        relabelling.HEX: pair * (1 + a + b) / (1 + pair * (1 + a + b) + single * (1 + c)),
        relabelling.ALL: pair / weights.sum(),
        relabelling.LOGISTIC: pair / (1 + pair) / (1 + c) / (1 + single),
        relabelling.SUMMED: (a + b) / (a + b + c),
    }
    for method, chance in expected.items():
        loss = relabelling.objective(model, method)(
            torch.tensor(weights[None]).log().float(), torch.tensor([3])
        )
        assert loss.item() == pytest.approx(-np.log(chance), rel=1e-5)


def test_unseen_classes_reach_only_the_test():
    held = []
    for fold in range(3):
        seen, split = zero_shot.hold_out(load_images("digits").split(0), 0, fold)
        assert set(split.train.y) == set(split.validation.y) == set(seen)
        held += set(split.test.y) - set(seen)
    assert len(held) == len(set(held)) == 9


def test_zero_shot_refuses_classes_that_it_has_no_attributes_for(tmp_path):
    run = Run(tmp_path, "letters")
    run.images = blank_images("letters", 26)
    with pytest.raises(InvalidInput, match="letters has 26"):
        zero_shot.measure(run)


def test_a_gene_gets_the_ancestors_of_its_labels(tmp_path):
    text = "@RELATION 'x'\n\n@ATTRIBUTE v numeric\n@DATA\n0.5,?,c\n-1,2,a\n3,4,a@b\n"
    for part in ("train", "valid", "test"):
        (tmp_path / f"x.{part}.arff.gz").write_bytes(gzip.compress(text.encode()))
    x, y = read_genes(tmp_path, "x", DIAMOND).test
    np.testing.assert_array_equal(x, [[0.5, np.nan], [-1, 2], [3, 4]])
    assert y.tolist() == [[1, 1, 1, 1], [1, 1, 0, 0], [1, 1, 1, 0]]


@pytest.mark.parametrize(
    ("genes", "file", "rows"),
    [
        ("cellcycle_FUN", "funcat_cellcycle", [1628, 848, 1281]),
        ("eisen_FUN", "funcat_eisen", [1058, 529, 837]),
        ("eisen_GO", "go_eisen", [1055, 528, 835]),
    ],
)
def test_the_published_data_are_read_whole(data, genes, file, rows):
    graph, expected = read_hierarchy(data / "hex/hmc", genes), hx.read_graph(data / f"hex/{file}.json")
    assert (graph.labels, graph.hierarchy) == (expected.labels, expected.hierarchy)
    assert [len(part.x) for part in read_genes(data / "hex/hmc", genes, graph)] == rows


def test_precision_leaves_out_the_root_and_breaks_are_counted():
    truth, chances = np.array([[1, 1, 0, 0]]), np.array([[1, 0.2, 0.6, 0.3]])
    assert yeast.precision(DIAMOND, truth, chances) == pytest.approx(1 / 3)
    assert yeast.breaks(DIAMOND, chances).tolist() == [[False, False, True, False]]


@pytest.mark.parametrize("graph", [DIAMOND, hx.HexGraph(DIAMOND.labels)], ids=["hierarchy", "no edges"])
def test_a_network_starts_at_the_frequencies_and_learns(graph):
    model, random = graph.compile(), np.random.default_rng(0)
    x = random.normal(size=(640, 2)).astype(np.float32)
    y = np.c_[np.ones(len(x)), x > 0, (x > 0.3).all(axis=1)].astype(np.int8)
    start = Scores(model, y)(torch.zeros(1, 4))
    assert model.marginals(start.numpy())[0] == pytest.approx(y.mean(axis=0), abs=0.002)
    passes = learn(model, Part(x, y), 64, 0.1, seed=0, alternate=True)
    predict = [next(passes) for _ in range(20)][-1]
    assert yeast.precision(graph, y, predict(x)) > 0.97


def test_on_a_tree_an_output_is_the_log_odds_given_the_parent():
    model = hx.HexGraph(list("rabc"), [("r", "a"), ("r", "b"), ("a", "c")]).compile()
    scores = Scores(model, np.array([[1, 1, 0, 1], [1, 1, 1, 0], [1, 0, 0, 0], [0, 0, 0, 0]]))
    outputs = torch.tensor([[0.3, -1, 2, 0.5]])
    r, a, b, c = expit((outputs * scores.gain + scores.offset).numpy()[0])
    assert model.marginals(scores(outputs).numpy())[0] == pytest.approx(
        [r, r * a, r * b, r * a * c], rel=1e-5
    )


def test_yeast_says_what_it_needs(monkeypatch, tmp_path, capsys):
    monkeypatch.delenv("ROBUSTLP_DATA", raising=False)
    with pytest.raises(SystemExit, match="2"):
        main(["yeast", "--out", str(tmp_path)])
    assert "needs ROBUSTLP_DATA" in capsys.readouterr().err
    monkeypatch.setattr("experiments.__main__.NAMES", ["yeast"])
    with pytest.raises(SystemExit, match="0"):
        main(["--out", str(tmp_path)])
    assert "Skipped yeast" in capsys.readouterr().out
