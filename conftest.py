from importlib.util import find_spec

import pytest
from hypothesis import HealthCheck, settings

from neurosim.engines.choice import ENGINES

# The search for doctests imports every module, but these two libraries may be missing.
collect_ignore_glob = []
if not find_spec("torch"):
    collect_ignore_glob += ["*/importing/*torch*.py", "tests/importing/models.py"]
if not find_spec("llvmlite"):
    collect_ignore_glob += ["neurosim/engines/compiled/*", "tests/engines/test_compiled.py"]

# Seeded and quick. For a deeper, random search: pytest --hypothesis-profile=thorough
common = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=60, derandomize=True, **common)
settings.register_profile("thorough", max_examples=1500, derandomize=False, **common)
settings.load_profile("quick")


@pytest.fixture(params=[name for name in ENGINES if name != "auto"])
def engine(request):
    if request.param == "compiled":
        pytest.importorskip("llvmlite")
    return request.param


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
