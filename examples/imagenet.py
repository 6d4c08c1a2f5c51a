"""Name the most specific label that a pretrained ImageNet classifier gives 90% probability.

    pip install ".[examples]"
    python examples/imagenet.py [PHOTOGRAPH ...]

The first run downloads timm's resnet18.a1_in1k, about 47 MB, from Hugging Face.
"""

from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from PIL import Image, ImageOps

import hexgraph as hx
from robustlp.cli import shell

CLASSIFIER = "resnet18.a1_in1k"
# These come with scikit-image, whose documentation gives their credits and terms.
SAMPLES = {
    "chelsea": "Stefan van der Walt, CC0",
    "coffee": "Rachel Michetti, CC0",
    "camera": "Lav Varshney, CC0",
    "rocket": "SpaceX, public domain",
    "astronaut": "NASA, public domain",
}
app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


@app.command()
def name_photographs(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PHOTOGRAPH]...", help="By default, five of scikit-image's."),
    ] = None,
    probability: Annotated[float, typer.Option(help="How probable the label must be.")] = 0.9,
) -> None:
    """Name the most specific label that a pretrained ImageNet classifier is sure enough of."""
    if not 0 < probability <= 1:
        raise hx.InvalidInput(
            f"--probability must be above 0 and at most 1, such as 0.9, not {probability:g}."
        )
    photographs = {str(path): read_photograph(path) for path in files} if files else samples()
    answers = describe(hx.datasets.imagenet(), classify(list(photographs.values())), probability)
    for title, answer in zip(photographs, answers, strict=True):
        print(f"{title}\n{answer}")


def describe(graph: hx.HexGraph, logits: np.ndarray, probability: float) -> Iterator[str]:
    """For each row of logits, the likeliest class and the most specific label that is probable enough."""
    model, classes = graph.compile(), [graph.index(leaf) for leaf in graph.leaves or ()]
    # Equal logits give each label its share of the classes.
    sizes = np.rint(model.from_leaf_logits(np.zeros(len(classes))) * len(classes)).astype(int)
    depths = [above.bit_count() for above in graph.rules.dense.ancestors]
    names = [graph.name(label) for label in graph.labels]
    for chances in model.from_leaf_logits(logits.astype(float)):
        top = max(classes, key=chances.__getitem__)
        sure = np.flatnonzero(chances >= probability - 1e-12)
        best = min(sure, key=lambda label: (sizes[label], -depths[label]))
        yield (
            f"  likeliest class  {chances[top]:6.1%}  {names[top]}\n"
            f"  specific label   {chances[best]:6.1%}  {names[best]} "
            f"({sizes[best]:,} of {len(classes):,} classes)"
        )


def classify(photographs: Sequence[Image.Image]) -> np.ndarray:
    """1,000 logits for each, in the order of the ImageNet graph's leaves."""
    require("timm")
    import timm

    network = timm.create_model(CLASSIFIER, pretrained=True).eval().requires_grad_(False)
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(network))
    return np.concatenate([network(prepare(photograph)[None]).numpy() for photograph in photographs])


def read_photograph(path: Path) -> Image.Image:
    """Upright, in colour, and no larger than the classifier has use for."""
    try:
        with Image.open(path) as image:
            upright = ImageOps.exif_transpose(image).convert("RGB")
    except (OSError, Image.DecompressionBombError) as error:
        raise hx.InvalidInput(f"{path} cannot be read as a photograph: {error}") from None
    return ImageOps.cover(upright, (512, 512)) if min(upright.size) > 512 else upright


def samples() -> dict[str, Image.Image]:
    require("skimage")
    from skimage import data

    return {
        f"{name} ({credit})": Image.fromarray(getattr(data, name)()).convert("RGB")
        for name, credit in SAMPLES.items()
    }


def require(library: str) -> None:
    if not find_spec(library):
        raise hx.MissingExtra(
            f'This example needs {library}. In a clone of robustlp, run: pip install ".[examples]"'
        )


def main(arguments: Sequence[str] | None = None) -> None:
    shell.run(app, arguments, hx.HexGraphError)


if __name__ == "__main__":
    main()
