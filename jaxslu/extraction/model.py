"""A trained model, ready to predict. This path imports no training library."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int

from jaxslu.batches.ahead import ahead
from jaxslu.batches.chunks import CHARACTERS, chunks
from jaxslu.batches.words import pad_to
from jaxslu.data.documents.document import Document, Mention, Relation, check_length, entity_of
from jaxslu.data.vocabulary import Numbering, bio_tags
from jaxslu.encoders import Runner
from jaxslu.extraction.linking import Linker
from jaxslu.extraction.network import Lattice, Text
from jaxslu.extraction.pairs import Mentions
from jaxslu.extraction.spec import Spec
from jaxslu.extraction.tokens import shapes_of, trimmed
from jaxslu.extraction.windows import BLOCK_MENTIONS, blocks, windows
from jaxslu.models.params import Params
from jaxslu.tasks.calibration import Curve
from jaxslu.tasks.options import Punctuator
from jaxslu.text import OffsetMap, Word, tags_to_spans
from jaxslu.text.edges import closed

POSTERIOR_ROWS = 4


class _Tagged(NamedTuple):
    tokens: list[Word]
    numbers: Int[np.ndarray, " tokens"]
    features: Float[np.ndarray, "tokens size"]
    tags: Int[np.ndarray, " tokens"]
    posteriors: Float[np.ndarray, " tokens"]  # Of the mention that begins at each.


class Model:
    """Get one from `jaxslu.load`."""

    def __init__(self, spec: Spec, weights: Params) -> None:
        self.spec, self._runner = spec, Runner(spec.encoder, weights)
        self.normaliser = spec.normaliser
        self._network = spec.network(self._runner.encoder)
        self._tag_names = bio_tags([str(number) for number in range(len(spec.labels))])
        self._type_of = spec.label_types
        # Tokens and mentions. Each shape is compiled once, and a block takes the first that fits.
        self._block_shapes = [(64, 12), (spec.window, 32), (spec.window, BLOCK_MENTIONS)]

    def predict(
        self, texts: Iterable[str], punctuation: Punctuator | None = None
    ) -> list[Document]:
        """One document for each text, in order, with offsets into the text as it was given.

        `punctuation` is a punctuation model to run first.
        """
        if isinstance(texts, str):
            raise TypeError("predict takes a list of texts: write predict([text])")
        texts = [check_length(text, f"texts[{at}]") for at, text in enumerate(texts)]
        documents: list[Document] = []
        for group in chunks(texts, len, CHARACTERS):
            tokens = [self.spec.tokens(text) for text in group]
            if punctuation is not None:
                restored = (result.punctuated for result in punctuation.predict(group))
                tokens = list(map(self._punctuated_tokens, group, restored))
            documents += map(self._document, group, self._tag(tokens))
        return documents

    def _punctuated_tokens(self, text: str, punctuated: str) -> list[Word]:
        """The tokens of `punctuated`, at their places in `text`."""
        span = OffsetMap(text, punctuated, self.spec.normaliser).span
        return [Word(form, *span(start, end)) for form, start, end in self.spec.tokens(punctuated)]

    def _tag(self, documents: list[list[Word]]) -> list[_Tagged]:
        words = Numbering()
        numbers = [np.fromiter((words[t.form] for t in tokens), np.int32) for tokens in documents]
        forms, shapes = np.array(list(words), object), shapes_of(words)
        speller = self.spec.encoder.speller(list(words))
        sizes, room = speller.sizes, self.spec.window - speller.extra
        tagged = []
        for tokens, ids in zip(documents, numbers, strict=True):
            features = np.empty((len(ids), 2 * self.spec.units), "f")
            tags, posteriors = np.empty_like(ids), np.empty_like(ids, "f")
            tagged.append(_Tagged(tokens, ids, features, tags, posteriors))
        parts = [(own, window) for own in tagged for window in windows(sizes[own.numbers], room)]
        rows = [own.numbers[window.read] for own, window in parts]

        def with_shapes(places: list[int], batch: Any) -> Text:
            own = np.stack([pad_to(shapes[rows[at]], batch.index.shape[1:]) for at in places])
            return Text(batch, pad_to(own, batch.index.shape))

        sentences = [forms[row].tolist() for row in rows]
        batches = self._runner.run(self._network, "tag", sentences, with_shapes)
        for places, (features, lattice) in batches:
            posteriors = self._posteriors(lattice, len(places))
            for row, at in enumerate(places):
                own, (read, kept) = parts[at]
                own.features[read][kept] = features[row, kept]
                own.tags[read][kept] = lattice.tags[row, kept]
                own.posteriors[read][kept] = posteriors[row, kept]
        return tagged

    def _posteriors(self, lattice: Lattice, rows: int) -> Float[np.ndarray, "rows time"]:
        """In one shape, as they take longer to compile than the rest of the network."""
        if self.spec.calibration is None:
            return np.zeros(lattice.tags.shape)
        shape, found = (POSTERIOR_ROWS, self.spec.window), []
        for at in range(0, rows, POSTERIOR_ROWS):
            emissions, tags, lengths = (x[at : at + POSTERIOR_ROWS] for x in lattice)
            emissions, tags = (pad_to(x[:, : shape[1]], shape) for x in (emissions, tags))
            part = Lattice(emissions, tags, pad_to(lengths, shape[:1]))
            found.append(self._runner.apply(self._network, "posteriors", part))
        return np.concatenate(found)

    def _document(self, text: str, tagged: _Tagged) -> Document:
        spec, tokens = self.spec, tagged.tokens
        spans, posteriors = self._spans(tagged)
        labels = [spec.labels[label] for _, _, label in spans]
        names = [
            (label.type, *tagged.numbers[start:end].tolist())
            if spec.repeats_corefer and label.kind == "NAM"
            else None
            for (start, end, _), label in zip(spans, labels, strict=True)
        ]
        linker = Linker(names, spec.threshold)
        for block, logits in ahead(self._score_pairs(tagged, spans), 1):
            linker.add(block, np.asarray(logits)[0, : len(block), : len(block)])

        groups: dict[int, list[Mention]] = {}
        classes: dict[int, str] = {}
        sure = self._confidences("mention", posteriors)
        for at, ((first, stop, _), label) in enumerate(zip(spans, labels, strict=True)):
            start, end, entity = tokens[first].start, tokens[stop - 1].end, linker.entities[at]
            if spec.normaliser.version > 1:
                start, end = closed(text, start, end)
            groups.setdefault(entity, []).append(
                Mention(start, end, label.kind, label.type, sure[at])
            )
            classes.setdefault(entity, label.class_)
        entities = (entity_of(mentions, None, classes[at]) for at, mentions in groups.items())
        sure = self._confidences("relation", list(linker.relations.values()))
        found = sorted(zip(linker.relations, sure, strict=True))
        relations = (Relation(spec.relations[kind], a, b, p) for (a, b, kind), p in found)
        return Document(text, tuple(entities), tuple(relations))

    def _spans(self, tagged: _Tagged) -> tuple[list[tuple[int, int, int]], list[float]]:
        """Each mention's first token, the token after its last, and its label; then its chance."""
        tokens, spans, posteriors, taken = tagged.tokens, [], [], 0
        for start, end, label in tags_to_spans(self._tag_names[t] for t in tagged.tags.tolist()):
            posterior = tagged.posteriors[start]
            # The words of one numeral share their characters; an earlier mention keeps those.
            while start < end and tokens[start].start < taken:
                start += 1
            start, end = trimmed(tokens, start, end)
            if start < end:
                spans.append((start, end, int(label)))
                posteriors.append(posterior)
                taken = tokens[end - 1].end
        return spans, posteriors

    def _confidences(self, kind: str, probabilities: Sequence[float]) -> list[float | None]:
        if self.spec.calibration is None:
            return [None] * len(probabilities)
        return Curve.of(kind, self.spec.calibration)(np.array(probabilities, float)).tolist()

    def _score_pairs(
        self, tagged: _Tagged, spans: Sequence[tuple[int, int, int]]
    ) -> Iterator[tuple[range, Any]]:
        starts, ends, labels = np.array(spans, np.int32).reshape(-1, 3).T
        for block in blocks(starts.tolist(), ends.tolist(), self.spec.window):
            if len(block) == 1:
                yield block, np.zeros((1, 1, 1, 1), np.float32)
                continue
            first, stop = starts[block[0]], ends[block[-1]]
            width, slots = next(
                shape
                for shape in self._block_shapes
                if stop - first <= shape[0] and len(block) <= shape[1]
            )
            columns = starts[block] - first, ends[block] - first, self._type_of[labels[block]]
            words = pad_to(tagged.numbers[None, first:stop], (1, width))
            mentions = Mentions._make([*(pad_to(c[None], (1, slots)) for c in columns), words])
            features = pad_to(tagged.features[None, first:stop], (1, width))
            yield block, self._runner.apply(self._network, "pair", (features, mentions))
