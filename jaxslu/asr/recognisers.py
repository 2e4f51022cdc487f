"""Speech recognisers: small descriptions that travel to worker processes and load there."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any, Protocol

from jaxslu.asr.audio import SAMPLE_RATE, Samples
from jaxslu.errors import UserError, import_extra
from jaxslu.text import Normaliser

Hear = Callable[[Samples], list[str]]  # Distinct hypotheses, best first; `[""]` for silence.

_WHISPER_SECONDS = 30
_WHISPER_TOKENS_A_SECOND = 15  # Above any speech; it stops a beam that repeats itself.


class Recogniser(Protocol):
    """Picklable, with a `repr` that shows everything its output depends on."""

    def __hash__(self) -> int: ...

    def load(self) -> Hear: ...


@dataclass(frozen=True)
class Sphinx:
    """pocketsphinx with its general US English model."""

    nbest: int = 5
    hurried: bool = False  # A narrow search: three times as fast, with about twice the errors.

    def __post_init__(self) -> None:
        for module in ("pocketsphinx", "soundfile"):
            import_extra(module, "speech")

    def load(self) -> Hear:
        from pocketsphinx import Decoder

        search = {"maxhmmpf": 1000, "fwdflat": False, "topn": 2, "ds": 2} if self.hurried else {}
        decoder = Decoder(loglevel="FATAL", **search)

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

    def __post_init__(self) -> None:
        for module in ("transformers", "torch", "soundfile"):
            import_extra(module, "whisper")

    def load(self) -> Hear:
        import torch
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            processor = transformers.WhisperProcessor.from_pretrained(self.model)
            model = transformers.WhisperForConditionalGeneration.from_pretrained(
                self.model, use_safetensors=True, dtype=torch.float32
            )
        except (OSError, ValueError) as error:
            raise UserError(f"cannot load the Whisper model {self.model!r}: {error}") from None
        normaliser = Normaliser(self.language)
        prompt = torch.tensor([self._prompt(model.generation_config, normaliser.language)])

        def hear(samples: Samples) -> list[str]:
            seconds = len(samples) / SAMPLE_RATE
            if seconds > _WHISPER_SECONDS:
                raise UserError(f"Whisper hears {_WHISPER_SECONDS} s at most; cut it shorter")
            audio = processor(samples / 2**15, sampling_rate=SAMPLE_RATE, return_tensors="pt")
            # Whisper's own `generate` returns copies of the best beam in place of the others.
            beams = transformers.GenerationMixin.generate(
                model,
                audio.input_features,
                decoder_input_ids=prompt,
                num_beams=self.nbest,
                num_return_sequences=self.nbest,
                max_length=min(
                    20 + int(seconds * _WHISPER_TOKENS_A_SECOND), model.config.max_target_positions
                ),
            )
            distinct: dict[tuple[str, ...], str] = {}
            for text in processor.batch_decode(beams, skip_special_tokens=True):
                distinct.setdefault(tuple(normaliser.forms(text)), text.strip())
            return list(distinct.values())

        return hear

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
