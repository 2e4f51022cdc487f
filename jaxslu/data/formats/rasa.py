"""Rasa's NLU YAML. It is read as a tree of strings, so `no` and `007` stay as typed."""

import re
from collections.abc import Iterator
from typing import Any

from jaxslu.data.corpus import ANY_TYPE, Corpus
from jaxslu.data.example import Example
from jaxslu.data.files import MAX_NESTING, Lines, join_lines, too_deep
from jaxslu.data.labels import intent_label, plain_name
from jaxslu.data.slots import from_markup
from jaxslu.errors import DataError

Node = Any  # A yaml.Node; the library is imported only when a file needs it.


def read(lines: Lines, name: str, corpus: Corpus) -> None:
    for document in _documents(join_lines(lines, name), name):
        sections = _mapping(document, name) if document.value else {}
        for key in sorted(sections.keys() - {"nlu", "version"}):
            corpus.note(_source(sections[key], name), f"the section {key!r:.40}")
        for block in _sequence(sections["nlu"], name) if "nlu" in sections else ():
            _read_block(block, name, corpus)


def _read_block(block: Node, name: str, corpus: Corpus) -> None:
    keys = _mapping(block, name)
    kind = next((key for key in ("intent", "synonym", "regex", "lookup") if key in keys), None)
    if kind is None or "examples" not in keys or not (title := _text(keys[kind], name)):
        raise DataError(f"{_source(block, name)}: expected `intent: NAME` with `examples:` below")
    if kind == "intent":
        for marked, source in _examples(keys["examples"], name):
            if re.search(r'"group"\s*:', marked):
                corpus.note(source, "an entity's group")
            text, slots = from_markup(marked, source, corpus.lose)
            corpus.add(Example(text, intent_label(title), slots, source=source))
    elif kind == "synonym":
        values = [value for value, _ in _examples(keys["examples"], name)]
        corpus.add_synonyms(ANY_TYPE, dict.fromkeys(values, title))
    else:
        corpus.note(_source(block, name), f"a {kind} block")


def _examples(node: Node, name: str) -> Iterator[tuple[str, str]]:
    if node.id == "sequence":
        for item in node.value:
            text = _mapping(item, name).get("text", item) if item.id == "mapping" else item
            yield _text(text, name), _source(item, name)
        return
    if _text(node, name) and node.style != "|":
        raise DataError(f"{_source(node, name)}: write `examples: |`, then `- text` on each line")
    for number, line in enumerate(node.value.split("\n"), node.start_mark.line + 2):
        line = line.strip()
        if line.startswith("-"):
            if line := line[1:].strip():
                yield line, f"{name}:{number}"
        elif line and not line.startswith("#"):
            raise DataError(f"{name}:{number}: an example must start with `- `")


def _documents(text: str, name: str) -> list[Node]:
    import yaml

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    lines, depth = text.split("\n"), 0
    try:
        # Events come without recursion, so depth is checked before a tree is built.
        for event in yaml.parse(text, loader):
            source = _source(event, name)
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_NESTING:
                raise too_deep(source)
            if isinstance(event, yaml.AliasEvent):
                raise DataError(f"{source}: YAML aliases are not read; write *{event.anchor} out")
            if isinstance(event, yaml.ScalarEvent) and not event.style:
                _refuse_cut_text(event.end_mark, lines, source)
        return list(yaml.compose_all(text, loader))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        where = f"{name}:{mark.line + 1}" if mark else name
        near = f" in {lines[mark.line]!r:.60}" if mark and mark.line < len(lines) else ""
        raise DataError(f"{where}: broken YAML{near}: {problem}") from None


def _refuse_cut_text(end: Any, lines: list[str], source: str) -> None:
    if end.line < len(lines) and re.compile(r" #\w").match(lines[end.line], end.column):
        raise DataError(
            f"{source}: YAML would drop the word that starts with `#`; quote the text, "
            "or put a space after the `#` of a comment"
        )


def _mapping(node: Node, name: str) -> dict[str, Node]:
    if node.id != "mapping":
        raise DataError(f"{_source(node, name)}: expected keys such as `nlu:` or `intent:` here")
    keys = {}
    for key, value in node.value:
        if (plain := plain_name(_text(key, name))) in keys:
            raise DataError(f"{_source(key, name)}: `{plain}` comes twice; is a `- ` missing?")
        keys[plain] = value
    return keys


def _sequence(node: Node, name: str) -> list[Node]:
    if node.id != "sequence" and node.value:
        raise DataError(f"{_source(node, name)}: expected a list of `- intent: NAME` blocks here")
    return node.value or []


def _text(node: Node, name: str) -> str:
    if node.id != "scalar":
        raise DataError(f"{_source(node, name)}: expected text here; put it in quotes")
    return node.value.strip()


def _source(node: Node, name: str) -> str:
    return f"{name}:{node.start_mark.line + 1}"
