"""Where the public files come from. Nothing is fetched unless the user asks."""

import contextlib
import hashlib
import http.client
import logging
import tarfile
import tempfile
import urllib.request
import zipfile
from pathlib import Path
from typing import IO, NamedTuple

from jaxslu.data.files import read_lines, replacing
from jaxslu.errors import DataError, UserError

logger = logging.getLogger(__name__)

MAX_DOWNLOAD = 200_000_000  # Bytes of one file, packed or unpacked.

GITHUB = "https://raw.githubusercontent.com"
MASSIVE = "https://amazon-massive-nlu-dataset.s3.amazonaws.com/amazon-massive-dataset-1.1.tar.gz"
_JOINTBERT = "monologg/JointBERT/00324f60/data"
_SLURP = "pswietojanski/slurp/8eb16545"
# The start of a path under the root, and what takes its place on GitHub.
_FOLDERS = {
    "atis/": f"{_JOINTBERT}/atis/",
    "snips/": f"{_JOINTBERT}/snips/",
    "snips_spokenvec/": "MiuLab/SpokenVec/b35620f0/data/",
    "slurp/multi": f"{_SLURP}/experiments/predictions/multi",
    "slurp/": f"{_SLURP}/dataset/slurp/",
    "massive/en-US": "cheropnai/massive-compgraphics_dum/4d159a9d/data/massive_dataset/data/en-US",
}
_PHONEME_BERT = "Observeai-Research/Phoneme-BERT/c5343806/phomeme-bert-data/downstream-datasets"
_LOCALES = """
    af-ZA am-ET ar-SA az-AZ bn-BD ca-ES cy-GB da-DK de-DE el-GR en-US es-ES fa-IR fi-FI fr-FR he-IL
    hi-IN hu-HU hy-AM id-ID is-IS it-IT ja-JP jv-ID ka-GE km-KH kn-IN ko-KR lv-LV ml-IN mn-MN ms-MY
    my-MM nb-NO nl-NL pl-PL pt-PT ro-RO ru-RU sl-SL sq-AL sv-SE sw-KE ta-IN te-IN th-TH tl-PH tr-TR
    ur-PK vi-VN zh-CN zh-TW
"""


class Origin(NamedTuple):
    url: str
    member: str | None = None  # In an archive, how the file's path ends.


def massive_locale(language: str) -> str:
    """`de` is `de-DE`, `zh` is `zh-CN`, and `zh-TW` is itself."""
    tag = language.lower().replace("_", "-")
    for wanted in (tag, tag.split("-")[0] + "-"):
        for locale in _LOCALES.split():
            if locale.lower() == wanted or locale[:3] == wanted:
                return locale
    raise UserError(
        f"MASSIVE has no data.language {language!r}; it has {' '.join(_LOCALES.split())}"
    )


def origin(name: str) -> Origin:
    for start, folder in _FOLDERS.items():
        if name.startswith(start):
            return Origin(f"{GITHUB}/{folder}{name.removeprefix(start)}")
    folder, _, member = name.partition("/")
    if folder == "massive":
        return Origin(MASSIVE, f"data/{member}")
    return Origin(f"{GITHUB}/{_PHONEME_BERT}/atis.zip", member)


def checksums() -> dict[str, str]:
    """By path under the root, or by an archive's name: a SHA-256, or git's id of the blob."""
    lines = read_lines(Path(__file__).with_name("checksums.txt"))
    return {name: digest for digest, name in (line.split() for _, line in lines)}


def require(root: Path, names: list[str], download: bool) -> list[Path]:
    """The paths of `names` under `root`. Missing files are fetched if `download`, or refused."""
    missing = [name for name in names if not (root / name).is_file()]
    if missing and not download:
        url, member = origin(missing[0])
        raise UserError(
            f"{root / missing[0]} is missing. Point JAXSLU_DATA or --config.data.root at its "
            "folder, or train with --config.data.download=true, or fetch it yourself: "
            + (f"{member} in {url}" if member else url)
        )
    with contextlib.ExitStack() as stack:
        fetched: dict[str, IO[bytes]] = {}  # An archive serves several files.
        for name in missing:
            source = origin(name)
            if source.url not in fetched:
                fetched[source.url] = stack.enter_context(tempfile.TemporaryFile())
                _fetch(source.url, fetched[source.url])
            _install(fetched[source.url], source, name, root)
    return [root / name for name in names]


def _fetch(url: str, target: IO[bytes]) -> None:
    logger.info("Downloading %s", url)
    try:
        with urllib.request.urlopen(url, timeout=60) as response:
            target.write(_read_limited(response, url))
    except (OSError, http.client.HTTPException) as error:
        raise UserError(
            f"could not download {url}: {error}; try again, or fetch it yourself"
        ) from None


def _install(download: IO[bytes], source: Origin, name: str, root: Path) -> None:
    known = checksums()
    download.seek(0)
    if name not in known:  # Then its archive is.
        _verify(download.read(), known[source.url.rpartition("/")[2]], source.url)
        download.seek(0)
    content = _unpack(download, source) if source.member else download.read()
    if name in known:
        _verify(content, known[name], source.url)
    with replacing(root / name) as stream:
        stream.write(content)


def _verify(content: bytes, expected: str, url: str) -> None:
    kind, found = "SHA-256", hashlib.sha256(content).hexdigest()
    if len(expected) == 40:
        kind, found = "git blob id", hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
    if found != expected:
        raise DataError(f"{url}: the {kind} is {found}, not {expected}; nothing was kept of it")


def _unpack(download: IO[bytes], source: Origin) -> bytes:
    """Reads one member into memory, so no path from the archive ever reaches the disk."""
    ending = f"/{source.member}"
    try:
        if source.url.endswith(".zip"):
            with zipfile.ZipFile(download) as zipped:
                for name in zipped.namelist():
                    if f"/{name}".endswith(ending):
                        return _read_limited(zipped.open(name), source.url)
        else:
            with tarfile.open(fileobj=download) as tarred:
                for entry in tarred:
                    if entry.name.endswith(ending) and (file := tarred.extractfile(entry)):
                        return _read_limited(file, source.url)
    except (zipfile.BadZipFile, tarfile.TarError, EOFError) as error:
        raise DataError(f"{source.url}: the archive is broken ({error}); try again") from None
    raise DataError(f"{source.url}: the archive does not hold {source.member}")


def _read_limited(stream: IO[bytes], url: str) -> bytes:
    content = stream.read(MAX_DOWNLOAD + 1)
    if len(content) > MAX_DOWNLOAD:
        raise DataError(f"{url}: over the limit of {MAX_DOWNLOAD:,} bytes")
    return content
