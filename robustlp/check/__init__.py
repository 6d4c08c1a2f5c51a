"""The one checker behind `verify()` and `robustlp check`.

It uses the standard library alone, and none of the code that finds proofs. Read it in this order:

- `document`: the proof format, and what makes one well formed
- `events`: what an event means
- `sweep`: a sum or a maximum over all assignments, by one pass up a junction tree
- `witness`: that a joint distribution attains the bound
- `certificate`: that no joint distribution passes it
"""

import json
import os
from pathlib import Path
from typing import Any

from robustlp.check.certificate import check_certificate
from robustlp.check.document import Proof
from robustlp.check.witness import check_witness
from robustlp.errors import InvalidInput, VerificationError


def check(document: Any, exact: bool = True) -> list[str]:
    """The statements that `document` proves, or a `VerificationError` with the line that fails.

    Unless `exact`, its numbers are floats, and every line may fail by what rounding explains.
    """
    proof = Proof(document, exact)
    statements = []
    for claim in proof.claims:
        statement = proof.statement(claim)
        try:
            condition = check_witness(proof, claim) if claim.witness is not None else 1
            check_certificate(proof, claim, condition)
        except VerificationError as error:
            raise VerificationError(f"Not proved: {statement}.\n{error}") from None
        sharp = "a joint attains it" if claim.witness is not None else "an outer bound, not shown to be sharp"
        statements.append(f"{statement} ({sharp})")
    return statements


def check_file(path: str | os.PathLike[str]) -> list[str]:
    """`check` for a proof file, in exact arithmetic."""
    try:
        document = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{path} is not a proof file: it is not valid JSON ({error}).") from None
    return check(document)
