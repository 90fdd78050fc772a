"""Levels that nobody can win: proving it, saying it, and drawing them again."""

import json
import random
from pathlib import Path

import pytest

from ninja_agents.evaluation import evaluate
from ninja_agents.solver import solve
from ninja_agents.training import train
from ninja_env import SettingError, register_game
from ninja_env.engine import Actor, Buff, Item, Tile, TrapTile
from ninja_env.envs import DEFAULT_ID, NinjaEnv
from ninja_env.games.maze import CampaignGame, Guard, MazeGame, Ninja, Potion
from ninja_env.replays import Replay
from tiny_runs import ROLLOUT, tiny

DEADLY = "the player survives no route to the exit"
CROWDED = {"size": 9, "traps": 22, "items": 0, "enemies": 0}
FIVE_TRAPS = "@^^^^^>"


def started(game=MazeGame, seed=0, **keywords):
    if not isinstance(game, str):
        register_game("Mine/Trial-v0", game)
    env = NinjaEnv(game if isinstance(game, str) else "Mine/Trial-v0", **keywords)
    env.reset(seed=seed)
    return env


def reason(env, step_limit=None):
    return env.game.why_impossible(step_limit) or ""


def variant(base, **members):
    return type("Variant", (base,), members)


@pytest.mark.parametrize(
    ("level", "is_possible"),
    [
        ("@^^^^>", True),
        (FIVE_TRAPS, False),
        ("@[[/^^^^^>", False),
        ("@^^^^^>\n.......", True),
        ("@^^!^^^>", True),
        ("@!^^^^^>", False),
        ("@^^^^^!>", False),
        ("@^^.^^^>\n###!####", True),
        ("@^^.^^^>\n###^####\n###!####", False),
        ("@^!^^^^^>", False),
        ("@.^.^^^^>\n#!#!#####", True),
    ],
)
@pytest.mark.parametrize("timer", [None, 300])
def test_traps_and_potions_decide_as_the_solver_does(level, is_possible, timer):
    env = started(DEFAULT_ID, level=level, enemy_timer_ms=timer)
    assert solve(env).win_probability == pytest.approx(float(is_possible))
    assert env.game.can_be_won() == is_possible
    assert reason(env) == ("" if is_possible else f"{DEADLY}. Change the map.")


class Frail(Ninja):
    base_health = 9


class FrailMaze(MazeGame):
    pieces = (*MazeGame.pieces, Frail)


def small_mazes(count, extra):
    """Maps so full of traps that about half cannot be won."""
    dice = random.Random(0)
    while count:
        signs = dice.choices("^.#!", [12, 2, 3, 3], k=13 - len(extra)) + list(extra)
        dice.shuffle(signs)
        text = "".join(["@", *signs, ">"])
        try:
            yield started(FrailMaze, level=[text[:5], text[5:10], text[10:]])
        except SettingError:
            continue  # Walls cut the exit off.
        count -= 1


def test_without_enemies_the_check_equals_the_solver_to_the_step():
    verdicts = []
    for env in small_mazes(80, "["):
        best = solve(env)
        verdicts.append(best.win_probability > 0)
        assert env.game.can_be_won() == (reason(env) == "") == verdicts[-1], env.to_text()
        if verdicts[-1]:
            steps = round(best.expected_steps)
            assert reason(env, steps) == "", env.to_text()
            assert f"more than {steps - 1} steps" in reason(env, steps - 1), env.to_text()
    assert 15 < sum(verdicts) < 65


@pytest.mark.parametrize("enemy", "ghB")
def test_no_enemy_and_no_luck_helps_on_an_impossible_level(enemy):
    impossible = [env for env in small_mazes(16, enemy) if reason(env)]
    assert len(impossible) > 3
    assert [solve(env).win_probability for env in impossible] == [0] * len(impossible)


def test_a_search_that_has_to_cut_corners_claims_nothing():
    # There are too many orders in which to drink these, though none would help.
    env = started(
        DEFAULT_ID, level="@^!^!^!.#######\n" + "!^!^!^!.#######\n" * 5 + "!^!^!^!.^^^^^.>"
    )
    assert (env.game.can_be_won(), reason(env)) == (False, "")


def test_the_step_limit_counts_the_way_round_the_traps():
    env = started(DEFAULT_ID, level="@^^^^^>\n.#####.\n.......")
    assert reason(env, 10) == ""
    assert reason(env, 9) == "winning takes more than 9 steps. Raise max_episode_steps."


def test_a_maze_can_be_too_large_for_its_step_limit():
    assert "more than 30 steps" in reason(started(DEFAULT_ID, size=31), 30)


class Sleepy(TrapTile):
    name, sign = "sleepy trap", "z"

    def on_enter(self, creature):
        if self.dungeon.game.steps % 2:
            super().on_enter(creature)


class Moody(TrapTile):
    name, sign = "moody trap", "m"
    damage = property(lambda trap: 4 * (trap.dungeon.game.steps < 1))


class Spring(TrapTile):
    name, sign, damage = "spring", "s", -4


class Elixir(Item):
    name, sign = "elixir", "e"

    def apply(self, player):
        player.health += 50


class Medic(Guard):
    name, sign = "medic", "M"

    def update(self):
        self.dungeon.player.heal(4)


class Tough(Ninja):
    def suffer(self, injury):
        """Nothing hurts."""


class Mending(Buff):
    name, duration = "mending", 99

    def on_turn(self):
        self.bearer.heal(4)


class Nurse(Actor):
    def update(self):
        self.player.heal(4)


class Blessed(MazeGame):
    def begin(self, seed):
        super().begin(seed)
        Mending().start(self.dungeon.player)


class Nursed(MazeGame):
    def begin(self, seed):
        super().begin(seed)
        nurse = Nurse()
        nurse.player, nurse.interval = self.dungeon.player, self.dungeon.turn_ms
        self.dungeon.schedule(nurse)


class Hardy(MazeGame):
    def begin(self, seed):
        super().begin(seed)
        self.dungeon.player.health = 30


class Regenerating(MazeGame):
    def play(self, action):
        super().play(action)
        self.dungeon.player.heal(4)


def with_piece(piece):
    return variant(MazeGame, pieces=(*MazeGame.pieces, piece))


OWN_RULES = {
    "a timed trap": (with_piece(Sleepy), "@zzzzz>"),
    "a computed damage": (with_piece(Moody), "@mmmmm>"),
    "a trap that heals": (with_piece(Spring), "@s^^^^^>"),
    "an item": (with_piece(Elixir), "@e^^^^^>"),
    "a stronger potion": (with_piece(variant(Potion, name="x", sign="x", healing=9)), "@^^x^^^^>"),
    "an enemy": (with_piece(Medic), "M@^^^^^>"),
    "a player": (with_piece(Tough), FIVE_TRAPS),
    "a buff": (Blessed, FIVE_TRAPS),
    "an actor": (Nursed, FIVE_TRAPS),
    "more health": (Hardy, FIVE_TRAPS),
    "a turn": (Regenerating, FIVE_TRAPS),
}


@pytest.mark.parametrize(("game", "level"), OWN_RULES.values(), ids=OWN_RULES)
def test_a_level_that_your_own_rules_let_you_win_is_not_called_impossible(game, level):
    env = started(game, level=level)
    assert reason(env, 200) == ""
    while not env.game.over:
        env.step(3)
    assert env.game.won


def test_other_figures_and_pictures_leave_the_proof_standing():
    spikes = variant(TrapTile, name="spikes", sign="x", damage=9, label=lambda trap: "ouch")
    game = variant(with_piece(spikes), tally=lambda game: "")
    assert DEADLY in reason(started(game, level="@xx>"))


class Gate(Tile):
    name, sign, solid, frequency = "gate", "D", True, 0

    def on_bump(self, creature):
        self.solid = False


def test_a_solid_tile_blocks_the_way_unless_it_may_be_a_door():
    rock = variant(Tile, name="rock", sign="D", solid=True)
    assert DEADLY in reason(started(with_piece(rock), level="@D>"))
    assert reason(started(with_piece(Gate), level="@D>", winnable=True)) == ""


def test_winnable_redraws_the_impossible_levels_and_only_those():
    usual, mended = NinjaEnv(**CROWDED), NinjaEnv(**CROWDED, winnable=True)
    redrawn = 0
    for seed in range(16):
        usual.reset(seed=seed)
        mended.reset(seed=seed)
        assert solve(mended).win_probability == pytest.approx(1)
        assert (mended.to_text() != usual.to_text()) == bool(reason(usual))
        if reason(usual):
            assert "Set winnable=True" in reason(usual)
            assert solve(usual).win_probability == 0
            redrawn += 1
    assert 2 < redrawn < 14


def test_winnable_levels_keep_to_their_split():
    def layouts(split):
        env = NinjaEnv("Ninja/Tiny-v0", traps=4, items=0, winnable=True, split=split)
        hidden = str.maketrans("^ghB", "....")
        return {env.reset(seed=seed) and env.to_text().translate(hidden) for seed in range(150)}

    assert not layouts("train") & layouts("test")


class Mined(MazeGame):
    def draw(self, level):
        super().draw(level)
        for _ in range(22):
            level.put(TrapTile())


@pytest.mark.parametrize(
    ("game", "keywords"),
    [
        (Mined, {**CROWDED, "traps": 0}),
        (MazeGame, {"level": "@........>\n..........", "scatter": True, "traps": 12, "items": 0}),
    ],
    ids=["your own draw", "scatter"],
)
def test_winnable_covers_traps_from_anywhere(game, keywords):
    for winnable in False, True:
        env = started(game, **keywords, winnable=winnable)
        reasons = [env.reset(seed=seed) and reason(env) for seed in range(15)]
        assert any("Set winnable=True" in each for each in reasons) != winnable
        assert any(reasons) != winnable


@pytest.mark.parametrize(
    ("env_id", "keywords", "message"),
    [
        (DEFAULT_ID, {"level": FIVE_TRAPS}, "a fixed map cannot be drawn again"),
        (DEFAULT_ID, {"level_set": ["@>"] * 8 + [FIVE_TRAPS]}, r"level_set\[8\]: winnable=True"),
        (DEFAULT_ID, {"level": "@.....>", "scatter": True, "traps": 5}, "drew 1,000 levels of 7x1"),
        (
            "Ninja/Campaign-v0",
            {"level": "@>", "size": 7, "traps": 15, "items": 0, "enemies": 0, "levels": 3},
            "use fewer traps or more items",
        ),
    ],
)
def test_winnable_fails_when_the_env_is_made(env_id, keywords, message):
    with pytest.raises(SettingError, match=message):
        NinjaEnv(env_id, **keywords, winnable=True)


def test_a_campaign_is_judged_on_all_its_mazes_from_full_health():
    keywords = {"size": 7, "traps": 8, "items": 0, "enemies": 0, "levels": 3, "level": "@^^^^>"}
    usual, mended = (started(CampaignGame, **keywords, winnable=each) for each in (False, True))
    assert any(usual.reset(seed=seed) and "Set winnable" in reason(usual) for seed in range(10))
    assert not any(mended.reset(seed=seed) and reason(mended) for seed in range(10))
    assert "more than 20 steps" in reason(mended, 20)
    assert mended.dungeon.depth == 0

    unhurt = mended.snapshot()
    for _ in range(5):
        mended.step(3)
    second = mended.to_text()
    mended.restore(unhurt)
    mended.game.next_level()
    assert mended.to_text() == second
    assert reason(started(CampaignGame, levels=None), 5) == ""


def test_a_replay_keeps_winnable_either_way():
    register_game("Mine/Fair-v0", MazeGame, **CROWDED, winnable=True)
    for env_id, winnable in (DEFAULT_ID, True), ("Mine/Fair-v0", False):
        setup = Replay.record(env_id, {"winnable": winnable}, 0, []).setup
        assert setup.make_env().unwrapped.game.rules["winnable"] == winnable


def test_evaluate_counts_the_impossible_seeds_and_names_the_keyword(tmp_path, capsys):
    env = NinjaEnv(**CROWDED, split="test")
    seeds = [seed for seed in range(12) if env.reset(seed=seed) and not solve(env).win_probability]
    evaluation = evaluate(["planner", "random"], seeds=range(12), settings=CROWDED)
    evaluation.show()
    evaluation.save(tmp_path)
    warning = f"{len(seeds)} of 12 seeds ({len(seeds) / 12:.1%}) cannot be won: {DEADLY}. Set winn"
    assert warning in capsys.readouterr().out
    assert warning in Path(tmp_path, "report.html").read_text("utf-8")
    (listed,) = json.loads(Path(tmp_path, "summary.json").read_text())["impossible"]
    assert evaluate("random", seeds=listed["seeds"]).seeds == tuple(seeds)

    evaluate("planner", seeds=range(12), settings={**CROWDED, "winnable": True}).show()
    assert "cannot be won" not in capsys.readouterr().out


def test_train_warns_about_each_stage_that_has_impossible_levels(tmp_path, capsys):
    config = tiny(steps=ROLLOUT, curriculum={"max_episode_steps": [99, 4]})
    train(config, tmp_path / "run")
    assert [line for line in capsys.readouterr().out.splitlines() if "cannot be won" in line] == [
        "Stage 2: 4 of 4 sampled levels (100.0%) cannot be won: winning takes more than 4 steps. "
        "Raise max_episode_steps."
    ]
