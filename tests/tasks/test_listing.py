"""`pieces` in the games that we ship, and what a game or a piece says about itself."""

from collections import Counter

import pytest

from ninja_agents import load
from ninja_agents.evaluation import evaluate
from ninja_agents.solver import SolverLimitError, solve
from ninja_env import SettingError, register_game
from ninja_env.engine import Enemy, ExitTile, FloorTile, StairsTile, Tile
from ninja_env.games.arena import ArenaGame, Intruder
from ninja_env.games.depths import Boss, DepthsGame, Hero, Mob, Potion, Room
from ninja_env.games.maze import CampaignGame, FogGame, Guard, MazeGame, Ninja, TinyGame
from tasks.trials import TASK, Trial, make, variant
from trajectories import rollout

NEWT = variant(Enemy, name="newt", sign="n")
MUD = variant(FloorTile, name="mud", sign=",")
IMP = variant(Intruder, name="imp", sign="i", first_level=1)
LEECH = variant(Mob, name="leech", sign="l", floors=(1, 4))


@pytest.mark.parametrize(
    ("base", "name"),
    [(MazeGame, "spawns"), (TinyGame, "spawns"), (ArenaGame, "intruders"), (DepthsGame, "roster")],
)
def test_pieces_is_the_only_way_to_list_them(base, name):
    message = rf"Variant\.{name} cannot be set: .* \(\*{base.__name__}\.pieces, YourPiece\)"
    listed = {name: getattr(base, name)}
    for parent, members in [(base, {}), (base, {"pieces": base.pieces}), (variant(base), {})]:
        with pytest.raises(SettingError, match=message):
            variant(parent, **members, **listed)
    with pytest.raises(SettingError, match=message):
        type("Variant", (base, type("Mixin", (), listed)), {})


def test_another_game_may_use_those_names_for_itself():
    assert Trial(variant(spawns=[(1, 1)], intruders=2, roster="ab")).game.spawns == [(1, 1)]
    assert Trial(variant(MazeGame, intruders=2)).game.intruders == 2


def test_an_arena_can_do_without_some_of_our_enemies():
    pieces = (*[kind for kind in ArenaGame.pieces if not issubclass(kind, Intruder)], IMP)
    task = Trial(variant(ArenaGame, pieces=pieces)).do(*["wait"] * 25)
    assert {enemy.name for enemy in task.dungeon.enemies} == {"imp"}


@pytest.mark.parametrize("base", [MazeGame, FogGame, CampaignGame, TinyGame])
def test_a_new_enemy_spawns_in_every_maze(base):
    env = make(variant(base, pieces=(*base.pieces, NEWT)), enemies=4)
    assert any("n" in (env.reset(seed=seed), env.to_text())[1] for seed in range(5))


@pytest.mark.parametrize(("frequency", "newts"), [(0, 0), (1, 3), (2, 4)])
def test_a_piece_spawns_as_often_as_its_frequency_says(frequency, newts):
    game = variant(MazeGame, pieces=(ExitTile, Ninja, Guard, variant(NEWT, frequency=frequency)))
    names = Counter(enemy.name for enemy in Trial(game, enemies=6).dungeon.enemies)
    assert (names["newt"], names["guard"]) == (newts, 6 - newts)
    assert Trial(game, "@.n>").plane("newt") == [(2, 0)]


@pytest.mark.parametrize(("base", "kind"), [(ArenaGame, IMP), (DepthsGame, LEECH)])
def test_a_frequency_of_zero_never_spawns_in_the_other_games(base, kind):
    def seen(frequency):
        env = Trial(variant(base, pieces=(*base.pieces, variant(kind, frequency=frequency)))).env
        texts = [text for _, text in rollout(env, 100)]
        texts += [(env.reset(seed=seed), env.to_text())[1] for seed in range(5)]
        return kind.sign in "".join(texts)

    assert (seen(0), seen(3)) == (False, True)


@pytest.mark.parametrize(("base", "usual"), [(MazeGame, Ninja), (DepthsGame, Hero)])
def test_a_listed_player_takes_the_place_of_ours(base, usual):
    giant = variant(usual, base_health=99)
    task = Trial(variant(base, pieces=(*base.pieces, giant)))
    assert (type(task.player), task.player.health) == (giant, 99)
    assert task.env.layout.planes == make(base).layout.planes


def test_the_depths_cannot_lose_a_piece():
    with pytest.raises(SettingError, match=r"pieces lacks .*\(\*DepthsGame.pieces, YourPiece\)"):
        variant(DepthsGame, pieces=(LEECH,))


def test_a_room_goes_through_its_stages_and_furnishes_its_own_area():
    class Bog(Room):
        def terrain(self):
            self.level.dungeon.game.bog = self.area
            stages.append("terrain")
            self.patch(MUD, 6)

        def items(self):
            stages.append("items")
            self.leave(self.new_loot(Potion))
            self.leave(self.new_gold())

        def monsters(self):
            stages.append("monsters")
            self.scatter(self.new_mob(), inset=1)

        def traps(self):
            stages.append("traps")
            assert (self.floor, self.dice) == (1, self.level.dice)
            assert self.level.dungeon.grid.point(self.any_cell(1)) in list(self.area)
            muddy.update(self.area)

    stages, muddy = [], set()
    task = Trial(variant(DepthsGame, pieces=(*DepthsGame.pieces, MUD), rooms=(Bog,)))
    assert stages[-8:] == [name for name in ("terrain", "items", "monsters", "traps") for _ in "ab"]
    assert set() < {tile.position for tile in task.dungeon.find(MUD)} <= muddy
    assert "mud" in task.env.layout.planes
    assert task.dungeon.find(Potion)


def test_an_own_boss_seals_the_stairs_until_it_dies():
    boss = variant(Boss, name="king", sign="Q", floors=(1, 1), target_cells=lambda self, hero: [])
    task = Trial(variant(DepthsGame, pieces=(*DepthsGame.pieces, boss)))

    def is_sealed():
        return any(tile.name == "sealed stairs" for tile in task.dungeon.find(Tile))

    assert is_sealed()
    task.dungeon.find(boss)[0].die(task.player)
    task.do("wait")
    assert not is_sealed()


@pytest.mark.parametrize(("hazardous", "steps"), [(False, 2), (True, 4)])
def test_the_planner_goes_round_a_hazardous_tile(hazardous, steps):
    mud = variant(MUD, hazardous=hazardous)
    register_game(TASK, variant(MazeGame, pieces=(*MazeGame.pieces, mud)), level="@,>\n...")
    (row,) = evaluate("planner", TASK, seeds=[0]).rows
    assert (row.won, row.steps, row.path_length) == (True, steps, 2)


def test_a_game_that_is_not_solvable_has_no_optimum():
    env = Trial(variant(solvable=False)).env
    with pytest.raises(SolverLimitError, match="cannot be solved exactly"):
        solve(env)
    with pytest.raises(SettingError, match="optimal"):
        load("optimal", env)


@pytest.mark.parametrize("measures", [False, True])
def test_regret_is_measured_if_the_game_asks_for_it(measures):
    register_game(TASK, variant(pieces=(ExitTile,), draw=paste("@.>"), measures_regret=measures))
    (row,) = evaluate("random", TASK, seeds=[0]).rows
    assert row.optimum == (pytest.approx(1) if measures else None)


def paste(text):
    return lambda self, level: level.paste(text)


@pytest.mark.parametrize(
    ("text", "length"), [("@..>", 3), (">..@.>", 2), (">#@..>", 3), ("@#>", None), ("@<.", None)]
)
def test_the_path_is_the_way_to_the_nearest_exit(text, length):
    stairs = variant(StairsTile, name="stairs", sign="<")
    game = variant(pieces=(ExitTile, stairs), draw=paste(text))
    assert Trial(game).game.path_length() == length


def test_an_evaluation_asks_the_game_for_its_path():
    register_game(TASK, variant(path_length=lambda self: 42), max_episode_steps=1)
    assert evaluate("random", TASK, seeds=[0]).rows[0].path_length == 42


def test_a_maze_takes_an_own_action_and_an_own_ending():
    def play(self, action):
        MazeGame.play(self, action)
        if self.actions[action] == "bow":
            self.win()

    game = variant(MazeGame, actions=(*MazeGame.actions, "bow"), play=play)
    task = Trial(game, "@..>").do("right", "bow")
    task.shows(".@.>")
    assert task.paid == {"explore": 0.01, "win": 1}
