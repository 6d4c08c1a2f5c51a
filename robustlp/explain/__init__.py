"""A bound's certificate as a short argument, in the user's own names.

- `inequality`: an inequality between indicators, its mean, and its check
- `groups` and `sparsest`: the search for a short one
- `argument`: how inequalities give a bound, with or without a condition
- `text`: the wording
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from robustlp.display import preformatted
from robustlp.errors import InvalidInput
from robustlp.explain.argument import argument
from robustlp.explain.text import Writer

if TYPE_CHECKING:
    from robustlp.query.bound import Bound


class Explanation(str):
    """Text that shows as it prints, at a prompt and in a notebook."""

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return preformatted(self)


def explain(bound: Bound, most: int = 12) -> Explanation:
    """An inequality that holds for every individual, its average, and the cells that the bound rests on.

    A sum of more than `most` terms is summarised.
    """
    if not isinstance(most, int) or most < 1:
        raise InvalidInput(f"most must be a whole number that is 1 or more, not {most!r}.")
    return Explanation(Writer(bound, argument(bound), most).text())
