"""Finds audio files, and reads them in the one form that recognisers take."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from jaxslu.errors import UserError

Samples = NDArray[np.int16]  # One channel at SAMPLE_RATE.

SAMPLE_RATE = 16_000
LONGEST_SECONDS = 300
SUFFIXES = (".wav", ".flac", ".ogg", ".opus", ".mp3", ".aif", ".aiff", ".sph")


def find_audio(folder: Path) -> list[Path]:
    """The audio files at any depth of `folder`."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder; give the one that holds the audio files")
    return [path for path in sorted(folder.rglob("*")) if path.suffix.lower() in SUFFIXES]


def read_audio(path: Path) -> Samples:
    import soundfile

    try:
        with soundfile.SoundFile(path) as file:
            if file.frames > LONGEST_SECONDS * file.samplerate:
                raise UserError(f"over {LONGEST_SECONDS} s long; cut it into utterances")
            signal, rate = file.read(dtype="float32", always_2d=True).mean(axis=1), file.samplerate
    except soundfile.SoundFileError as error:
        raise UserError(f"not readable as audio ({error}); save it as WAV") from None
    if rate != SAMPLE_RATE and len(signal):
        from scipy.signal import resample_poly

        signal = resample_poly(signal, SAMPLE_RATE, rate)
    return np.clip(np.rint(signal * 2**15), -(2**15), 2**15 - 1).astype(np.int16)
