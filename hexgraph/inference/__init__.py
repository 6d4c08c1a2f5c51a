"""Exact inference: `compiler` turns a graph into a `Circuit`, and a `Model` runs it with `kernels`."""

from typing import TYPE_CHECKING

from robustlp._lazy import lazy_exports

if TYPE_CHECKING:
    from hexgraph.inference.circuit import Circuit as Circuit
    from hexgraph.inference.compile import compile_graph as compile_graph
    from hexgraph.inference.compile import count_states as count_states
    from hexgraph.inference.model import JunctionTreeModel as JunctionTreeModel
    from hexgraph.inference.model import Model as Model

__getattr__, __dir__, __all__ = lazy_exports(
    __name__,
    {
        "circuit": ["Circuit"],
        "compile": ["compile_graph", "count_states"],
        "model": ["JunctionTreeModel", "Model"],
    },
)
