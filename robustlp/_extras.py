"""Optional dependencies."""

from importlib import import_module

from robustlp.errors import MissingExtra


def require(extra: str, user: str, kind: type[MissingExtra] = MissingExtra) -> None:
    """Raise `MissingExtra` unless the library that an extra is named after is installed. `user` needs it."""
    try:
        import_module(extra)
    except ModuleNotFoundError as error:
        if error.name != extra:
            raise
        raise kind(
            f'{user} needs {extra}, which is not installed. In a clone, run: pip install ".[{extra}]"'
        ) from None
