"""Pictures of bounds and their proofs. Each takes a matplotlib `ax`, or makes one, and returns it."""

from robustlp.plot.cover import set_cover
from robustlp.plot.joint import witness
from robustlp.plot.network import flow
from robustlp.plot.projection import polytopes
from robustlp.plot.ranges import intervals

__all__ = ["flow", "intervals", "polytopes", "set_cover", "witness"]
