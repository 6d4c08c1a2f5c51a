"""Label graphs of hierarchy and exclusion (HEX), with exact inference."""

from typing import TYPE_CHECKING

from robustlp._lazy import lazy_exports

if TYPE_CHECKING:
    from hexgraph.errors import *  # noqa: F403
    from hexgraph.formats import *  # noqa: F403
    from hexgraph.graph import *  # noqa: F403

__getattr__, __dir__, __all__ = lazy_exports(
    __name__,
    {
        "errors": [
            "AmbiguousLabel",
            "CyclicHierarchy",
            "HexGraphError",
            "ImpossibleEvidence",
            "InconsistentGraph",
            "InvalidGraph",
            "InvalidInput",
            "InvalidScores",
            "MissingExtra",
            "RepeatedLabel",
            "TooLarge",
            "UnknownLabel",
        ],
        "graph": ["Conflict", "HexGraph"],
        "formats": ["read_graph"],
    },
)
