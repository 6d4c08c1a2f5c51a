"""The example's own logic. Made-up logits stand in for the classifier, which is a download."""

import numpy as np
import pytest
from PIL import ExifTags, Image

import hexgraph as hx
from examples import imagenet


def logits_for(**chances):
    graph = hx.datasets.imagenet()
    return np.log([[chances.get(graph.name(leaf).replace(" ", "_"), 1e-12) for leaf in graph.leaves]])


@pytest.mark.parametrize(
    ("chances", "probability", "answer"),
    [
        ({"beagle": 0.95, "tabby": 0.05}, 0.9, "95.0%  beagle (1 of 1,000"),
        ({"beagle": 0.5, "basset": 0.45, "tabby": 0.05}, 0.9, "95.0%  hound ("),
        ({"beagle": 0.5, "basset": 0.45, "pug": 0.05}, 0.99, "100.0%  dog (118 of 1,000"),
        ({"beagle": 0.6, "teapot": 0.4}, 0.9, "100.0%  whole ("),
        ({"beagle": 0.6, "teapot": 0.4}, 1, "100.0%  entity (1,000 of 1,000"),
    ],
)
def test_doubt_moves_the_answer_up_the_hierarchy(chances, probability, answer):
    (text,) = imagenet.describe(hx.datasets.imagenet(), logits_for(**chances), probability)
    likeliest, specific = text.splitlines()
    assert likeliest.endswith("beagle")
    assert answer in specific


def test_of_labels_with_the_same_classes_the_lowest_is_named():
    graph = hx.HexGraph(list("rabxyz"), zip("rabbr", "abxyz", strict=True), "maximal", leaves=list("xyz"))
    (text,) = imagenet.describe(graph, np.log([[0.5, 0.45, 0.05]]), 0.9)
    assert text.endswith("b (2 of 3 classes)")


def test_a_photograph_is_turned_upright_and_given_colour(tmp_path, monkeypatch, capsys):
    exif, seen = Image.Exif(), []
    exif[ExifTags.Base.Orientation] = 6
    Image.new("L", (2048, 1024)).save(tmp_path / "pet.jpg", exif=exif)
    monkeypatch.setattr(
        imagenet, "classify", lambda photographs: seen.extend(photographs) or logits_for(pug=1)
    )
    with pytest.raises(SystemExit, match="0"):
        imagenet.main([str(tmp_path / "pet.jpg")])
    assert [(image.mode, image.size) for image in seen] == [("RGB", (512, 1024))]
    assert "pet.jpg\n  likeliest class  100.0%  pug" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.jpg"], "absent.jpg"),
        (["text.jpg"], "text.jpg"),
        (["cut.png"], "cut.png"),
        (["--probability", "90"], "at most 1"),
        (["whole.png"], 'timm. In a clone of robustlp, run: pip install ".[examples]"'),
    ],
)
def test_a_refusal_names_its_cause(arguments, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(imagenet, "find_spec", lambda name: None)
    Image.linear_gradient("L").save("whole.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "whole.png").read_bytes()[:100])
    (tmp_path / "text.jpg").write_text("no image")
    with pytest.raises(SystemExit, match="2"):
        imagenet.main(arguments)
    assert cause in capsys.readouterr().err
