"""Speech recognisers: small descriptions that travel to worker processes and load there."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any, Protocol

import numpy as np

from jaxslu.asr.audio import SAMPLE_RATE, Samples
from jaxslu.errors import UserError, import_extra
from jaxslu.text import Normaliser

Hear = Callable[[Samples], list[str]]  # Distinct hypotheses, best first; `[""]` for silence.

# A narrower search is quicker, and makes more errors.
_SEARCHES: dict[str, dict[str, int]] = {
    "full": {},
    "quick": {"maxhmmpf": 1500, "maxwpf": 10, "fwdflat": False, "topn": 2},
    "rough": {"maxhmmpf": 1000, "fwdflat": False, "topn": 2, "ds": 2},
}
_WHISPER_SECONDS = 30
_WHISPER_SILENCE = 4  # Seconds. Without silence after the speech, Whisper starts it again.
_WHISPER_TOKENS = 440  # What its decoder has room for, beside the prompt.
_WHISPER_TOKENS_A_SECOND = 15  # Above any speech; it stops a beam that repeats itself.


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

        decoder = Decoder(loglevel="FATAL", **_SEARCHES[self.search])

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

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            processor = transformers.WhisperProcessor.from_pretrained(self.model)
            settings = transformers.GenerationConfig.from_pretrained(self.model)
            model = self._engine()
        except (OSError, ValueError) as error:
            raise UserError(f"cannot load the Whisper model {self.model!r}: {error}") from None
        normaliser = Normaliser(self.language)
        prompt = self._prompt(settings, normaliser.language)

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
            tokens = min(20 + int(seconds * _WHISPER_TOKENS_A_SECOND), _WHISPER_TOKENS)
            [result] = model.generate(
                ctranslate2.StorageView.from_array(np.ascontiguousarray(audio.input_features)),
                [prompt],
                beam_size=self.nbest,
                num_hypotheses=self.nbest,
                max_length=2 * tokens,  # CTranslate2 keeps half of this for the prompt.
            )
            distinct: dict[tuple[str, ...], str] = {}
            for text in processor.batch_decode(result.sequences_ids, skip_special_tokens=True):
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

    def _prompt(self, settings: Any, language: str) -> list[int]:
        """The tokens that ask for a transcript in `language`, without timestamps."""
        languages = getattr(settings, "lang_to_id", None) or {}  # English-only models have none.
        if (token := f"<|{language}|>") in languages:
            task = [languages[token], settings.task_to_id["transcribe"]]
        elif language == "en":
            task = []
        else:
            raise UserError(f"the Whisper model {self.model!r} does not know language {language!r}")
        return [settings.decoder_start_token_id, *task, settings.no_timestamps_token_id]
