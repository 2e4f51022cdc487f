"""A list of strings in one cell of a table, as pandas writes Python's, NumPy's and JSON's."""

import ast
import re

from jaxslu.data.files import parse_json
from jaxslu.errors import DataError

_STRING = re.compile(r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\"""")
_OPENING = re.compile(r"""\[\s*([\[({]*['"]|\]$)|\(\s*(['"]).*\2\s*,.*\)$""")
_LIST = re.compile(rf"[\[(]\s*+(?:(?:{_STRING.pattern})[\s,]*+)*+[\])]")


def as_list(cell: str, source: str) -> list[str] | None:
    """None if the cell is no list, as `[noise] play jazz` is not."""
    if not _OPENING.match(cell):
        return None
    if _LIST.fullmatch(cell):
        try:
            # One string at a time: NumPy writes no commas, and Python would join `'a' 'b'`.
            return [_unquoted(string, source) for string in _STRING.findall(cell)]
        except (SyntaxError, ValueError):
            pass
    raise DataError(f"{source}: {cell!r:.60} is a broken list, or not of strings; write ['a', 'b']")


def _unquoted(string: str, source: str) -> str:
    is_json = string[0] == '"' and not re.search(r"\\[xU']", string)
    text = parse_json(string, source) if is_json else ast.literal_eval(string)
    return text.encode().decode()  # Refuses half of a surrogate pair.
