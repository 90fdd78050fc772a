"""Tables as Markdown and as LaTeX. Every cell stays text, whatever a user called an agent."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ninja_agents.evaluation.tables import TextTable

_MARKDOWN_SIGNS = re.compile(r"[\\`*_\[\]<>|&~$]")
_LATEX_SIGNS = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "{}$&#%_"},
        # At the start of a row, these would be read as an argument of the line break before it.
        **{sign: f"{{{sign}}}" for sign in "[*"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
    }
)
_LIGATURE = re.compile(r"([-'])(?=\1)")


def markdown_of(table: TextTable) -> str:
    """Return a table in GitHub's Markdown, between its title and its note."""

    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    figures = len(table.headings) - table.name_columns
    headings, *rows = ([*map(_markdown_text, row)] for row in (table.headings, *table.rows))
    rule = [":--"] * table.name_columns + ["--:"] * figures
    body = "\n".join(map(line, (headings, rule, *rows)))
    parts = (f"### {_markdown_text(table.title)}", body, _markdown_text(table.note))
    return "\n\n".join(filter(None, parts)) + "\n"


def latex_of(table: TextTable) -> str:
    """Return a ``tabular`` for ``\\input``. The title and the note are comments above it."""

    def line(cells: Sequence[str], names: int) -> str:
        texts = [_latex_text(cell) for cell in cells]
        texts[names:] = [text.replace("-", "$-$") for text in texts[names:]]
        return " & ".join(texts) + r" \\"

    columns = ("l" * table.name_columns).ljust(len(table.headings), "r")
    comments = (table.title, table.note, r"This needs \usepackage{booktabs}.")
    lines = (
        # TeX reads ^^M as the end of a line, even in a comment.
        *(f"% {_one_line(text).replace('^^', '^ ^')}" for text in comments if text),
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        line(table.headings, len(columns)),
        r"\midrule",
        *(line(row, table.name_columns) for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}",
    )
    return "\n".join(lines) + "\n"


def _markdown_text(text: str) -> str:
    return _MARKDOWN_SIGNS.sub(r"\\\g<0>", _one_line(text))


def _latex_text(text: str) -> str:
    return _LIGATURE.sub(r"\1{}", _one_line(text).translate(_LATEX_SIGNS))


def _one_line(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)
