def demo() -> None:
    """Bounds on real data, each by four routes."""
