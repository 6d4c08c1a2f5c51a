"""`robustlp check`: verify a proof file, with none of the code that found the proof."""

from pathlib import Path
from typing import Annotated

import typer

from robustlp.cli import shell


def check(proof: Annotated[Path, typer.Argument(metavar="FILE", help="A file that --proof wrote.")]) -> None:
    """Verify a proof file in exact arithmetic, without a solver."""
    from robustlp.check import check_file

    with shell.working("Checking the proof"):
        statements = check_file(proof)
    for statement in statements:
        print(f"Verified: {statement}")
