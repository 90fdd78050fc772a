"""For every test: no screen or sound, one thread, and property tests that always run alike."""

import gc
import os
import signal
import sys
import tempfile
from pathlib import Path

import gymnasium as gym
import pytest
from hypothesis import HealthCheck, settings

from ninja_env.envs import PRESETS

signal.signal(signal.SIGINT, signal.default_int_handler)  # A background pytest would ignore it.
os.environ["SDL_VIDEODRIVER"] = os.environ["SDL_AUDIODRIVER"] = "dummy"
# torch reads these when it is first imported, here or in a subprocess.
os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = "1"

settings.register_profile(
    "quick",
    max_examples=40,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


def pytest_runtest_setup(item):
    if item.get_closest_marker("posix") and os.name != "posix":
        pytest.skip("needs POSIX signals")


@pytest.fixture(autouse=True, scope="session")
def _one_folder_for_sb3s_logs(tmp_path_factory):
    """Stock SB3 would leave a new one in the system's temporary folder at each ``learn``."""
    os.environ["SB3_LOGDIR"] = str(tmp_path_factory.mktemp("sb3"))


def _forgetting_new_ids():
    """An id that stayed would join a later test's suite `all`, or its list of ids."""
    ids, modules = set(PRESETS), set(sys.modules)
    yield
    for env_id in set(PRESETS) - ids:
        gym.registry.pop(env_id, None)
        gym.registry.pop(env_id.replace("/", "Flat/"), None)
        if (module := PRESETS.pop(env_id).module) not in modules:
            sys.modules.pop(module, None)  # The next import then registers it again.


_ids_of_a_file = pytest.fixture(_forgetting_new_ids, autouse=True, scope="module", name="file_ids")
_ids_of_a_test = pytest.fixture(_forgetting_new_ids, autouse=True, name="test_ids")


@pytest.fixture(scope="module")
def quick_collections():
    """Set the present objects aside, or each collection would walk through torch and every test."""
    gc.collect()
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.fixture(scope="session")
def homes(tmp_path_factory):
    return tmp_path_factory.mktemp("homes")


@pytest.fixture(autouse=True)
def _own_settings_folder(homes, monkeypatch):
    """No test may read or replace the saved game of whoever runs it."""
    # pytest's own mktemp lists all the earlier folders each time.
    config, data = (Path(tempfile.mkdtemp(dir=homes)) for _ in range(2))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(config))
    monkeypatch.setenv("XDG_DATA_HOME", str(data))
    monkeypatch.setattr("click.get_app_dir", lambda name: str(config / name))
    monkeypatch.setattr("platformdirs.user_data_path", lambda name, **_: data / name)
