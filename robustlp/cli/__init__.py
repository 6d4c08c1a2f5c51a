"""The `robustlp` command. A command's module imports what it needs when it runs, so that help is quick."""

from collections.abc import Sequence


def main(arguments: Sequence[str] | None = None) -> None:
    from robustlp.cli import shell

    app = shell.new_app("Sharp bounds on probabilities from marginal tables, each with its proof.")
    shell.run(app, arguments)
