"""The manual's examples, in a folder that holds the files and runs that they name."""

import doctest
import importlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import jaxslu
from jaxslu import train
from jaxslu.__main__ import COMMANDS
from jaxslu.data.documents import SAMPLE
from jaxslu.experiments.config_file import load_config
from tools import api_page

ROOT = Path(__file__).parents[1]
TUTORIAL = ROOT / "docs/tutorial.md"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
COMMAND = re.compile(
    rf"(?:echo (.*) \| )?(?:jaxslu |python -m jaxslu\.)({'|'.join(COMMANDS)}) (.*)"
)
# These examples need public sets, audio, a recogniser or a shell, so only their flags are checked.
OUTSIDE = re.compile(
    r"atis|snips|massive|iwslt|conll04|docred|tfds:|whisper|transcribe/|\$|[A-Z]{3}"
)
# Other tests train, sweep and export; here a fixture stands in for the result.
SLOW = ("train", "sweep", "benchmark", "export", "study")
TALK = "Well, we like tea. Do you? They sell maps, and we need them. " * 20


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M)


def test_the_tutorial_proves_a_model(tmp_path, monkeypatch, capsys):
    """A shell runs its commands as they stand."""
    monkeypatch.chdir(tmp_path)
    Path("examples").symlink_to(ROOT / "examples")
    script = f'jaxslu() {{ {shlex.quote(sys.executable)} -m jaxslu "$@"; }}\n'
    script += "".join(blocks(TUTORIAL, "sh"))
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    printed = subprocess.check_output(["bash", "-ec", script], env=environment, text=True)
    assert "rows without a recording: 0" in printed
    verdict = json.loads(Path("runs/tutorial/metrics.json").read_text())["verdict"]
    assert verdict["intent"]["asr"]["low"] > 0
    assert json.loads(printed.splitlines()[-1])["intent"] == "play_music"
    exec(*blocks(TUTORIAL, "python"), {})
    assert "('genre', 'jazz')" in capsys.readouterr().out


def test_the_api_page_is_current():
    assert api_page.PAGE.read_text() == api_page.page(), "run python -m tools.api_page"


@pytest.fixture(scope="module")
def example_files(tmp_path_factory, toy, toy_run, sample_run):
    folder = tmp_path_factory.mktemp("manual")
    rows = (toy / "test.jsonl").read_text()
    files = dict.fromkeys(["my.jsonl", "train.jsonl", "test.jsonl", "theirs.jsonl"], rows)
    files |= dict.fromkeys(["talks/a.txt", "calls/a.txt", "references/a.txt", "calls.txt"], TALK)
    files |= dict.fromkeys(
        ["nlu.yml", "data/nlu.yml"], "nlu:\n- intent: stop\n  examples: |\n    - stop\n"
    )
    files["data/a.conll"] = "play O\njazz B-genre\n"
    files["requests.jsonl"] = rows
    files["new-output.txt"] = "".join(json.loads(row)["asr"][0] + "\n" for row in rows.splitlines())
    documents = (SAMPLE / "dev.jsonl").read_text()
    files |= dict.fromkeys(["test.json", "reference.json", "output.jsonl"], documents)
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(content)
    marks = folder / "runs/marks"
    flags = ["--config=punctuation:trigram", f"--config.data.train={folder}/talks"]
    train.command.run(train.main, [*flags, f"--workdir={marks}"])
    runs = {"mine": toy_run, "music": toy_run, "punctuation": marks}
    for name, run in (runs | dict.fromkeys(["sample", "ie"], sample_run)).items():
        (folder / "runs" / name).symlink_to(run)
    return folder


@pytest.fixture
def workplace(example_files, tmp_path, monkeypatch, page, toy_run, sample_run):
    monkeypatch.chdir(shutil.copytree(example_files, tmp_path / "work", symlinks=True))
    is_about_documents = page.stem in ("extraction", "study")
    for name in ("new", "old"):
        Path("runs", name).symlink_to(sample_run if is_about_documents else toy_run)
    if is_about_documents:
        shutil.copy("test.json", "test.jsonl")


@pytest.mark.parametrize("page", [p for p in PAGES if p != TUTORIAL], ids=lambda page: page.stem)
class TestEachPage:
    def test_commands(self, page, workplace, jaxslu_command):
        lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
        for typed, name, rest in (m.groups() for m in map(COMMAND.search, lines) if m):
            rest, _, output = rest.partition(" > ")
            given = re.sub(r' "\$@".*| \$\w+', "", rest)  # What the shell would add is unknown.
            flags = shlex.split(re.sub(r"\$\w+|SEED", "0", given).rstrip("'"), comments=True)
            flags += ["--data=x"] * (name == "study" and "$@" in rest)
            module = importlib.import_module(f"jaxslu.{name}")
            overrides = module.command.parse(flags)
            if name in ("train", "sweep"):
                load_config(module.CONFIG.value.replace("configs/", f"{ROOT}/configs/"), overrides)
            speaks = name == "transcribe" and "simulated" not in rest
            if name in SLOW or speaks or OUTSIDE.search(rest):
                continue
            if typed:
                Path("typed.txt").write_text(shlex.split(typed)[0])
            printed = jaxslu_command(name, *flags, *["--input=typed.txt"] * bool(typed))
            assert printed or "--output" in rest
            if output:
                Path(output).write_text(printed)

    def test_python(self, page, workplace):
        if ">>>" in page.read_text():
            with np.printoptions():  # The CRF's page sets its own.
                assert not doctest.testfile(str(page), module_relative=False).failed
        names = {"jaxslu": jaxslu, "transcript": TALK, "sentences": [TALK.lower().split()]}
        for code in blocks(page, "python"):
            # The export's examples run in a process without Flax, in its own tests.
            if ">>>" not in code and page.stem != "export" and not re.search("[Aa]tis", code):
                exec(code, names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            slugs = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
            assert anchor in slugs, f"{file}#{anchor}"
