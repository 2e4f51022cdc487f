"""Speech recognisers: small descriptions that travel to worker processes and load there."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any, Protocol

import langcodes
import numpy as np

from jaxslu.asr.audio import SAMPLE_RATE, Samples
from jaxslu.errors import UserError, import_extra
from jaxslu.text import Normaliser

# Distinct hypotheses, best first: `[""]` for silence, and none if the best one was cut off.
Hear = Callable[[Samples], list[str]]

# A narrower search is quicker, and makes more errors.
_SEARCHES: dict[str, dict[str, int]] = {
    "full": {},
    "quick": {"maxhmmpf": 1500, "maxwpf": 10, "fwdflat": False, "topn": 2},
    "rough": {"maxhmmpf": 1000, "fwdflat": False, "topn": 2, "ds": 2},
}
_WHISPER_SECONDS = 30
_WHISPER_SILENCE = 4  # Seconds. Without silence after the speech, Whisper starts it again.


class Recogniser(Protocol):
    """Picklable, with a `repr` that shows everything its output depends on."""

    def __hash__(self) -> int: ...

    def load(self) -> Hear: ...


@dataclass(frozen=True)
class Sphinx:
    """pocketsphinx with its general US English model."""

    nbest: int = 5
    search: str = "full"

    def __post_init__(self) -> None:
        for module in ("pocketsphinx", "soundfile"):
            import_extra(module, "speech")

    def load(self) -> Hear:
        from pocketsphinx import Decoder

        decoder = Decoder(**_SEARCHES[self.search])

        def hear(samples: Samples) -> list[str]:
            # The decoder adapts to noise and channel, so earlier audio would change this result.
            decoder.reinit_feat()
            decoder.start_utt()
            decoder.process_raw(samples.tobytes(), full_utt=True)
            decoder.end_utt()
            if (best := decoder.hyp()) is None:
                return [""]
            # The lattice repeats itself, and its first path need not be the decoder's best.
            paths = [best, *islice(decoder.nbest() or (), 6 * self.nbest)]
            return list(dict.fromkeys(path.hypstr for path in paths if path))[: self.nbest]

        return hear


@dataclass(frozen=True)
class Whisper:
    """A Whisper model in the Transformers format, by hub name or folder."""

    model: str
    nbest: int = 5
    language: str = "en"
    window: int = _WHISPER_SECONDS  # Silence pads a recording to this many seconds.

    def __post_init__(self) -> None:
        for module in ("ctranslate2", "transformers", "torch", "soundfile"):
            import_extra(module, "whisper")

    def load(self) -> Hear:
        import ctranslate2
        import transformers

        try:
            settings = transformers.GenerationConfig.from_pretrained(self.model)
            prompt = self._prompt(settings)
            positions = transformers.WhisperConfig.from_pretrained(self.model).max_target_positions
            processor = transformers.WhisperProcessor.from_pretrained(self.model)
            model = self._engine()
        except (OSError, ValueError) as error:
            raise UserError(f"cannot load the Whisper model {self.model!r}: {error}") from None
        # No rate of tokens a second suits every script: six seconds of Malayalam can take 236.
        room, normaliser = positions - len(prompt), Normaliser(self.language)

        def hear(samples: Samples) -> list[str]:
            seconds = len(samples) / SAMPLE_RATE
            if seconds > _WHISPER_SECONDS:
                raise UserError(f"Whisper hears {_WHISPER_SECONDS} s at most; cut it shorter")
            window = min(max(self.window, int(seconds) + _WHISPER_SILENCE), _WHISPER_SECONDS)
            audio = processor.feature_extractor(
                samples / 2**15,
                sampling_rate=SAMPLE_RATE,
                max_length=window * SAMPLE_RATE,
                return_tensors="np",
            )
            [result] = model.generate(
                ctranslate2.StorageView.from_array(np.ascontiguousarray(audio.input_features)),
                [prompt],
                beam_size=self.nbest,
                num_hypotheses=self.nbest,
                max_length=2 * room,  # CTranslate2 keeps half of this for the prompt.
            )
            if len(result.sequences_ids[0]) >= room:
                return []
            distinct: dict[tuple[str, ...], str] = {}
            for ids in (ids for ids in result.sequences_ids if len(ids) < room):
                text = processor.decode(
                    ids, skip_special_tokens=True, clean_up_tokenization_spaces=False
                )
                distinct.setdefault(tuple(normaliser.forms(text)), text.strip())
            return list(distinct.values())

        return hear

    def _engine(self) -> Any:
        """The model in CTranslate2, with 8-bit weights, where beams share the encoded audio."""
        import ctranslate2
        import torch

        class Converter(ctranslate2.converters.TransformersConverter):
            def load_model(self, model_class: Any, name: str, **options: Any) -> Any:
                return model_class.from_pretrained(name, use_safetensors=True, **options)

        with tempfile.TemporaryDirectory() as folder:
            Converter(self.model).convert(folder, quantization="int8", force=True)
            return ctranslate2.models.Whisper(folder, intra_threads=torch.get_num_threads())

    def _prompt(self, settings: Any) -> list[int]:
        """The tokens that ask for a transcript in the language, without timestamps."""
        tokens = getattr(settings, "lang_to_id", None) or {}  # English-only models have none.
        known = [token.strip("<|>") for token in tokens] or ["en"]
        # This far lie a language's other codes: `fil` is Whisper's `tl`, and `nb` its `no`.
        code = langcodes.closest_supported_match(Normaliser(self.language).language, known, 1)
        if not code:
            raise UserError(
                f"the Whisper model {self.model!r} does not know --language={self.language}; "
                f"it knows {' '.join(sorted(known))}"
            )
        task = [tokens[f"<|{code}|>"], settings.task_to_id["transcribe"]] if tokens else []
        return [settings.decoder_start_token_id, *task, settings.no_timestamps_token_id]
