import functools
import hashlib
import http.server
import io
import shutil
import tarfile
import threading
import zipfile

import pytest

from jaxslu.data import downloads, public
from jaxslu.errors import UserError
from tests.conftest import load_splits


class Handler(http.server.SimpleHTTPRequestHandler):
    def log_request(self, *_):
        self.server.asked.append(self.path)


@pytest.fixture
def site(root, tmp_path, monkeypatch):
    """A loopback server in place of the real addresses, with the files of `root`."""
    folder = tmp_path / "site"
    server = http.server.HTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=folder))
    server.asked, address = [], f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(downloads, "GITHUB", address)
    monkeypatch.setattr(downloads, "MASSIVE", f"{address}/massive.tar.gz")
    server.sums = {}
    monkeypatch.setattr(downloads, "checksums", lambda: server.sums)

    shutil.copy(root / "massive/en-US.jsonl", root / "massive/fr-FR.jsonl")
    for file in (file for file in root.rglob("*") if file.is_file() and "de-DE" not in file.name):
        name, content = file.relative_to(root).as_posix(), file.read_bytes()
        url, member = downloads.origin(name)
        target = folder / url.removeprefix(address + "/")
        target.parent.mkdir(parents=True, exist_ok=True)
        if url.endswith(".zip"):
            with zipfile.ZipFile(target, "a") as zipped:
                zipped.writestr(f"atis/{member}", content)
        elif member:
            with tarfile.open(target, "w:gz") as tarred:
                entry = tarfile.TarInfo(f"1.1/{member}")
                entry.size = len(content)
                tarred.addfile(entry, io.BytesIO(content))
            name, content = target.name, target.read_bytes()
        else:
            target.write_bytes(content)
        server.sums[name] = hashlib.sha256(content).hexdigest()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize(
    ("name", "language"), [("atis", "en"), ("snips", "en"), ("massive", "en"), ("massive", "fr")]
)
def test_a_set_is_fetched_only_on_request_and_only_once(site, root, tmp_path, data, name, language):
    def load(folder, download):
        splits = load_splits(data(name=name, language=language, root=folder, download=download))
        return [[example._replace(source="") for example in part] for part in splits[:3]]

    with pytest.raises(UserError, match=r"is missing.*download=true.*http://127"):
        load(tmp_path / "new", download=False)
    assert not site.asked
    assert load(tmp_path / "new", download=True) == load(root, download=False)
    site.asked.clear()
    load(tmp_path / "new", download=True)
    assert not site.asked


@pytest.mark.parametrize(
    ("name", "checked"),
    [
        ("atis/test/label", "atis/test/label"),
        ("atis_phonemebert/test/text_original.txt", "atis_phonemebert/test/text_original.txt"),
        ("massive/fr-FR.jsonl", "massive.tar.gz"),
    ],
)
def test_a_wrong_checksum_keeps_nothing(site, tmp_path, name, checked):
    site.sums[checked] = "0" * 64
    with pytest.raises(UserError, match="SHA-256"):
        downloads.require(tmp_path / "new", [name], download=True)
    assert not (tmp_path / "new").exists()


def test_missing_and_oversized_downloads_are_named(site, tmp_path, monkeypatch):
    with pytest.raises(UserError, match=r"could not download .*train.jsonl.*404"):
        downloads.require(tmp_path / "new", ["slurp/train.jsonl"], download=True)
    with pytest.raises(UserError, match=r"does not hold data/it-IT\.jsonl"):
        downloads.require(tmp_path / "new", ["massive/it-IT.jsonl"], download=True)
    monkeypatch.setattr(downloads, "MAX_DOWNLOAD", 3)
    with pytest.raises(UserError, match="over the limit"):
        downloads.require(tmp_path / "new", ["atis/test/label"], download=True)


def test_a_file_may_be_known_by_its_git_blob_id(site, tmp_path):
    name = "slurp/train.jsonl"
    served = tmp_path / "site" / downloads.origin(name).url.split("/", 3)[3]
    site.sums[name] = "ce013625030ba8dba906f756967f9e9ca394464a"  # echo hello | git hash-object
    served.write_bytes(b"jello\n")
    with pytest.raises(UserError, match="git blob id"):
        downloads.require(tmp_path / "new", [name], download=True)
    served.write_bytes(b"hello\n")
    assert downloads.require(tmp_path / "new", [name], download=True)[0].read_bytes() == b"hello\n"


@pytest.mark.parametrize("language", ["en", "de"])
def test_every_file_that_can_be_fetched_has_a_checksum(language, tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(downloads, "require", lambda root, names, download: asked.extend(names))
    for name in public.NAMES:
        public.Library(str(tmp_path), language=language).available(name)
    known = downloads.checksums()
    assert known["slurp/train.jsonl"] == "c7568b5661ea802c9e41204af3d30ef892dcd5c9"
    assert "slurp/train.jsonl" in asked
    for name in asked:
        assert name in known or downloads.origin(name).url.rpartition("/")[2] in known
