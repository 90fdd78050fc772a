"""What an agent draws or imports as it loads is its own, and comes out the same each time."""

import importlib
import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from functools import partial

import gymnasium as gym
import numpy as np
import pytest

from ninja_agents import load
from ninja_agents.evaluation import evaluate
from ninja_agents.generators import fixed_generators
from ninja_agents.scripts import start_afresh
from ninja_env import SettingError, register_game
from ninja_env.envs.presets import PRESETS

PEACEFUL = {"enemies": 0, "traps": 0}


TRAINS_UNSEEDED = """
import random, gymnasium, numpy as np

def draws():
    env = gymnasium.make("Ninja/Tiny-v0")
    level = env.reset()[0]["grid"].tobytes()
    return random.random(), np.random.random(), np.random.default_rng().random(), level

at_import = draws()
{}

def agent(env):
    moves = random.Random(repr((at_import, draws(), env.action_space.sample()))).randrange(2**32)
    return lambda obs: (moves >> np.random.default_rng().integers(30)) % 4
"""


def moves_of(agent, **options):
    settings = {"max_episode_steps": 20, "level": "@" + "." * 20 + ">"}
    return [
        row.actions for row in evaluate(agent, seeds=range(11), settings=settings, **options).rows
    ]


@pytest.mark.parametrize("name", ["unseeded.py", "unseeded:agent"])
def test_an_agent_that_trains_as_it_loads_comes_out_the_same_everywhere(
    name, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "unseeded.py").write_text(TRAINS_UNSEEDED.format(""))
    first = moves_of(name)
    assert len({*map(tuple, first)}) == len(first)
    assert moves_of(name) == moves_of(name, workers=2) == first
    assert moves_of(name, isolate=True, move_seconds=20) == first
    sys.modules.pop("unseeded", None)


def test_a_seed_at_the_top_of_an_agents_file_counts_when_it_is_built(tmp_path):
    for seed in (1, 2):
        (tmp_path / f"{seed}.py").write_text(TRAINS_UNSEEDED.format(f"np.random.seed({seed})"))
    assert moves_of(tmp_path / "1.py") != moves_of(tmp_path / "2.py")


def test_loading_leaves_the_callers_generators_alone(tmp_path):
    (path := tmp_path / "agent.py").write_text(TRAINS_UNSEEDED.format(""))
    before, fresh = (random.getstate(), np.random.get_state()[1].tolist()), set()
    for _ in range(2):
        moves_of(path)
        fresh.add(np.random.default_rng().random())
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before
    assert len(fresh) == 2


@pytest.mark.parametrize("name", ["learner.py", "learner:agent"])
def test_load_draws_from_the_callers_generators_and_evaluate_builds_the_same(
    name, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "learner.py").write_text(
        "import numpy as np\n"
        "def agent(env):\n    move = np.random.randint(4)\n    return lambda obs: move\n"
    )
    for seed in range(4):
        np.random.seed(seed)
        agent, move = load(name, gym.make("Ninja/Maze-v0")), np.random.RandomState(seed).randint(4)
        assert agent.predict(None)[0] == move == moves_of(agent)[0][0]
    sys.modules.pop("learner", None)


DRAWS_AS_IT_RUNS = """
import numpy as np
MOVES = np.random.randint(4, size=50)
def agent(env):
    return lambda obs: MOVES[env.unwrapped.game.steps]
def script(game):
    return int(MOVES[game.steps])
"""


@pytest.fixture
def drawing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "drawing.py").write_text(DRAWS_AS_IT_RUNS)
    yield
    start_afresh()
    for name, module in list(sys.modules.items()):
        if str(tmp_path) in (vars(module).get("__file__") or ""):
            del sys.modules[name]


def openings(agent, env_id="Ninja/Maze-v0", **how):
    """Enough seeds for two jobs, on mazes in which no episode ends so soon."""
    settings = {"max_episode_steps": 6, **PEACEFUL}
    rows = evaluate(agent, env_id, seeds=range(120), settings=settings, **how).rows
    return {tuple(row.actions) for row in rows}


@pytest.mark.parametrize("name", ["drawing.py", "drawing:agent"])
def test_what_a_loaded_module_drew_is_what_is_evaluated(name, drawing):
    np.random.seed(1)
    agent, drawn = (
        load(name, gym.make("Ninja/Maze-v0")),
        np.random.RandomState(1).randint(4, size=6),
    )
    assert openings(agent) == openings(agent, workers=2) == {tuple(drawn)}
    assert openings(name) == openings(name, workers=2)


@pytest.mark.parametrize("name", ["drawing.py", "importing.py"])
def test_a_loaded_file_and_its_name_are_two_agents_in_one_evaluation(name, drawing, tmp_path):
    (tmp_path / "importing.py").write_text("from drawing import agent")
    env = gym.make("Ninja/Maze-v0")
    env.reset(seed=0)
    for seed, workers in ((1, 1), (2, 2)):
        np.random.seed(seed)
        agents = {"loaded": load(name, env), "named": name}
        drawn = [tuple(np.random.RandomState(x).randint(4, size=6)) for x in (seed, 0)]
        assert openings(agents, workers=workers) == {*drawn}
        assert openings(agents["loaded"]) == {drawn[0]}


SHARED = {
    "directly": {"common.py": "DRAWN = np.random.randint(4, size=3)"},
    "through another": {
        "inner.py": "DRAWN = np.random.default_rng().integers(4, size=3)",
        "common.py": "from inner import DRAWN",
    },
    "in a package": {
        "common/__init__.py": "from .inner import DRAWN",
        "common/inner.py": "DRAWN = np.random.randint(4, size=3)",
    },
    "by a seed": {"common.py": "np.random.seed(0)\nDRAWN = [0] * 3"},
    "by a seed in a function": {"common.py": "DRAWN = (lambda: np.random.seed(0) or [0] * 3)()"},
}
SHARING = """
import numpy as np
from common import DRAWN
MOVES = [*DRAWN, *np.random.randint(4, size=3)]
def agent(env):
    return lambda obs: MOVES[env.unwrapped.game.steps]
"""


def openings_of_each(agents, **how):
    settings = {"max_episode_steps": 6, **PEACEFUL}
    rows = evaluate(agents, seeds=range(25), settings=settings, **how).rows_by_agent
    return [{tuple(row.actions) for row in each} for each in rows.values()]


@pytest.mark.parametrize("way", SHARED)
def test_a_module_that_draws_runs_for_each_file_that_imports_it(way, drawing, tmp_path):
    (tmp_path / "common").mkdir()
    for file, text in {**SHARED[way], "a.py": SHARING, "b.py": SHARING}.items():
        (tmp_path / file).write_text("import numpy as np\n" + text)
    env = gym.make("Ninja/Maze-v0", **PEACEFUL)
    loaded, played = [load(name, env) for name in ("a.py", "b.py")], []
    for agent in loaded:
        env.reset(seed=0)
        moves = []
        for _ in range(6):
            moves.append(int(agent.predict(None)[0]))
            env.step(moves[-1])
        played.append({tuple(moves)})
    agents = {"named": "a.py", "a": loaded[0], "b": loaded[1]}
    for workers in (1, 2):
        assert openings_of_each(agents, workers=workers)[1:] == played
    assert openings_of_each(["a.py", "b.py"]) == openings_of_each(["b.py"]) * 2


def test_a_part_of_a_shared_package_that_draws_runs_for_each_file(drawing, tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/__init__.py").touch()
    (tmp_path / "parts/net.py").write_text(DRAWS_AS_IT_RUNS)
    (tmp_path / "0.py").write_text("import parts\nact = lambda obs: 0")
    for seed in (1, 2):
        text = f"import numpy\nnumpy.random.seed({seed})\nfrom parts import net\nagent = net.agent"
        (tmp_path / f"{seed}.py").write_text(text)
    drawn = [{tuple(np.random.RandomState(seed).randint(4, size=6))} for seed in (1, 2)]
    assert openings_of_each(["0.py", "1.py", "2.py"])[1:] == drawn


@pytest.mark.parametrize("line", ["", "random.random()"])
def test_files_that_share_a_module_each_find_the_classes_of_their_pickles(line, drawing, tmp_path):
    (tmp_path / "features.py").write_text(
        f"import enum, random\n{line}\nclass State(enum.Enum):\n    ANY = 1\n"
    )
    for name in ("a.py", "b.py"):
        (tmp_path / name).write_text(
            "import pickle\nfrom features import State\nSAVED = pickle.dumps({State.ANY: 2})\n"
            "def agent(env):\n    table = pickle.loads(SAVED)\n"
            "    return lambda obs: table.get(State.ANY, 0)\n"
        )
    agents = [load("a.py", gym.make("Ninja/Maze-v0")), "b.py", "a.py"]
    assert openings_of_each(agents) == [{(2,) * 6}] * 3


def test_a_module_beside_an_agent_can_load_another_agent(drawing, tmp_path):
    (tmp_path / "teacher.py").write_text(
        "import gymnasium, ninja_agents\n"
        "TEACHER = ninja_agents.load('base.py', gymnasium.make('Ninja/Maze-v0'))"
    )
    (tmp_path / "base.py").write_text("act = lambda obs: 2")
    (tmp_path / "student.py").write_text(
        "from teacher import TEACHER\nact = lambda obs: int(TEACHER.predict(obs)[0])"
    )
    assert openings_of_each([load("student.py", gym.make("Ninja/Maze-v0"))]) == [{(2,) * 6}]


@pytest.mark.parametrize("folder", ["agents", ".", "added"])
def test_what_a_file_sets_in_a_module_reaches_no_other_file(folder, drawing, tmp_path):
    for name in ("agents", "added"):
        (tmp_path / name).mkdir()
    (tmp_path / folder / "options.py").write_text("MOVES = []")
    for move in (1, 2):
        (tmp_path / f"agents/{move}.py").write_text(
            f"import sys\nsys.path += [None, {str(tmp_path / 'added')!r}]\n"
            f"from options import MOVES\nMOVES.append({move})\nact = lambda obs: sum(MOVES)"
        )
    for workers in (1, 2):
        found = openings_of_each(["agents/1.py", "agents/2.py"], workers=workers)
        assert found == [{(1,) * 6}, {(2,) * 6}]


def test_the_folder_that_a_file_adds_to_the_path_hides_no_module_of_another(tmp_path):
    for move in (1, 2):
        (folder := tmp_path / str(move)).mkdir()
        (folder / "utils.py").write_text(f"MOVE = {move}")
        (folder / "agent.py").write_text(
            f"import sys\nsys.path.append({str(folder)!r})\n"
            "from utils import MOVE\nact = lambda obs: MOVE"
        )
    assert openings_of_each(sorted(tmp_path.glob("*/agent.py"))) == [{(1,) * 6}, {(2,) * 6}]


def test_a_relative_folder_on_the_path_is_each_files_own(tmp_path):
    for move in (1, 2):
        (source := tmp_path / f"{move}/src").mkdir(parents=True)
        (source / "utils.py").write_text(f"MOVE = {move}")
        (source.parent / "agent.py").write_text(
            "import os, sys\nos.chdir(os.path.dirname(__file__))\nsys.path.append('src')\n"
            "from utils import MOVE\nact = lambda obs: MOVE"
        )
    assert openings_of_each(sorted(tmp_path.glob("*/agent.py"))) == [{(1,) * 6}, {(2,) * 6}]


def test_each_load_plays_the_modules_as_they_are_then(tmp_path):
    (path := tmp_path / "agent.py").write_text("from utils import act")
    agents = []
    for move in (1, 2):
        (tmp_path / "utils.py").write_text(f"act = lambda obs: {move}")
        agents.append(load(path, gym.make("Ninja/Maze-v0")))
    assert [agent.predict(None)[0] for agent in agents] == [1, 2]


def test_an_agent_with_modules_of_its_own_is_not_sent_inside_another(tmp_path):
    (tmp_path / "agent.py").write_text("from utils import act")
    (tmp_path / "utils.py").write_text("act = lambda obs: 1")
    agent = load(tmp_path / "agent.py", gym.make("Ninja/Maze-v0"))
    with pytest.raises(SettingError, match="own copy of the module utils"):
        openings_of_each([lambda obs: agent.predict(obs)[0]], workers=2)


@pytest.mark.parametrize("module", ["options", "plain.options", "package.options"])
def test_the_program_and_a_loaded_agent_each_keep_their_modules(module, drawing, tmp_path):
    for folder in ("plain", "package"):
        (tmp_path / folder).mkdir()
    (tmp_path / "package/__init__.py").touch()
    (tmp_path / f"{module.replace('.', '/')}.py").write_text("MOVE = 1")
    (tmp_path / "a.py").write_text(
        f"import {module}\ndef act(obs):\n    import {module}\n    return {module}.MOVE"
    )
    agent = load("a.py", gym.make("Ninja/Maze-v0"))
    assert openings_of_each(["a.py"]) == [{(1,) * 6}]
    (options := importlib.import_module(module)).MOVE = 2
    assert openings_of_each(["a.py"]) == [{(2,) * 6}]
    assert agent.predict(None)[0] == 1
    assert importlib.import_module(module) is options


def test_a_module_that_is_named_between_two_files_reaches_the_workers(drawing, tmp_path):
    (tmp_path / "common.py").write_text(
        "import threading\nLOCK = threading.Lock()\nact = lambda obs: 1 + LOCK.locked()\n"
        "def agent(obs):\n    return act(obs)"
    )
    for name in ("a.py", "b.py"):
        (tmp_path / name).write_text("from common import act")
    assert openings_of_each(["a.py", "common:agent", "b.py"], workers=2) == [{(1,) * 6}] * 3


def test_a_file_and_the_agent_that_it_loads_each_find_their_own_modules(tmp_path):
    for move, name in ((1, "base"), (2, "student")):
        (tmp_path / name).mkdir()
        (tmp_path / name / "utils.py").write_text(f"MOVE = {move}")
    (base := tmp_path / "base/agent.py").write_text("import utils\nact = lambda obs: utils.MOVE")
    (student := tmp_path / "student/agent.py").write_text(
        "import gymnasium, ninja_agents, utils\n"
        f"BASE = ninja_agents.load({str(base)!r}, gymnasium.make('Ninja/Maze-v0'))\n"
        "import utils\nact = lambda obs: utils.MOVE + int(BASE.predict(obs)[0])"
    )
    assert openings_of_each([student]) == [{(3,) * 6}]


def test_a_library_that_is_installed_as_editable_runs_once(drawing, tmp_path, monkeypatch, capsys):
    (tmp_path / "checkout").mkdir()
    (tmp_path / "checkout/library.py").write_text("print('It ran.')")
    monkeypatch.syspath_prepend(tmp_path / "checkout")
    for name in ("a.py", "b.py"):
        (tmp_path / name).write_text("import library\nact = lambda obs: 0")
    openings_of_each(["a.py", "b.py"])
    assert capsys.readouterr().out.count("It ran.") == 1


def test_a_game_that_an_agent_imported_first_has_the_classes_that_it_knows(drawing, tmp_path):
    (tmp_path / "swamp.py").write_text(
        "from ninja_env import register_game\nfrom ninja_env.games.maze import MazeGame\n"
        "class Swamp(MazeGame): pass\nregister_game('Test/Swamp-v0', Swamp)"
    )
    (tmp_path / "a.py").write_text(
        "from swamp import Swamp\n"
        "def agent(env):\n    return lambda obs: 1 + isinstance(env.unwrapped.game, Swamp)"
    )
    assert openings_of_each(["a.py"]) == [{(1,) * 6}]
    assert openings_of_each(["a.py"], env_id="swamp:Test/Swamp-v0") == [{(2,) * 6}]


def test_a_library_can_be_imported_while_torch_traces(dicey, tmp_path):
    pytest.importorskip("torch")
    (path := tmp_path / "agent.py").write_text(
        "import torch\ndef loss(x):\n    import dicey\n    return 2 * x\n"
        "move = int(torch.func.grad(loss)(torch.ones(())))\nact = lambda obs: move"
    )
    assert openings_of_each([path]) == [{(2,) * 6}]


@pytest.mark.parametrize("other", ["first", "second"])
def test_an_import_during_play_finds_the_agents_own_module(other, drawing, tmp_path):
    env, agents = gym.make("Ninja/Maze-v0"), []
    for move, folder in ((1, tmp_path / "first"), (2, tmp_path / other)):
        folder.mkdir(exist_ok=True)
        (folder / "state.py").write_text("import random\nrandom.random()")
        (folder / f"{move}.py").write_text(
            f"import state\nstate.move = {move}\n"
            "def act(obs):\n    from state import move\n    return move"
        )
        agents.append(load(folder / f"{move}.py", env))
    assert [agent.predict(None)[0] for agent in agents + deepcopy(agents)] == [1, 2, 1, 2]


def test_a_part_that_is_imported_during_play_belongs_to_the_agents_own_package(drawing, tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/__init__.py").write_text("import random\nrandom.random()")
    (tmp_path / "parts/policy.py").write_text("from parts import move")
    for move in (1, 2):
        (tmp_path / f"{move}.py").write_text(
            f"import parts\nparts.move = {move}\n"
            "def act(obs):\n    import parts.policy\n    return parts.policy.move"
        )
    agents = {name: load(name, gym.make("Ninja/Maze-v0")) for name in ("1.py", "2.py")}
    assert [agent.predict(None)[0] for agent in agents.values()] == [1, 2]
    assert openings_of_each(agents) == [{(1,) * 6}, {(2,) * 6}]
    assert openings_of_each(["1.py", "2.py"]) == [{(1,) * 6}, {(2,) * 6}]


def test_an_error_in_a_module_beside_an_agent_shows_only_the_users_lines(drawing, tmp_path):
    (tmp_path / "broken.py").write_text("1 / 0")
    (tmp_path / "agent.py").write_text("import broken")
    with pytest.raises(ZeroDivisionError) as caught:
        load("agent.py", gym.make("Ninja/Maze-v0"))
    assert [each.path.name for each in caught.traceback[-2:]] == ["agent.py", "broken.py"]


@pytest.fixture(params=["site-packages", "target of pip"])
def dicey(request, tmp_path, monkeypatch):
    """A library that draws as it is imported."""
    (record := tmp_path / request.param / "dicey-1.dist-info").mkdir(parents=True)
    (record / "METADATA").write_text("Name: dicey\nVersion: 1\n")
    (record / "RECORD").write_text("dicey.py,,\n")
    (record.parent / "dicey.py").write_text(
        "import numpy, random\n"
        "DICE = numpy.random.default_rng(), numpy.random.random(), random.random()"
    )
    monkeypatch.syspath_prepend(record.parent)
    yield
    sys.modules.pop("dicey", None)


def test_what_a_library_draws_on_its_first_import_shifts_no_draw(dicey, tmp_path):
    (tmp_path / "with.py").write_text("import dicey" + TRAINS_UNSEEDED.format(""))
    (tmp_path / "without.py").write_text(TRAINS_UNSEEDED.format(""))
    assert moves_of(tmp_path / "with.py") == moves_of(tmp_path / "without.py")


def test_a_worker_that_has_yet_to_import_torch_gets_the_callers_draws(drawing, tmp_path):
    torch = pytest.importorskip("torch")
    text = DRAWS_AS_IT_RUNS.replace(
        "np.random.randint(4, size=50)", "torch.randint(4, [6]).numpy()"
    )
    (tmp_path / "drawing.py").write_text("import torch" + text)
    torch.manual_seed(1)
    agent = load("drawing.py", gym.make("Ninja/Maze-v0"))
    torch.manual_seed(1)
    assert openings(agent, workers=2) == {tuple(torch.randint(4, [6]).tolist())}


def test_a_loaded_file_finds_its_own_pickles_in_an_evaluation(drawing, tmp_path):
    (tmp_path / "caching.py").write_text(
        "import pathlib, pickle\nclass Table:\n    move = 2\n"
        "if not (cache := pathlib.Path('cache')).exists():\n"
        "    cache.write_bytes(pickle.dumps(Table()))\n"
        "table = pickle.loads(cache.read_bytes())\nact = lambda obs: table.move\n"
    )
    assert openings(load("caching.py", gym.make("Ninja/Maze-v0"))) == {(2,) * 6}


@pytest.mark.parametrize(
    "draw", ["np.random.default_rng().integers(2**31)", "__import__('torch').randint(2**31, ())"]
)
def test_new_generators_differ_between_loads_but_not_in_the_evaluation(draw, tmp_path):
    (tmp_path / "agent.py").write_text(f"import numpy as np\nprint(int({draw}))\nact = lambda o: 0")
    program = (
        "import gymnasium, ninja_agents.evaluation as e, ninja_agents\n"
        "e.evaluate(ninja_agents.load('agent.py', gymnasium.make('Ninja/Maze-v0')), seeds=[0])"
    )
    run = partial(subprocess.check_output, [sys.executable, "-c", program], cwd=tmp_path)
    (loaded, evaluated), (again, _) = run().split(), run().split()
    assert loaded == evaluated != again


def test_a_baselines_module_is_seeded_as_it_is_imported(drawing):
    register_game(
        "Test/Drawing-v0", PRESETS["Ninja/Maze-v0"].game, baselines={"mine": "drawing:script"}
    )
    found = [openings("mine", "Test/Drawing-v0", workers=workers) for workers in (1, 2)]
    assert found == [{tuple(np.random.RandomState(0).randint(4, size=6))}] * 2


def test_resuming_does_not_mix_two_loads_of_a_file(tmp_path):
    (path := tmp_path / "agent.py").write_text(
        "import numpy as np\n"
        "def agent(env):\n    move = np.random.randint(4)\n    return lambda obs: move\n"
    )
    for seed in (0, 1):
        np.random.seed(seed)
        agent = load(path, gym.make("Ninja/Maze-v0"))
        found = openings(agent, out=tmp_path / "results", resume=seed > 0)
        assert found == {(np.random.RandomState(seed).randint(4),) * 6}


def test_load_runs_a_file_as_an_import_would(tmp_path):
    text = "import numpy as np\nnp.random.seed(7)\nmove = np.random.default_rng().integers(2**62)\n"
    draws = set()
    for path in (tmp_path / "a.py", tmp_path / "b.py"):
        path.write_text(text + "act = lambda obs: move")
        draws.add(int(load(path, gym.make("Ninja/Maze-v0")).predict(None)[0]))
        assert np.random.random() == np.random.RandomState(7).random()
    assert len(draws) == 2


@pytest.mark.parametrize("line", ["", "np.random.set_bit_generator(np.random.SFC64(1))"])
def test_another_global_bit_generator_changes_no_result_and_stays(line, tmp_path):
    (path := tmp_path / "agent.py").write_text(TRAINS_UNSEEDED.format(line))
    first, usual = moves_of(path), np.random.get_bit_generator()
    np.random.set_bit_generator(own := np.random.PCG64(3))
    try:
        assert moves_of(path) == moves_of(path, workers=2) == first
        assert (np.random.get_bit_generator(), own.state) == (own, np.random.PCG64(3).state)
    finally:
        np.random.set_bit_generator(usual)


def test_blocks_that_overlap_in_two_threads_leave_new_generators_unseeded():
    has_begun, may_end = threading.Event(), threading.Event()

    def visit():
        with fixed_generators():
            has_begun.set()
            may_end.wait()

    draws = set()
    for _ in range(2):
        with ThreadPoolExecutor(1) as pool:
            with fixed_generators():
                pool.submit(visit)
                has_begun.wait()
            may_end.set()
        has_begun.clear()
        may_end.clear()
        draws.add(np.random.default_rng().random())
    assert len(draws) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks safely.")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_the_envs_that_a_learner_forks_get_different_levels():
    with fixed_generators():
        envs = gym.vector.AsyncVectorEnv([lambda: gym.make("Ninja/Maze-v0")] * 2, context="fork")
        first, second = envs.reset()[0]["grid"]
        envs.close()
    assert not np.array_equal(first, second)
