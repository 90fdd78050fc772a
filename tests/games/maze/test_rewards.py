import pytest

from maps import KEYS, DrawnGame
from ninja_env.engine import FloorTile, TrapTile, WallTile
from ninja_env.engine.episode.rewards import WIN
from ninja_env.games.maze import Guard, MazeGame

DEFAULTS = MazeGame.rewards
TERMS = [term for term in DEFAULTS if term != "timeout"]  # The env pays that one.
WEIGHT = 0.5
DETOUR = """
    .@#>
    .##.
    ....
"""

# For each term: a map, keys, and how many of the term each key earns.
COUNTS = {
    "win": ("@.>", "RR", [0, 1]),
    "death": ("@^^>", "RR", [0, 1]),
    "damage": (">@^.g", "RU", [TrapTile.damage, Guard.base_attack]),
    "step": ("@.>", "ULR", [1, 1, 1]),
    "kill": ("h@.^g>", "LUU", [1, 0, 0]),
    "pickup": ("@!./>", "RRRL", [1, 0, 1, 0]),
    "explore": ("@..>", "URLRR", [0, 1, 0, 0, 1]),
    "compass": (DETOUR, "LRRL", [-1, 1, 0, -1]),
    "progress": (DETOUR, "LRRL", [1, -1, 0, 1]),
}


def paying_only(term, text):
    return DrawnGame(text, rewards={**dict.fromkeys(DEFAULTS, 0), term: WEIGHT})


@pytest.mark.parametrize("term", TERMS)
def test_each_term_pays_for_what_it_names(term):
    text, keys, counts = COUNTS[term]
    game = paying_only(term, text)
    game.dungeon.player.health = 2 * TrapTile.damage if term == "death" else 100
    for enemy in game.dungeon.enemies:
        enemy.health = 1
    assert [game.step(KEYS[key]) for key in keys] == [WEIGHT * count for count in counts]
    assert game.ledger.totals() == {**dict.fromkeys(TERMS, 0), term: WEIGHT * sum(counts)}


def test_damage_to_enemies_costs_nothing():
    game = paying_only("damage", "@...^g>")
    assert game.press("UU")
    assert game.ledger.totals()["damage"] == 0


def test_progress_follows_a_change_of_terrain():
    game = paying_only("progress", DETOUR)
    dungeon = game.dungeon
    assert game.step(KEYS["L"]) == WEIGHT
    dungeon.place(FloorTile(), dungeon.grid.cell_at((2, 0)))
    assert game.step(KEYS["R"]) == WEIGHT
    dungeon.place(WallTile(), dungeon.grid.cell_at((2, 0)))
    assert game.step(KEYS["L"]) == WEIGHT


def test_hidden_knowledge_is_off_by_default():
    assert DEFAULTS["progress"] == 0
    assert DEFAULTS["win"] > 0 > DEFAULTS["death"]


def test_an_override_leaves_the_other_terms_alone():
    assert DrawnGame("@>", rewards={"win": 7}).ledger.table.named_weights() == {
        **DEFAULTS,
        "win": 7.0,
    }


def test_the_totals_add_up_to_the_return_and_start_afresh():
    game = DrawnGame("@^!.>")
    earned = sum(game.step(KEYS[key]) for key in "RRRR")
    assert sum(game.info()["reward_totals"].values()) == pytest.approx(earned)
    game.reset(0)
    assert game.ledger.totals() == dict.fromkeys(TERMS, 0)


def test_an_interrupted_step_pays_nothing_into_the_next_episode():
    game = paying_only("win", "@.>")
    game.ledger.earn(WIN, 1.0)
    game.reset(0)
    assert game.step(KEYS["R"]) == 0
