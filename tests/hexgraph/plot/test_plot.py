from itertools import combinations

import numpy as np
import pytest
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch

import hexgraph as hx
from hexgraph.cli import main
from hexgraph.plot.selection import exclusions
from tests.pictures import blank, words

ODD = "_a$1$<"
PETS = hx.HexGraph(["dog", "cat", "husky", ODD], [("dog", "husky"), ("cat", ODD)], [("dog", "cat")])


def test_a_graph_shows_its_marginals():
    ax = blank()
    assert hx.plot.graph(PETS, PETS.compile().marginals(np.zeros(4)), ax=ax) is ax
    assert {"dog  0.40", f"{ODD}  0.20", "at most one of these"} <= set(words(ax))
    with pytest.raises(hx.InvalidInput, match="For scores"):
        hx.plot.graph(PETS, [2, 0, 0, -1], ax=blank())


def test_maximal_exclusion_is_drawn_in_its_sparse_form():
    rng = np.random.default_rng(0)
    for _ in range(30):
        g = hx.HexGraph(range(8), [e for e in combinations(range(8), 2) if rng.random() < 0.2], "maximal")
        assert exclusions(g, range(8)) == set(map(frozenset, g.sparsify().exclusion))


def test_imagenet_is_summarised_with_no_boxes_overlapping():
    ax = hx.plot.graph(hx.datasets.imagenet(), focus="working dog", ax=blank())
    assert any(text.startswith("30 of ") for text in words(ax))
    assert any(text.startswith("sled dog") for text in words(ax))
    boxes = [text.get_window_extent() for text in ax.texts]
    assert len(boxes) == 30 and not any(a.overlaps(b) for a, b in combinations(boxes, 2))


@pytest.mark.parametrize("longest", [6, 24], ids=["columns", "outline"])
def test_no_edge_passes_behind_a_box(longest):
    rng = np.random.default_rng(0)
    for _ in range(4):
        labels = [f"{i}{'m' * rng.integers(longest // 3, longest)}" for i in range(12)]
        hierarchy, exclusion = ([e for e in combinations(labels, 2) if rng.random() < p] for p in (0.25, 0.1))
        ax = hx.plot.graph(hx.HexGraph(labels, hierarchy, exclusion), ax=blank())
        boxes = [box.get_bbox().padded(-1) for box in ax.patches if isinstance(box, FancyBboxPatch)]
        lines = [line.get_path() for line in ax.patches if isinstance(line, FancyArrowPatch)]
        assert len(boxes) == 12 and len(lines) >= len(hierarchy)
        for line in lines:
            steps = (
                curve(np.linspace(0, 1, 40)) for curve, code in line.iter_bezier() if code != line.CLOSEPOLY
            )
            points = np.concatenate(list(steps))[40:]
            inside = [box for box in boxes if box.count_contains(points)]
            assert all(box.padded(2).contains(*line.vertices[0]) for box in inside)


def test_the_junction_tree_counts_legal_states():
    shown = words(hx.plot.junction_tree(PETS, ax=blank()))
    assert {
        "dog, husky",
        f"cat, {ODD}",
        "3 of 2^2 states",
        "3 cliques; width 1; 9 clique states in all",
    } <= set(shown)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], "husky"),
        (["--scores", "scores.csv", "--focus", "Husky"], "husky  0.20"),
        (["--junction-tree"], "3 of 2^2 states"),
        (["--focus", "huski"], None),
        (["--most", "0"], None),
        (["-o", "pets.txt"], None),
    ],
)
def test_the_draw_command(options, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hx.write_graph(PETS, "pets.json")
    (tmp_path / "scores.csv").write_text(f"dog,cat,husky,{ODD}\n0,0,0,0\n")
    with pytest.raises(SystemExit) as stopped:
        main(["draw", "pets.json", "-o", "pets.svg", *options])
    assert (stopped.value.code or 0) == (0 if expected else 2)
    assert expected in (tmp_path / "pets.svg").read_text() if expected else len(list(tmp_path.iterdir())) == 2
