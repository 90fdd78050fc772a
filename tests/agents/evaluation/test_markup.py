"""Tables as Markdown and LaTeX."""

import shutil
import string
import subprocess

import pytest
from markdown_it import MarkdownIt

from ninja_agents.evaluation.report.markup import TextTable, latex_of, markdown_of
from ninja_agents.measure import RATE

NAMES = [
    string.punctuation,
    "[1] a_b_c",
    "*x* `y` **z** ~~w~~ a--b",
    "(1) <b>x</b> &amp; [a](b) $x$ \\|",
    "^^M\\input{missing}\n\n\\end{tabular}",
]
TABLE = TextTable(
    "name",
    NAMES[-1],
    ("Agent", NAMES[0]),
    [(name, "-1.5 to +2.0") for name in NAMES],
    note=NAMES[-1],
)


def test_a_figure_that_rounds_to_zero_has_no_minus_sign():
    assert RATE.span((-0.0001, 0.02)) == "0.0 to 2.0"


def test_markdown_shows_every_cell_as_it_is():
    tokens = MarkdownIt("js-default", {"html": True}).parse(markdown_of(TABLE))
    cells = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for children in cells for child in children} == {"text"}
    texts = [
        TABLE.title,
        *TABLE.headings,
        *(cell for row in TABLE.rows for cell in row),
        TABLE.note,
    ]
    assert [child.content for (child,) in cells] == [text.replace("\n", " ") for text in texts]


def test_latex_has_escaped_names_and_real_minus_signs():
    table = TextTable(
        "name",
        "Title",
        ("Agent", "95%"),
        [
            (
                "runs/a_1-b",
                "-1.5",
            )
        ],
    )
    assert latex_of(table).splitlines()[2:] == [
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"Agent & 95\% \\",
        r"\midrule",
        r"runs/a\_1-b & $-$1.5 \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


@pytest.mark.slow
@pytest.mark.skipif(not all(map(shutil.which, ("pdflatex", "pdftotext"))), reason="needs TeX")
def test_latex_compiles_and_prints_the_names(tmp_path):
    (tmp_path / "table.tex").write_text(latex_of(TABLE))
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}"
        r"\begin{document}\tiny\input{table}\end{document}"
    )
    subprocess.check_output(["pdflatex", "-interaction=nonstopmode", "paper"], cwd=tmp_path)
    text = subprocess.check_output(["pdftotext", "-layout", tmp_path / "paper.pdf", "-"], text=True)
    for part in ("[1]", "a--b", "<b>x</b>", "&amp;", "$x$", r"\input{missing}", r"\end{tabular}"):
        assert part in text.replace(" ", "")
