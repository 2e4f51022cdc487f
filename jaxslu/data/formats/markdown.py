"""Rasa 1's NLU Markdown: `## intent:NAME`, then an example in each list item."""

import re

from jaxslu.data.corpus import Corpus
from jaxslu.data.files import Lines, join_lines
from jaxslu.data.formats import rasa
from jaxslu.errors import DataError

HEADING = re.compile(rf"\s*##\s*({'|'.join(rasa.KINDS)})\s*:(.*\S)", re.IGNORECASE)
_COMMENT = re.compile(r"<!--.*?(--!*>|\Z)", re.DOTALL)


def read(lines: Lines, name: str, corpus: Corpus) -> None:
    def blank(comment: re.Match[str]) -> str:
        if not comment[1]:
            number = comment.string.count("\n", 0, comment.start()) + 1
            raise DataError(f"{name}:{number}: the comment never ends; close it with -->")
        return "\n" * comment[0].count("\n")

    blocks: list[tuple[str, str, str, list[tuple[str, str]]]] = []
    for number, line in enumerate(_COMMENT.sub(blank, join_lines(lines, name)).split("\n"), 1):
        line, source = line.strip(), f"{name}:{number}"
        if heading := HEADING.match(line):
            blocks.append((heading[1].lower(), heading[2].strip(), source, []))
        elif line.startswith("##"):  # Its items would join the intent above.
            raise DataError(f"{source}: {line!r:.40} starts no section; write `## intent:NAME`")
        elif blocks and line.startswith(("-", "*", "+")):
            if example := line[1:].strip():
                blocks[-1][-1].append((example, source))
        elif line:
            corpus.note(source, "a line that is no list item under a `## intent:NAME`")
    for block in blocks:
        rasa.add_block(*block, corpus)
