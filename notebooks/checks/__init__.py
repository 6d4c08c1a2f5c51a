"""Marks the exercises: `check("1.1", answer)`. It works the answers out, so reading it may spoil them."""

from typing import Any

from . import charnes_cooper, checking_a_proof, frechet, hex_graphs, local_polytope, max_flow, set_cover
from .marking import Blank, Wrong, given

LESSONS = frechet, set_cover, max_flow, charnes_cooper, local_polytope, hex_graphs, checking_a_proof
MARKERS = {exercise: marker for lesson in LESSONS for exercise, marker in lesson.MARKERS.items()}


def check(exercise: str, answer: Any) -> None:
    """Prints whether the answer is correct and, if it is not, what is wrong with it."""
    if str(exercise) not in MARKERS:
        raise ValueError(f"There is no exercise {exercise}. Choose from {', '.join(MARKERS)}.")
    try:
        MARKERS[str(exercise)](given(answer))
    except Blank:
        print(f"{exercise}: no answer yet.")
    except Wrong as reason:
        print(f"{exercise}: not yet. {reason}")
    else:
        print(f"{exercise}: correct.")
