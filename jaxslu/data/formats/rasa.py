"""Rasa's NLU YAML. It is read as a tree of strings, so `no` and `007` stay as typed."""

import re
from collections.abc import Iterator
from typing import Any

from jaxslu.data.corpus import ANY_TYPE, Corpus
from jaxslu.data.example import Example
from jaxslu.data.files import Lines, expecting, join_lines, parse_json
from jaxslu.data.labels import intent_label, plain_name
from jaxslu.data.slots import WORDS, check_length, without_markup
from jaxslu.errors import DataError

Node = Any  # A yaml.Node; the library is imported only when a file needs it.

_MAX_NESTING = 100
KINDS = ("intent", "synonym", "regex", "lookup")
_ENTITY = re.compile(
    rf"\[({WORDS})\](?:\((?P<short>[^()]++)\)|(?P<json>\{{[^{{}}]*+\}}|\[\s*+\{{[^\[\]]*+\]))"
)


def read(lines: Lines, name: str, corpus: Corpus) -> None:
    text = join_lines(lines, name)
    if not re.search(r"(?i)\b(nlu|examples)\W*:", text):  # Stories, a domain, settings.
        return corpus.note(name, "a YAML file without `nlu:`")
    room, lines_of_text = len(text), [*text.split("\n"), ""]
    for document in _documents(text, name):
        sections = _mapping(document, name) if document.value else {}
        for key in sorted(sections.keys() - {"nlu", "version"}):
            corpus.note(_source(sections[key], name), f"the section {key!r:.40}")
        for block in _sequence(sections["nlu"], name) if "nlu" in sections else ():
            keys, source = _mapping(block, name), _source(block, name)
            kind = next((key for key in KINDS if key in keys), None)
            if kind is None or not (title := _text(keys.pop(kind), name)):
                raise DataError(f"{source}: expected `intent: NAME` with `examples:` below")
            node = keys.pop("examples", None)
            examples = list(_examples(node, name, lines_of_text, corpus)) if node else []
            if (room := room - len(examples) - len(keys)) < 0:
                raise DataError(f"{source}: aliases repeat more examples than the file has bytes")
            for key in keys:
                corpus.note(source, f"the key {key!r:.40}")
            add_block(kind, title, source, examples, corpus)
    return None


def add_block(
    kind: str, title: str, source: str, examples: list[tuple[str, str]], corpus: Corpus
) -> None:
    """One of the `KINDS`, with the text and source of each example."""
    if kind not in ("intent", "synonym"):
        corpus.note(source, f"a {kind} block")
    elif not examples:
        corpus.note(source, f"the {kind} {title!r:.40}, which has no examples")
    for marked, source in examples:
        if kind == "synonym":
            corpus.add_synonym(ANY_TYPE, marked, title, source)
        elif kind == "intent":
            rest = _ENTITY.sub("_", check_length(marked, source))
            if re.search(r"\](?:[({]|\[\s*\{)", rest):
                raise DataError(f"{source}: {rest!r:.80} has a broken entity; write [words](type)")
            if re.search(r"\]\s+[({]|\[[^\[\]:]+ : |\)\[|］[(（]|\]（", rest):
                corpus.note(source, "any slot in brackets that are not Rasa's, which stay as text")
            found = ((m, m[1], _types(m, source, corpus)) for m in _ENTITY.finditer(marked))
            text, slots = without_markup(marked, found, source, corpus)
            corpus.add(Example(text, intent_label(title), slots, source=source))


def _types(match: re.Match[str], source: str, corpus: Corpus) -> list[tuple[str, str | None]]:
    if match["short"]:
        kind, _, resolved = match["short"].partition(":")
        return [(kind, resolved.strip() or None)]
    parsed = parse_json(match["json"], source)
    several = parsed if type(parsed) is list else [parsed]
    with expecting("a Rasa entity", source):
        return [entity(one, source, corpus) for one in several]


def entity(keys: dict[str, Any], source: str, corpus: Corpus) -> tuple[str, str | None]:
    """The slot type, with any role, and the canonical value."""
    for key in sorted(keys.keys() - {"entity", "role", "value", "start", "end"}):
        corpus.note(source, f"an entity's {key:.40}")
    kind = ".".join([keys["entity"], *([keys["role"]] if keys.get("role") else [])])
    return kind, None if keys.get("value") is None else str(keys["value"])


def _examples(node: Node, name: str, lines: list[str], corpus: Corpus) -> Iterator[tuple[str, str]]:
    if node.id == "sequence":
        for item in node.value:
            source, keys = _source(item, name), _mapping(item, name) if item.id == "mapping" else {}
            text = keys.pop("text", item)
            yield _text(text, name), source
            for key in keys:
                corpus.note(source, f"the key {key!r:.40}")
            end = text.end_mark
            if not text.style and re.compile(r" #\w").match(lines[end.line], end.column):
                raise DataError(
                    f"{source}: YAML would drop the word that starts with `#`; quote the text, "
                    "or put a space after the `#` of a comment"
                )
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
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > _MAX_NESTING:
                raise DataError(f"{_source(event, name)}: nested more than {_MAX_NESTING} deep")
        return list(yaml.compose_all(text, loader))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        where = f"{name}:{mark.line + 1}" if mark else name
        near = f" in {lines[mark.line]!r:.60}" if mark and mark.line < len(lines) else ""
        raise DataError(f"{where}: broken YAML{near}: {problem}") from None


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
