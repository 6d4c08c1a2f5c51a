"""What the classes of a set of images have in common: parents, and attributes. All are model-labelled."""

from typing import NamedTuple

from experiments.runner.data import Images

Groups = dict[str, list[int]]  # the classes that each name applies to


class Description(NamedTuple):
    name: str
    parents: Groups
    attributes: Groups


DIGITS = Description(
    "digits",
    parents={"loops": [0, 6, 8, 9], "straight strokes": [1, 4, 7], "open curves": [2, 3, 5]},
    attributes={  # the seven segments of a display
        "top": [0, 2, 3, 5, 6, 7, 8, 9],
        "upper left": [0, 4, 5, 6, 8, 9],
        "upper right": [0, 1, 2, 3, 4, 7, 8, 9],
        "middle": [2, 3, 4, 5, 6, 8, 9],
        "lower left": [0, 2, 6, 8],
        "lower right": [0, 1, 3, 4, 5, 6, 7, 8, 9],
        "bottom": [0, 2, 3, 5, 6, 8, 9],
    },
)

T_SHIRT, TROUSERS, PULLOVER, DRESS, COAT, SANDAL, SHIRT, SNEAKER, BAG, BOOT = range(10)
CLOTHES = Description(
    "clothes",
    parents={
        "tops": [T_SHIRT, PULLOVER, COAT, SHIRT],
        "footwear": [SANDAL, SNEAKER, BOOT],
        "others": [TROUSERS, DRESS, BAG],
    },
    attributes={
        "covers the chest": [T_SHIRT, PULLOVER, DRESS, COAT, SHIRT],
        "covers the thighs": [TROUSERS, DRESS],
        "worn on the feet": [SANDAL, SNEAKER, BOOT],
        "long sleeves": [PULLOVER, COAT, SHIRT],
        "opens at the front": [TROUSERS, COAT, SHIRT],
        "collar": [COAT, SHIRT],
        "for cold weather": [PULLOVER, COAT, BOOT],
        "for hot weather": [T_SHIRT, DRESS, SANDAL],
        "straps": [SANDAL, BAG],
        "raised heel": [SANDAL, BOOT],
        "leather": [SANDAL, SNEAKER, BAG, BOOT],
    },
)


def describe(images: Images) -> Description:
    """Ten classes are taken for digits, or for Fashion-MNIST's if the folder's name has "fashion" in it.

    Any other number of classes get a parent for each three in a row, and no attributes.
    """
    if images.classes == 10:
        return CLOTHES if "fashion" in images.name.lower() else DIGITS
    classes = list(range(images.classes))
    return Description("numbers, in threes", {f"from {c}": classes[c : c + 3] for c in classes[::3]}, {})
