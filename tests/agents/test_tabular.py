"""Tables as agents, and on the map."""

import inspect
import io
from collections import defaultdict

import gymnasium as gym
import numpy as np
import pytest
import torch
from PIL import Image

import ninja_agents
from ninja_agents.evaluation import evaluate
from ninja_agents.solver import value_map
from ninja_env import SettingError
from ninja_env.cli import main
from ninja_env.envs import TABULAR_ID, TINY_ID

SEEDS = range(12)
CORRIDOR = {"level": ["@..", "O#>"]}
TO_THE_EXIT = [2, 2, 1, 0, 0, 0]


def q_star(env, gamma=0.99):
    q = np.zeros((len(env.P), 4))
    for _ in range(80):
        v = q.max(axis=1)
        for s, a in np.ndindex(q.shape):
            q[s, a] = sum(p * (r + gamma * v[t] * (not done)) for p, t, r, done in env.P[s][a])
    return q


@pytest.fixture(scope="module")
def q():
    return q_star(gym.make(TABULAR_ID).unwrapped)


FORMS = {
    "array": lambda q: q,
    "float32": lambda q: q.astype(np.float32),
    "tensor": lambda q: torch.tensor(q, requires_grad=True),
    "lists": lambda q: q.tolist(),
    "list of rows": list,
    "dict of rows": lambda q: dict(enumerate(q)),
    "one-hot": lambda q: np.eye(4)[q.argmax(axis=1)],
    "policy": lambda q: q.argmax(axis=1),
    "policy of floats": lambda q: q.argmax(axis=1) * 1.0,
    "dict of actions": lambda q: dict(enumerate(q.argmax(axis=1))),
    "defaultdict": lambda q: defaultdict(
        lambda: np.zeros(4), {s: x for s, x in enumerate(q) if x.any()}
    ),
    "factory": lambda q: lambda env: q_star(env.unwrapped),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_the_best_table_has_no_regret_in_any_form(q, form):
    result = evaluate(form(q), TABULAR_ID, seeds=SEEDS)
    expected = evaluate(lambda state: q[state].argmax(), TABULAR_ID, seeds=SEEDS)
    assert [row.actions for row in result.rows] == [row.actions for row in expected.rows]
    assert result.summary.optimum == pytest.approx(2 / 3)
    assert result.summary.agents[0].regret == pytest.approx(0, abs=1e-9)


def test_regret_is_what_a_move_gives_up():
    falls = evaluate(np.ones(6), TABULAR_ID, seeds=[0], settings=CORRIDOR).rows[0]
    assert (falls.outcome, falls.cause, falls.regret) == ("died", "trapped", 1.0)


def test_a_saved_table_is_evaluated_watched_and_loaded(q, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    np.save("q.npy", q)
    (tmp_path / "mine.py").write_text("import numpy as np\nagent = np.load('q.npy')\n")
    (tmp_path / "plans.py").write_text(
        f"import numpy as np\n{inspect.getsource(q_star)}agent = lambda env: q_star(env.unwrapped)"
    )
    result = evaluate(
        ["q.npy", "mine.py", "plans.py", "optimal"], TABULAR_ID, seeds=SEEDS, isolate=True
    )
    assert len({(x.win_rate, round(x.regret, 9)) for x in result.summary.agents}) == 1
    assert main(["watch", "q.npy", "--env", TABULAR_ID, "--seed", "1", "--gif", "q.gif"]) == 0
    with Image.open("q.gif") as film:
        assert film.n_frames > 5
    envs = gym.make_vec(TABULAR_ID, 3)
    states, _ = envs.reset(seed=0)
    assert ninja_agents.load("q.npy", envs).predict(states)[0].tolist() == [q[0].argmax()] * 3
    assert main(["evaluate", "q.npy", "--seeds", "0:2"]) != 0
    assert TABULAR_ID in capsys.readouterr().err


def test_an_isolated_agent_is_told_how_to_get_an_env_that_it_can_play(tmp_path):
    (tmp_path / "a.py").write_text(
        "import gymnasium as gym\n"
        "def agent(env):\n"
        "    own = gym.make(env.spec.id, **env.unwrapped.settings)\n"
        "    assert own.unwrapped.P == env.P and own.reset()[0] == 0\n"
        "    env.reset()\n"
    )
    options = {"settings": CORRIDOR, "isolate": True, "keep_going": True}
    (row,) = evaluate(tmp_path / "a.py", TABULAR_ID, seeds=[0], **options).rows
    assert "cannot play its env" in row.error


def test_a_table_plays_one_level_of_another_id():
    result = evaluate(np.array([3, 3, 0]), TINY_ID, seeds=[0], settings={"level": "@.>"})
    assert result.rows[0].won


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (np.zeros((16, 4)), r"shape \(16, 4\), but this env has 6 states"),
        (np.zeros((4, 6)), r"shape \(4, 6\)"),
        (np.full(6, 0.5), "0.5 for state 0, which is no action"),
        (np.full(6, 4), "4 for state 0"),
        (np.full((6, 4), np.nan), "NaN or no entry for state 0"),
        ({0: 2}, "no entry for state 1"),
        (np.full((6, 4), 0.25), "like chances"),
        ({1: [0, 0, 2, 0]}, "no entry for state 0"),
        ({(0, 2): 1.0, (1, 0): 2.0}, r"the key \(0, 2\).* copy each value to q\[s, a\]"),
        ({0: {2: 1.0}}, "use an array, or a dict of rows"),
        (np.array([[0.1, 0.1, 0.7, 0.1]] * 3 + [[0] * 4] * 3), "like chances"),
        ({1: "random"}, "1 cannot name an agent"),
        ({7: 2}, "state=7"),
    ],
)
def test_a_table_that_does_not_fit_is_refused(table, message):
    with pytest.raises(SettingError, match=message):
        evaluate(table, TABULAR_ID, seeds=[0], settings=CORRIDOR)


@pytest.mark.parametrize("content", [{0: 1}, ["left"], [1j], None])
def test_a_file_that_holds_no_numbers_is_refused(tmp_path, content):
    path = tmp_path / "q.npy"
    np.save(path, content) if content else path.write_text("0 1 2")
    with pytest.raises(SettingError, match="holds no array of numbers"):
        evaluate(path, TABULAR_ID, seeds=[0])


def test_any_values_and_policy_are_drawn_on_their_cells():
    env = gym.make(TABULAR_ID, **CORRIDOR)
    q = q_star(env.unwrapped, 0.5)
    whole = value_map(env, q)
    assert whole == value_map(env, q.max(axis=1), dict(enumerate(TO_THE_EXIT)))
    assert whole.to_text().split() == ["@0.25→", "0.50→", "1.00↓", "O", "#" * 8, ">"]
    assert value_map(env, policy=TO_THE_EXIT).to_text().split()[:4] == ["@", "→", "→", "↓"]
    costs = value_map(env, [-1234.5, -20, np.nan, 0, 0, 0])
    assert costs.to_text().split()[:3] == ["@-1.23e+03", "-20", "."]
    for chart in (whole, costs, value_map(env, policy=TO_THE_EXIT), value_map(env, np.zeros(6))):
        assert Image.open(io.BytesIO(chart.to_png())).width > 300
    with pytest.raises(SettingError, match="values needs numbered states"):
        value_map(gym.make(TINY_ID), q)
