"""Long texts, such as talks and calls: punctuated ones to learn from, and ones to punctuate."""

from jaxslu.data.passages.files import holds_punctuation, read_passages
from jaxslu.data.passages.stream import Part, stream_parts

__all__ = ["Part", "holds_punctuation", "read_passages", "stream_parts"]
