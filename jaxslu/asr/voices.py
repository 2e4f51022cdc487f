"""Speaks text with flite, the first half of the speech round trip."""

import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from jaxslu.asr.audio import Samples, read_audio
from jaxslu.errors import UserError

# flite's general 16 kHz voices. It would take any other name for a file or a URL to load.
VOICES = ("slt", "awb", "kal16", "rms")


def require_voices(voices: Sequence[str]) -> None:
    for voice in voices or [""]:
        if voice not in VOICES:
            raise UserError(f"unknown voice {voice!r}; choose from {', '.join(VOICES)}")
    if not shutil.which("flite"):
        raise UserError(
            "speaking the text needs the flite program: `sudo apt-get install flite` on Debian"
            " and Ubuntu. Or give recordings with --audio"
        )


def speak(text: str, voice: str) -> Samples:
    """The same text and voice always give the same samples."""
    require_voices([voice])
    with tempfile.TemporaryDirectory() as folder:
        # In a file, text cannot be mistaken for an option.
        script, sound = Path(folder, "text"), Path(folder, "speech.wav")
        script.write_text(text + "\n", encoding="utf-8")
        command = ["flite", "-voice", voice, "-f", str(script), "-o", str(sound)]
        result = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if result.returncode:
            raise UserError(f"flite ended with status {result.returncode}: {result.stderr.strip()}")
        return read_audio(sound)
