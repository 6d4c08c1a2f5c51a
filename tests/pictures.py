"""Axes that need no screen, and what is written on them."""

import io
import re
from html import unescape

from matplotlib import rc_context
from matplotlib.figure import Figure


def blank():
    return Figure(figsize=(9, 6)).subplots()


def words(ax):
    """Each line of text as it is rendered. A formula would come out as several pieces."""
    with rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg := io.StringIO(), format="svg")
    return [
        unescape(text).replace("\xa0", " ")
        for text in re.findall(r"<text[^>]*>([^<]*)</text>", svg.getvalue())
    ]
