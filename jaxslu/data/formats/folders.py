"""Which files of a folder hold rows. Tools keep label lists, lookups and reports beside them."""

from pathlib import Path

from jaxslu.data import formats
from jaxslu.data.formats import parallel, transcripts
from jaxslu.data.notes import Notes
from jaxslu.data.paths import find_files
from jaxslu.data.slots import MARKUP

_TEXTS = (".txt", ".md", ".json")
_RASA_DOMAIN = ("domain.yml", "domain.yaml", "domain")


def data_files(place: str, notes: Notes) -> list[Path]:
    """The files to read. All others are noted."""
    found, others = find_files(place, formats.is_data_file)
    files = list(
        dict.fromkeys(f.with_name(parallel.TEXT) if parallel.is_member(f) else f for f in found)
    )
    unread = {f: "a file of no known format" for f in others if not parallel.is_member(f)}
    root = Path(place).expanduser()
    if (root / "data").is_dir() and any((root / name).exists() for name in _RASA_DOMAIN):
        outside = [f for f in [*files, *unread] if not f.is_relative_to(root / "data")]
        unread |= dict.fromkeys(outside, "a file outside the Rasa project's data folder")
    if len(files) > 1:
        texts = [f for f in files if f.suffix.lower() in _TEXTS and f not in unread]
        bare = [file for file in texts if _is_bare(file)]
        unread |= {f: "a file of no known format" for f in bare if f.suffix.lower() == ".md"}
        if {*files} - {*unread, *bare}:
            unread = dict.fromkeys(bare, "a file of plain lines beside annotated data") | unread
    for file, why in unread.items():
        notes.note(str(file), why)
    return [file for file in files if file not in unread]


def _is_bare(file: Path) -> bool:
    head, lines = formats.open_lines(file)
    reader = formats.reader_for(str(file), head)
    if reader is transcripts.read:
        return not any(MARKUP.search(line) for _, line in lines)
    return not reader or "".join("".join(head[:2]).split()).startswith('["')  # Labels, in JSON.
