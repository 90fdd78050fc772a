"""The arena as an environment, and whole games of it."""

import gymnasium as gym
import numpy as np
import pytest

from arenas import ARENA, action
from maps import assert_consistent, of_type, points
from ninja_agents import make_vec_env
from ninja_agents.baselines import find_baseline
from ninja_agents.evaluation import evaluate
from ninja_env import SettingError
from ninja_env.cli import main
from ninja_env.engine import STAY
from ninja_env.engine.events import Died, Injured
from ninja_env.envs.env import NinjaEnv
from ninja_env.envs.presets import PRESETS, Preset
from ninja_env.games.arena import ArenaGame, Ghoul, Intruder
from ninja_env.replays.replay import Replay
from trajectories import COPIERS, actions, assert_same, rollout

WAIT = action()


def start(seed=0, preset=ARENA, **keywords):
    env = NinjaEnv(preset, **keywords)
    env.reset(seed=seed)
    return env


def choices(env, agent):
    """An agent's actions until the game is over. The caller plays them."""
    if agent == "random":
        source = actions(env.game.seed, 10**6, 25)
    else:
        player = find_baseline(agent, env.preset)(env)
        source = iter(lambda: int(player.predict(None)[0]), None)
    while not env.game.over:
        yield next(source)


def test_a_hand_is_masked_just_when_its_key_would_do_nothing():
    env, seen = start(obstacles=1, seconds=2), set()

    def effect(choice):
        env.restore(snapshot)
        obs = env.step(choice)[0]
        return env.to_text(), obs["stats"].tobytes()

    for choice in actions(0, 12, 25):
        snapshot, masks = env.snapshot(), env.action_masks().reshape(5, 5)
        effects = [effect(each) for each in range(25)]
        for move, fire in np.ndindex(5, 5):
            moves = move == STAY or effects[5 * move + fire] != effects[5 * STAY + fire]
            fires = fire == STAY or effects[5 * move + fire] != effects[5 * move + STAY]
            assert masks[move, fire] == (moves and fires)
        seen.add(masks.sum())
        effect(choice)
    assert seen == {1, 5, 25}


@pytest.mark.parametrize("view", [9, "full"])
def test_the_planes_show_the_map(view):
    env = start(view=view, seconds=8, lives=9)
    signs = {kind.name: kind.sign for kind in env.dungeon.kinds.classes}
    assert env.layout.planes == (*(name for name in signs if name != "floor"), "resting")
    seen = set()
    for choice in choices(env, "planner"):
        grid = env.step(choice)[0]["grid"]
        planes, dungeon = dict(zip(env.layout.planes, grid, strict=True)), env.dungeon
        resting = planes.pop("resting")
        shown = np.full(resting.shape, ".")
        for name in sorted(planes, key=lambda name: name not in ("entrance", "fireball")):
            shown[planes[name] == 1] = signs[name]
        expected = np.array([list(row) for row in env.to_text().splitlines()])
        left = top = 0
        if view != "full":
            x, y = dungeon.player.position
            expected = np.pad(expected, 4, constant_values="#")[y : y + 9, x : x + 9]
            left, top = x - 4, y - 4
        assert shown.tolist() == expected.tolist()
        rests = {(each.y - top, each.x - left) for each in dungeon.enemies if each.resting}
        assert set(map(tuple, np.argwhere(resting))) == rests & set(np.ndindex(resting.shape))
        seen.update(shown.flat)
    assert seen == set(signs.values())


@pytest.mark.parametrize(
    ("agent", "seed", "keywords"),
    [
        *(("random", seed, {"lives": 9, "seconds": 10, "levels": 9}) for seed in range(3)),
        ("random", 3, {"size": 13, "obstacles": 8, "seconds": 3, "levels": 12, "lives": 9}),
        ("planner", 0, {}),
    ],
)
def test_what_holds_in_every_tick(agent, seed, keywords):
    env = start(seed, **keywords)
    game, wizard = env.game, env.game.wizard
    lives, kills, earned, hurt_at = wizard.health, 0, 0.0, -100
    for choice in choices(env, agent):
        before = env.dungeon
        places = {each: (each.position, each.resting) for each in before.enemies}
        obs, reward, terminated, truncated, info = env.step(choice)
        dungeon = env.dungeon
        for enemy, ((x, y), rested) in places.items():
            assert abs(enemy.x - x) + abs(enemy.y - y) <= (0 if rested else 1)
        for enemy in dungeon.enemies:
            assert dungeon.loose_at(enemy.cell) == []
            assert enemy in places or dungeon.get_tile(enemy.position).name == "entrance"
        for touch in of_type(dungeon.events, Injured):
            assert touch.source.gap_to(wizard) == 1 or dungeon is not before
            assert game.steps - hurt_at >= 14
            lives, hurt_at = lives - 1, game.steps
        kills += sum(death.creature is not wizard for death in of_type(dungeon.events, Died))
        earned += reward
        assert (wizard.health, info["score"]) == (lives, kills)
        assert all(0 < along < dungeon.width - 1 for along in wizard.position)
        assert (terminated, truncated) == (lives == 0 or game.time_left_ms == 0, False)
        if game.steps % 10 == 0:
            assert obs in env.observation_space
            assert_consistent(dungeon)
    assert game.steps > 100
    assert info["outcome"] == ("won" if lives else "died")
    assert sum(info["reward_totals"].values()) == pytest.approx(earned)


def test_the_timers_end_is_a_termination_within_the_step_limit():
    rules = start().game.rules
    assert 10 * rules["seconds"] * rules["levels"] < PRESETS[ARENA].max_episode_steps
    env = gym.make(ARENA, seconds=1, levels=2)
    env.reset(seed=0)
    results = [env.step(WAIT) for _ in range(20)]
    assert [result[2:4] for result in results] == [(False, False)] * 19 + [(True, False)]
    assert (results[-1][4]["outcome"], results[-1][4]["is_success"]) == ("won", True)


@pytest.mark.parametrize(("limit", "won"), [(15, False), (25, True)])
def test_the_vector_envs_count_their_step_limit_across_levels(limit, won):
    keywords = {"seconds": 1, "levels": 2, "max_episode_steps": limit}
    ours, sb3s = gym.make_vec(ARENA, 2, **keywords), make_vec_env(ARENA, 2, seed=0, **keywords)
    ours.reset(seed=0)
    sb3s.reset()
    for step in range(min(limit, 20), 0, -1):
        _, _, terminated, truncated, info = ours.step([WAIT] * 2)
        _, _, dones, infos = sb3s.step(np.array([WAIT] * 2))
        assert (terminated | truncated).tolist() == dones.tolist() == [step == 1] * 2
    assert (terminated.tolist(), truncated.tolist()) == ([won] * 2, [not won] * 2)
    assert [each["TimeLimit.truncated"] for each in infos] == [not won] * 2
    assert info["levels_cleared"].tolist() == [each["levels_cleared"] for each in infos]
    assert infos[0]["levels_cleared"] == 1 + won


def test_configure_in_mid_episode_waits_for_the_next_reset():
    env, untouched = start(seconds=3), start(seconds=3)
    changes = {"size": 21, "obstacles": 2, "levels": 1, "seconds": 1, "lives": 5}
    env.configure(**changes)
    for choice in choices(untouched, "planner"):
        assert_same(env.step(choice), untouched.step(choice))
        assert env.game.status().level == untouched.game.status().level
    assert env.game.won
    env.reset(seed=0)
    assert_same(rollout(env, 25), rollout(start(**changes), 25))


@pytest.mark.parametrize("copier", COPIERS.values(), ids=COPIERS)
@pytest.mark.parametrize("steps_before", [49, 50])
def test_a_copy_plays_alike_on_either_side_of_a_new_level(copier, steps_before):
    env = start(seconds=5, lives=9)
    for _ in range(48):
        env.step(WAIT)
    env.dungeon.enemies[0].attack(env.game.wizard)
    for _ in range(48, steps_before):
        env.step(action("U", "L"))
    assert env.game.wizard.safety_left
    twin, snapshot = copier(env), env.snapshot()
    expected = rollout(env, 70)
    env.restore(snapshot)
    for each in env, twin:
        assert_same(rollout(each, 70), expected)


def test_a_whole_game_replays(tmp_path):
    env, played = start(seconds=5), []
    for choice in choices(env, "planner"):
        played.append(choice)
        env.step(choice)
    Replay.record(ARENA, {"seconds": 5}, 0, played).save(tmp_path / "run.json")
    total = pytest.approx(sum(env.reward_totals.values()), abs=1e-5)
    assert Replay.load(tmp_path / "run.json").verify() == ("won", 150, total)


def test_an_evaluation_ranks_the_baselines_and_reports_the_score(capsys):
    evaluation = evaluate(["random", "turret", "planner"], ARENA, seeds=range(4))
    random, turret, planner = agents = evaluation.summary.agents
    assert random.win_rate <= turret.win_rate < planner.win_rate
    assert (random.win_rate, planner.win_rate >= 0.75) == (0, True)
    scores = [agent.mean_scores["score"] for agent in agents]
    assert scores[0] < scores[1] < scores[2]
    evaluation.show()
    assert f"{scores[2]:.2f}" in capsys.readouterr().out
    row = evaluation.rows[-1]
    env = start(row.seed, split="test")
    info = [env.step(choice) for choice in row.actions][-1][4]
    assert row.scores == {name: info[name] for name in ("score", "levels_cleared")}


def test_the_turret_fires_and_never_moves():
    env, pressed = start(), set()
    for choice in choices(env, "turret"):
        pressed.add(divmod(choice, 5))
        env.step(choice)
    assert {move for move, _ in pressed} == {STAY}
    assert env.game.info()["score"] > 0


def test_the_text_render_has_the_timer_and_the_score():
    env = start(render_mode="ansi")
    env.step(WAIT)
    assert "  time 29.9  score 0  steps 1  " in env.render()


def test_the_list_of_ids_keeps_the_actions_apart(capsys):
    assert main(["list", "--env", ARENA]) == 0
    assert "0 up, fire up; 1 up, fire down;" in capsys.readouterr().out


class Imp(Intruder):
    """Twice as fast as a ghoul."""

    name, sign, speed, first_level = "imp", "i", 2.0, 2


NO_ENEMIES = [kind for kind in ArenaGame.pieces if not issubclass(kind, Intruder)]


class ImpArena(ArenaGame):
    pieces = (*NO_ENEMIES, Ghoul, Imp)


def test_a_users_own_intruder_comes_on_its_level_and_is_seen_shot_and_copied():
    env = start(preset=Preset("Mine/Imps-v0", "", ImpArena, 1000), view="full", seconds=10)
    plane, depths, log = env.layout.planes.index("imp"), set(), []
    for choice in choices(env, "planner"):
        obs = env.step(choice)[0]
        imps = points(env.to_text(), "i")
        assert [(x, y) for y, x in np.argwhere(obs["grid"][plane])] == imps
        log += [event.describe() for event in env.dungeon.events]
        if imps and env.dungeon.depth not in depths:
            depths.add(env.dungeon.depth)
            assert_same(*(rollout(copier(env), 20) for copier in COPIERS.values()))
    assert depths == {1, 2}
    assert "Level 2 of 3. More enemies, and now imps." in log
    assert "The imp dies, killed by the wizard." in log


@pytest.mark.parametrize("kinds", [(), (Imp,)])
def test_a_game_with_nobody_for_its_first_level_is_refused(kinds):
    class Empty(ArenaGame):
        pieces = (*NO_ENEMIES, *kinds)

    with pytest.raises(SettingError, match=r"Empty\.pieces .* first_level = 1"):
        NinjaEnv(Preset("Mine/Empty-v0", "", Empty, 1000))
