"""The text shows nothing that fog, the edge of the view or ``hide`` withholds."""

import re

import pytest

from ninja_agents import load
from ninja_env.engine import DOWN, RIGHT, UP, Key
from ninja_env.envs import NinjaEnv
from ninja_env.envs.presets import Preset
from ninja_env.games.depths.shop import Shopkeeper
from ninja_env.games.maze import MazeGame

# They differ only behind the wall. In the second, a hound runs onto a trap and dies there.
QUIET = ["#########", "#@.#....#", "#..#.##.#", "#..#.#>.#", "#..####.#", "#.......#"]
BUSY = ["#########", "#@.#.^h!#", "#..#B#.>#", "#..###..#", "#..####.#", "#.......#"]


def texts(name, keys=(), seed=0, **keywords):
    env = NinjaEnv(f"Ninja/{name}-v0", obs_mode="text", **keywords)
    return [env.reset(seed=seed)[0], *(env.step(key)[0] for key in keys)]


def test_fog_hides_pieces_and_what_happens_to_them():
    def played(name, level):
        return texts(name, [UP, DOWN, DOWN, UP], level=level, view="full")

    assert played("Fog", QUIET) == played("Fog", BUSY)
    assert "The hound dies" in "".join(played("Maze", BUSY))


def test_so_does_the_edge_of_the_view():
    def played(level):
        return texts("Maze", [UP, DOWN, DOWN, UP], level=level, view=3, hide="exit_*,compass_*")

    assert played(QUIET) == played(BUSY)


@pytest.mark.parametrize(("name", "seeds"), [("Fog", 2), ("Depths", 3)])
def test_no_creature_out_of_sight_is_named(name, seeds):
    env = NinjaEnv(f"Ninja/{name}-v0", obs_mode="text", view=15)
    agent, withheld = load("planner", env), 0
    for seed in range(seeds):
        obs = env.reset(seed=seed)[0]
        while env.game.steps < 150 and not env.game.over:
            before = env.dungeon.creatures[:]
            obs = env.step(agent.predict(obs)[0])[0]
            dungeon = env.dungeon
            around = [*before, *dungeon.creatures]
            seen = {each.name for each in around if dungeon.in_sight(each)}
            for unseen in {each.name for each in around} - seen:
                assert not re.search(rf"\b{unseen}\b", obs)
                withheld += 1
    assert withheld > 100


def test_a_shop_shows_its_wares_only_in_sight():
    env = NinjaEnv("Ninja/Depths-v0", obs_mode="text", first_floor=4)
    assert "For sale" not in env.reset(seed=0)[0]
    dungeon = env.dungeon
    keeper = dungeon.find(Shopkeeper)[0]
    beside = (dungeon.grid.neighbour(keeper.cell, way) for way in range(4))
    dungeon.move(dungeon.player, next(filter(dungeon.is_free, beside)))
    dungeon.look()
    assert f"For sale: 0 {keeper.wares[0].label()}, " in env.observe()


def test_the_cue_of_memory_is_gone_once_the_stream_is_entered():
    env, later = NinjaEnv("Ninja/Memory-v0", obs_mode="text", view="full"), set()
    planner = load("planner", env)
    obs = env.reset(seed=0)[0]
    while env.dungeon.player.x < env.dungeon.width - 2:
        has_cue = bool(re.search(r"\b(sun|moon)\b(?! gate)", obs))
        later.add((bool(env.dungeon.loose), has_cue))
        obs = env.step(planner.predict(obs)[0])[0]
    assert later == {(True, True), (False, False)}


@pytest.mark.parametrize(
    ("hide", "one", "other"),
    [
        ("trap,health", "@^.>", "@..>"),
        ("potion", "@!.>", "@..>"),
        ("hound,health,resting", "@.h#>\n.....", "@..#>\n....."),
        ("exit,exit_*,compass_*", "@..>.", "@...>"),
    ],
)
def test_a_hidden_piece_leaves_no_trace(hide, one, other):
    def played(level, hide):
        return texts("Maze", [UP if "h" in one else RIGHT, UP], level=level, hide=hide)

    assert played(one, hide) == played(other, hide)
    assert played(one, None) != played(other, None)


def change(target, name, value):
    return lambda game: setattr(target(game), name, value)


def player(game):
    return game.dungeon.player


@pytest.mark.parametrize(
    ("name", "hide", "alter"),
    [
        ("Maze", "health", change(player, "health", 5)),
        ("Maze", "attack", change(player, "attack_power", 5)),
        ("Arena", "lives", change(player, "health", 1)),
        ("Keys", "holds_*", change(lambda game: game.dungeon.player, "carrying", (Key("red"),))),
        ("Keys", "holds_red", change(lambda game: game.dungeon.player, "carrying", (Key("red"),))),
        ("Mission", "mission_*", lambda game: game.targets.reverse()),
        ("Depths", "food", change(player, "food", 5)),
        ("Depths", "gold", change(player, "gold", 77)),
        (
            "Depths",
            "slot_2_amount",
            change(lambda game: game.hero.backpack.slots[2], "quantity", 9),
        ),
        ("Depths", "slot_3_*", lambda game: game.hero.backpack.slots.__setitem__(3, None)),
    ],
)
def test_a_hidden_stat_leaves_no_trace(name, hide, alter):
    def differs(hide):
        env = NinjaEnv(f"Ninja/{name}-v0", obs_mode="text", hide=hide)
        before = env.reset(seed=0)[0]
        alter(env.game)
        return env.observe() != before

    assert differs(None)
    assert not differs(hide)


def test_a_hidden_colour_is_never_named():
    assert "red" in texts("Keys", view="full")[0].split()
    assert "red" not in texts("Keys", view="full", hide="red")[0].split()


class Sealed(MazeGame):
    def report(self, sheet):
        for name in ("exit_east", "exit_south", "code"):
            sheet.put(name, 0.0)

    def status(self):
        status = super().status()
        status.caption = "The code is 7."
        status.add_figure("Spoiler", 42)
        return status


def test_a_users_game_shows_no_more_than_it_reports():
    def text(hide):
        env = NinjaEnv(Preset("Sealed-v0", "", Sealed, 9), obs_mode="text", hide=hide)
        return env.reset(seed=0)[0]

    assert "Stats: exit here; code 0\nMission: The code is 7." in text(None)
    assert "code" not in text("code")
