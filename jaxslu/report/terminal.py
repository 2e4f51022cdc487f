"""Tables as plain text."""

import textwrap

from jaxslu.report.blocks import Table


def render_table(table: Table) -> str:
    rows = [[printable(cell) for cell in row] for row in (table.header, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join(
            cell.ljust(width) if at < table.labels else cell.rjust(width)
            for at, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    ]
    rule = "-" * (sum(widths) + 2 * len(widths) - 2)
    after = [textwrap.fill(printable(text), 96) for text in (*table.findings, *table.notes)]
    return "\n".join([printable(table.title), rule, lines[0], rule, *lines[1:], rule, *after])


def printable(text: str) -> str:
    """Labels come from users' files, and must not be able to steer the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
