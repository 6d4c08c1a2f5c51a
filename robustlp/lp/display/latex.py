"""An outline as LaTeX that needs only amsmath, in ASCII, so that pdfTeX and MathJax both take it."""

import re
import unicodedata

from robustlp.lp.display.outline import Cell, Outline
from robustlp.lp.display.plain import lines

GREEK = dict(
    zip(
        "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ",
        [
            "alpha",
            "beta",
            "gamma",
            "delta",
            "varepsilon",
            "zeta",
            "eta",
            "theta",
            "iota",
            "kappa",
            "lambda",
            "mu",
            "nu",
            "xi",
            "pi",
            "rho",
            "sigma",
            "tau",
            "upsilon",
            "varphi",
            "chi",
            "psi",
            "omega",
            "Gamma",
            "Delta",
            "Theta",
            "Lambda",
            "Xi",
            "Pi",
            "Sigma",
            "Upsilon",
            "Phi",
            "Psi",
            "Omega",
        ],
        strict=True,
    )
)
SYMBOLS = {
    **{letter: f"\\{name} " for letter, name in GREEK.items()},
    **{special: f"\\{special}" for special in "_%&#${}"},
    **{symbol: f"{{{symbol}}}" for symbol in "<>|"},
    **{"≤": r"{\le}", "≥": r"{\ge}", "×": r"{\times}", "−": "{-}", "…": r"\dots ", "∖": r"{\setminus}"},
    **{"\\": r"\backslash ", "~": r"{\sim}", "^": r"\hat{\ }", "`": r"\grave{\ }", '"': "{''}"},
    **{"-": r"\text{-}", "–": r"\text{--}", "—": r"\text{---}", "ß": r"\text{\ss}", "ø": r"\text{\o}"},
}
ACCENTS = {"\u0300": "grave", "\u0301": "acute", "\u0302": "hat", "\u0303": "tilde", "\u0304": "bar"}
ACCENTS |= {"\u0306": "breve", "\u0307": "dot", "\u0308": "ddot", "\u030a": "mathring", "\u030c": "check"}
PLAIN = r"[A-Za-z0-9 .,:;!?'()\[\]/*+=@]"
PIECES = re.compile(rf"((?:{PLAIN}(?![\u0300-\u036f]))+)|(.)([\u0300-\u036f]*)", re.DOTALL)
DOCUMENT = r"""\documentclass{article}
\usepackage{amsmath}
\usepackage[margin=15mm%s]{geometry}
\allowdisplaybreaks
\pagestyle{empty}
\begin{document}
\small
%s
\end{document}
"""


def literal(text: str) -> str:
    """Any text, for math mode. A character that plain LaTeX lacks is shown by its code point."""

    def piece(match: re.Match[str]) -> str:
        run, character, accents = match.groups()
        if run or re.fullmatch(PLAIN, character):
            result = rf"\text{{{run or character}}}"
        else:
            result = SYMBOLS.get(character, rf"\text{{[U+{ord(character):04X}]}}")
        for accent in accents or "":
            result = rf"\{ACCENTS[accent]}{{{result}}}" if accent in ACCENTS else result + literal(accent)
        return result

    return PIECES.sub(piece, unicodedata.normalize("NFKD", text).replace("...", "…"))


def typeset(outline: Outline, document: bool) -> str:
    paired = bool(outline.headings)

    def row(cells: list[Cell]) -> list[str]:
        """One line of `align*` for each line of the longest cell, so that a page can break anywhere."""
        cells = [cells[0] + cells[1], *cells[2:]] if paired else cells
        columns = [lines(cell, 56 if paired else 76) for cell in cells]
        return [
            " && ".join((r"\quad " * (i > 0) + literal(cell[i])) if i < len(cell) else "" for cell in columns)
            for i in range(max(map(len, columns)))
        ]

    def title(text: str) -> str:
        return rf"\rlap{{$\underline{{{literal(' '.join(text.split()))}}}$}}"

    body = [title(outline.title), *(row([[heading] for heading in outline.headings]) if paired else [])]
    for name, rows in outline.sections:
        body += [title(name)] if name else []
        body += [line for cells in rows for line in row(cells)]
    environment = "\\begin{align*}\n" + " \\\\\n".join(f"& {line}" for line in body) + "\n\\end{align*}"
    return DOCUMENT % (",landscape" * paired, environment) if document else environment
