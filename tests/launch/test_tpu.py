import tarfile

import pytest


@pytest.mark.parametrize("dry", [False, True])
def test_arguments_survive_the_remote_shell(sandbox, awkward, dry):
    arguments = ["train", "pod", "zone-a", *awkward]
    result = sandbox.run("tpu.sh", *arguments, PYTHON="other python", DRY_RUN=str(int(dry)))
    if dry:
        assert not sandbox.calls("gcloud")
        result = sandbox.replay(result.stdout)
    assert result.returncode == 0
    (call,) = sandbox.calls("gcloud")
    assert call[:5] == ["compute", "tpus", "tpu-vm", "ssh", "pod"]
    assert call[6:] == ["--zone=zone-a", "--worker=all"]
    assert sandbox.calls("other python") == [["-m", "jaxslu.train", "--cluster=auto", *awkward]]


def test_install_sends_the_same_sources_as_the_dockerfile(sandbox, launch_folder):
    assert sandbox.run("tpu.sh", "install", "pod", "zone-a").returncode == 0
    assert [call[3] for call in sandbox.calls("gcloud")] == ["scp", "ssh"]
    with tarfile.open(sandbox.folder / "jaxslu.tar.gz") as archive:
        sent = {name.split("/")[0] for name in archive.getnames()}
    lines = (launch_folder / "Dockerfile").read_text().splitlines()
    assert sent == {path for line in lines if line[:5] == "COPY " for path in line.split()[1:-1]}
