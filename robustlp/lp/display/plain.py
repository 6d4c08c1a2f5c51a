"""An outline as text and as HTML."""

from html import escape
from io import StringIO
from shutil import get_terminal_size

from robustlp.lp.display.outline import Cell, Outline

# These classes keep MathJax from reading a pair of $ in a name as a formula.
_PLAIN = 'class="tex2jax_ignore mathjax_ignore"'


def lines(cell: Cell, width: int) -> list[str]:
    """The phrases on lines of about this width."""
    result: list[str] = []
    for phrase in cell:
        phrase = "".join(character if character.isprintable() else " " for character in phrase)
        if result and len(result[-1]) + len(phrase) < width:
            result[-1] += f" {phrase}"
        else:
            result.append(phrase)
    return result


def listing(outline: Outline) -> str:
    """For a program alone: each row after its label."""
    text, width = lines([outline.title], 0), get_terminal_size((110, 0)).columns
    for title, rows in outline.sections:
        labels = ["".join(lines(label, 0)) for label, _ in rows]
        margin = max(map(len, labels), default=0)
        text += lines([title], 0) if title else []
        for label, (_, cell) in zip(labels, rows, strict=True):
            start = "  " * bool(title) + (f"{label:{margin}}  " if margin else "")
            first, *others = lines(cell, max(width - len(start) - 2, 40))
            text += [start + first, *(" " * (len(start) + 2) + line for line in others)]
    return "\n".join(text)


def table(outline: Outline) -> str:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    width = max(get_terminal_size((120, 0)).columns, 80)
    grid = Table(box=box.MINIMAL, show_edge=False, pad_edge=False)
    for heading in outline.headings[1:]:
        grid.add_column(heading, overflow="fold")
    for title, rows in outline.sections:
        for row in [[[], [title]], *rows] if title else rows:
            cells = [row[0] + row[1], *row[2:]]
            grid.add_row(*(Text("\n  ".join(lines(cell, width // 2 - 16))) for cell in cells))
        grid.add_section()
    Console(file=(out := StringIO()), width=width, color_system=None, force_jupyter=False).print(grid)
    return "\n".join([*lines([outline.title], 0), *map(str.rstrip, out.getvalue().splitlines())])


def html(outline: Outline) -> str:
    def cells(tag: str, contents: list[Cell], span: int = 1) -> str:
        phrases = (
            " ".join(f'<span style="white-space:nowrap">{escape(phrase)}</span>' for phrase in cell)
            for cell in contents
        )
        row = "".join(f'<{tag} colspan="{span}" style="text-align:left">{text}</{tag}>' for text in phrases)
        return f"<tr>{row}</tr>"

    body = [cells("th", [[heading] for heading in outline.headings])] if outline.headings else []
    for title, rows in outline.sections:
        body += [cells("th", [[title]], max(len(outline.headings), 2))] if title else []
        body += [cells("td", row) for row in rows]
    return "\n".join([f"<table {_PLAIN}><caption>{escape(outline.title)}</caption>", *body, "</table>"])
