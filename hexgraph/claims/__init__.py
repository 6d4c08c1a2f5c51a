"""The statements of the HEX paper as tests that could fail, and the same tests for your own conjectures."""

from robustlp._lazy import lazy_exports

__getattr__, __dir__, __all__ = lazy_exports(
    __name__, {"own_conjectures": ["conjecture", "small_graphs", "verify"]}
)
