"""What is installed on each platform."""

import runpy
import tomllib

import packaging.tags
import pytest
from packaging.requirements import Requirement

from tests.helpers import ROOT

BOTH = {"llvmlite", "pygraphviz"}


@pytest.mark.parametrize(
    ("tag", "system", "machine", "python", "expected"),
    [
        ("manylinux_2_28_x86_64", "linux", "x86_64", "3.11", BOTH),
        ("manylinux_2_28_aarch64", "linux", "aarch64", "3.14", BOTH),
        ("musllinux_1_2_x86_64", "linux", "x86_64", "3.13", set()),
        ("macosx_14_0_arm64", "darwin", "arm64", "3.14", BOTH),
        ("macosx_13_0_x86_64", "darwin", "x86_64", "3.13", BOTH),
        ("macosx_13_0_x86_64", "darwin", "x86_64", "3.14", {"pygraphviz"}),
        ("win_amd64", "win32", "AMD64", "3.11", BOTH),
        ("win_arm64", "win32", "ARM64", "3.13", {"llvmlite"}),
        ("manylinux_2_28_x86_64", "emscripten", "wasm32", "3.14", set()),
    ],
)
def test_only_what_has_a_wheel_is_asked_for(tag, system, machine, python, expected, monkeypatch):
    monkeypatch.setattr(packaging.tags, "platform_tags", lambda: [tag])
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    hook = runpy.run_path(str(ROOT / "hatch_build.py"))["Dependencies"]
    hook(ROOT, project["tool"]["hatch"]["metadata"]["hooks"]["custom"]).update(metadata := {})
    there = {"sys_platform": system, "platform_machine": machine, "python_version": python}
    needed = {
        each.name
        for each in map(Requirement, metadata["dependencies"])
        if each.marker is None or each.marker.evaluate(there)
    }
    assert "numpy" in needed
    assert needed & BOTH == expected
