import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml


def expanded(word, variables):
    """What the kubelet makes of one word of a command."""
    return re.sub(r"\$\$|\$\((\w+)\)", lambda m: variables.get(m[1], m[0]) if m[1] else "$", word)


def test_pods_find_each_other_and_get_the_arguments(sandbox, awkward):
    settings = {"IMAGE": "image:1", "JOB": "no", "GPUS": "4", "PYTHON": "other python"}
    printed = sandbox.run("kubernetes.sh", "3", *awkward, DRY_RUN="1", **settings).stdout
    assert not sandbox.calls("kubectl")
    assert sandbox.run("kubernetes.sh", "3", *awkward, **settings).returncode == 0
    assert (sandbox.folder / "manifest.yaml").read_text("utf-8") == printed

    service, job = yaml.safe_load_all(printed)
    pod = job["spec"]["template"]["spec"]
    (container,) = pod["containers"]
    assert service["metadata"]["name"] == pod["subdomain"] == "no"
    assert service["spec"]["selector"] == {"job-name": job["metadata"]["name"]}
    assert job["spec"]["completionMode"] == "Indexed"  # The schema takes any string here.
    assert job["spec"]["completions"] == job["spec"]["parallelism"] == 3
    assert container["resources"]["limits"] == {"nvidia.com/gpu": "4"}
    variables = {variable["name"]: variable.get("value", "2") for variable in container["env"]}
    assert [expanded(word, variables) for word in container["command"] + container["args"]] == [
        *("other python", "-m", "jaxslu.train"),
        *("--coordinator=no-0.no:8476", "--processes=3", "--process_id=2", *awkward),
    ]


@pytest.mark.parametrize("misspelt", [False, True])
def test_the_manifest_fits_the_schema(sandbox, awkward, misspelt):
    printed = sandbox.run("kubernetes.sh", "2", *awkward, IMAGE="image:1", DRY_RUN="1").stdout
    manifest = sandbox.folder / "job.yaml"
    manifest.write_text(printed.replace("subdomain", "subDomain") if misspelt else printed, "utf-8")
    validator = Path(sys.executable).with_name("kubernetes-validate")
    result = subprocess.run([validator, "--strict", manifest], capture_output=True, text=True)
    assert (result.returncode != 0) == misspelt, result.stdout
