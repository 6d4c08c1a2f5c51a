"""The `hexgraph` command. A command's module imports what it needs when it runs, so that help is quick."""

from collections.abc import Sequence

from hexgraph.cli import bounds, demo, draw, graphs, infer, verify
from hexgraph.errors import HexGraphError
from robustlp.cli import shell

app = shell.new_app("Label graphs of hierarchy and exclusion: check them, rewrite them, and infer exactly.")
app.command()(graphs.info)
app.command()(graphs.sparsify)
app.command()(graphs.densify)
app.command()(graphs.convert)
app.command()(infer.infer)
app.command()(draw.draw)
app.command()(bounds.bounds)
app.command()(verify.verify)
app.command()(demo.demo)


def main(arguments: Sequence[str] | None = None) -> None:
    shell.run(app, arguments, HexGraphError)
