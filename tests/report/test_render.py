from jaxslu.report import Table, render_table
from jaxslu.report.blocks import Bars, Cases, Chart, Line, Plot, Series, Token
from jaxslu.report.page import render_page

MARKUP = '"><script>alert(1)</script>'


def test_users_text_stays_text_in_the_page():
    line = Line(MARKUP, [([Token(MARKUP, True)], MARKUP), ([Token(MARKUP)], None)], MARKUP, False)
    blocks = [
        Table(MARKUP, [MARKUP], [[MARKUP]], [MARKUP], [MARKUP]),
        Chart(MARKUP, {MARKUP: [1.0, 1.0]}),
        Plot(MARKUP, MARKUP, MARKUP, [Series(MARKUP, [0], [1], [(0, 2)])], [MARKUP]),
        Bars(MARKUP, MARKUP, [MARKUP], {MARKUP: [1.0]}, [MARKUP]),
        Cases(MARKUP, [[line]]),
    ]
    page = render_page(MARKUP, blocks, {MARKUP: MARKUP})
    assert "<script" not in page
    assert '<span class="error">&#34;&gt;&lt;script&gt;' in page


def test_labels_cannot_steer_the_terminal():
    text = render_table(Table("T", ["name", "n"], [["\x1b[2Jé", "7"]]))
    assert text.splitlines()[2:5:2] == ["name      n", "\\x1b[2Jé  7"]
