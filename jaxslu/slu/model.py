"""A trained model, ready to predict. This path imports no training library."""

import contextlib
import itertools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from jax.sharding import Mesh

from jaxslu.batches.chunks import CHARACTERS, chunks
from jaxslu.batches.words import require_short
from jaxslu.data.labels import is_out_of_scope
from jaxslu.errors import DataError
from jaxslu.models.params import Params
from jaxslu.slu import nbest
from jaxslu.slu.calibration import softmax
from jaxslu.slu.decoding import Decoder, Scored, Tagging
from jaxslu.slu.options import Options, checked_options
from jaxslu.slu.predictions import Prediction
from jaxslu.slu.readings import Intent, Reader
from jaxslu.slu.spec import Spec
from jaxslu.tasks.scorer import Request


class Model:
    """Get one from `jaxslu.load`. Any number of threads may share it."""

    def __init__(self, spec: Spec, weights: Params, mesh: Mesh | None = None) -> None:
        self.spec, self.intents, self.slot_types = spec, spec.intents, spec.slot_types
        self.normaliser = spec.normaliser
        self._decoder, self._reader = Decoder(spec, weights, mesh), Reader(spec)
        self._slots_of_intent = spec.slots_of_intent()
        self.threshold = spec.calibration.threshold  # None in a model of format 1.
        self._in_scope = np.array(
            [self.threshold is None or not is_out_of_scope(name) for name in self.intents], bool
        )

    def predict(
        self,
        texts: Iterable[str | Sequence[str]],
        *,
        top_k: int | None = None,
        intents: Iterable[str] | None = None,
        restrict_slots: bool = False,
        threshold: float = 0.0,
    ) -> list[Prediction]:
        """One prediction for each item, in order, whatever else is in the call.

        Args:
          texts: each item is a text, or the n-best list of one recording, best first.
          top_k: also give up to this many `readings`.
          intents: choose among these alone. Their confidences stay as they are.
          restrict_slots: allow only the slot types that the chosen intent had in training.
          threshold: reject an item, with no intent and no slots, if its confidence is lower.
            `model.threshold` is the one that marks an item `out_of_scope`.
        """
        if isinstance(texts, str):
            raise TypeError("predict takes a list of texts: write predict([text])")
        options = checked_options(self.intents, top_k, intents, restrict_slots, threshold)
        requests = [_request(item, at) for at, item in enumerate(texts)]
        found: dict[Request, Prediction] = {}
        paths = (top_k or 1) ** (2 if restrict_slots else 1)  # At most, for each text.
        with self.naming((f"texts[{at}]", _texts(own)) for at, own in enumerate(requests)):
            for chunk in chunks(dict.fromkeys(requests), _characters, CHARACTERS // paths):
                found.update(zip(chunk, self._answer(chunk, options), strict=True))
        return [found[request] for request in requests]

    def warm_up(self, max_length: int = 32, max_texts: int = 1, top_k: int | None = None) -> None:
        """Compiles all that calls within these limits need, so that none of them waits.

        Args:
          max_length: a text's words or, with a pretrained encoder, its pieces and two more.
          max_texts: in one call. Each hypothesis of an n-best list counts.
          top_k: as the calls will give it. The other options need no compilation.
        """
        checked_options(self.intents, top_k)
        self._decoder.warm_up(max_length, max_texts, top_k)

    @contextlib.contextmanager
    def naming(self, sources: Iterable[tuple[str, Iterable[str]]]) -> Iterator[None]:
        """If the block meets a text that is too long, says which of these sources holds it."""
        try:
            yield
        except DataError:
            for source, texts in sources:
                for words in map(self.spec.read, texts):
                    require_short(words, source)
                    try:
                        next(self._decoder.runner.batches([words]), None)
                    except DataError as error:
                        raise DataError(f"{source}: {error}") from None
            raise

    def _answer(self, requests: list[Request], options: Options) -> Iterator[Prediction]:
        lists = list(map(_texts, requests))
        sizes, texts = list(map(len, lists)), list(itertools.chain.from_iterable(lists))
        words = list(map(self.normaliser.words, texts))
        sentences = [[word.form for word in own] for own in words]
        shown = list(map(self.spec.read, texts)) if self.spec.cased else sentences
        ranked, sure, taggings = self._decode(self._decoder.score(shown), sizes, options)
        starts = itertools.accumulate(sizes, initial=0)
        answers = zip(requests, starts, sizes, ranked, sure, strict=False)
        for request, start, size, intents, confidence in answers:
            at, own = start, slice(start, start + size)
            if size > 1:
                at += nbest.choose(sentences[own], taggings[0][own])
            text, index = texts[at], None if isinstance(request, str) else at - start
            if self.normaliser.says_nothing(words[at]):
                yield Prediction(text, asr_index=index, readings=() if options.top_k else None)
                continue
            intent, readings, is_foreign = intents[0][0], None, False
            if confidence is not None and self.threshold is not None:
                is_foreign = confidence < self.threshold or is_out_of_scope(intent)
            slots = self._reader.slots(text, words[at], taggings[0][at][0])
            if confidence is not None and confidence < options.threshold:
                intent, slots = None, ()
            if options.top_k:
                paths = [each[at] for each in taggings]
                readings = self._reader.readings(text, words[at], intents, paths, options.top_k)
            yield Prediction(text, intent, confidence, slots, index, readings, is_foreign)

    def _decode(
        self, scored: Scored, sizes: list[int], options: Options
    ) -> tuple[list[list[Intent]], list[float | None], list[list[list[Tagging]]]]:
        """Each request's best intents and confidence; and each text's taggings, by rank of intent.

        Unless the intent restricts the slots, the one rank serves for all.
        """
        allowed = np.ones((1, len(scored.lengths), len(self.slot_types)), bool)
        ranked: list[list[Intent]] = [[(None, None)]] * len(sizes)
        sure: list[float | None] = [None] * len(sizes)
        if self.intents:
            logits = scored.calibrated(self.spec.calibration)
            chances = softmax(nbest.pool(logits, scored.lengths, np.array(sizes)))
            real = options.intents[self._in_scope[options.intents]]
            sure = chances[:, real].max(axis=1, initial=0).tolist()
            order = np.argsort(-chances[:, options.intents], axis=1, kind="stable")
            best = options.intents[order[:, : options.top_k or 1]]
            pairs = zip(best.tolist(), np.take_along_axis(chances, best, 1).tolist(), strict=True)
            ranked = [[(self.intents[n], p) for n, p in zip(*own, strict=True)] for own in pairs]
            if options.restrict_slots:
                allowed = self._slots_of_intent[np.repeat(best, sizes, axis=0).T]
        return ranked, sure, [self._decoder.tag(scored, own, options.top_k) for own in allowed]


def _request(item: str | Sequence[str], at: int) -> Request:
    if isinstance(item, str):
        return item
    if not isinstance(item, Sequence) or not all(isinstance(text, str) for text in item):
        raise TypeError(f"texts[{at}] is {item!r:.40}; give a string, or a list of hypotheses")
    return tuple(item) or ""


def _texts(request: Request) -> tuple[str, ...]:
    return (request,) if isinstance(request, str) else request


def _characters(request: Request) -> int:
    return sum(map(len, _texts(request)))
