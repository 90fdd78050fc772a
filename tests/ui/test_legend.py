"""What the header and the legend say at the window's default size."""

import pytest

from ninja_env import SettingError
from ninja_env.envs import PRESETS, NinjaEnv
from ninja_env.games.maze import Blade, Potion
from ninja_env.ui import KeyPressed
from ninja_env.ui.panes import legend
from sessions import open_play

OUR_IDS = [env_id for env_id in PRESETS if env_id.startswith("Ninja/")]


@pytest.fixture
def window(written):
    """The texts in the window of a new game, after some keys, and the game."""

    def play(env_id, keys=""):
        with NinjaEnv(env_id, render_mode="human") as env:
            driver = open_play(env, 3)
            for key in keys:
                driver.handle(KeyPressed(key))
            written.clear()
            env.renderer.panel._screen.frame(env.game, None, driver.overlay())
            return [text for text in written if text], env.game

    return play


def test_each_id_has_a_name_of_its_own(window):
    titles = []
    for env_id in OUR_IDS:
        texts, game = window(env_id)
        titles.append(PRESETS[env_id].title or game.title)
        assert titles[-1] in texts
    assert len(set(titles)) == len(OUR_IDS)


@pytest.mark.parametrize("env_id", OUR_IDS)
def test_the_legend_names_every_piece_in_sight(window, env_id):
    texts, game = window(env_id)
    dungeon = game.dungeon
    pieces = (*dungeon.enemies, *dungeon.loose, *dungeon.tiles.values())
    kinds = {dungeon.kinds.stack(each.bits)[-1] for each in pieces if dungeon.in_sight(each)}
    names = {kind.name for kind in kinds} - {"wall", "floor"}
    starts = [text.removesuffix("...") for text in texts if len(text) > 2]
    assert [name for name in names if not name.startswith(tuple(starts))] == []


def test_the_legend_says_what_items_and_traps_do(window):
    sidebar, help_too = (" ".join(window("Ninja/Maze-v0", keys)[0]) for keys in ("", "h"))
    assert "trap -4 potion +6 blade +2 armour +1" in sidebar
    assert "trap -4 health potion +6 health blade +2 attack armour +1 defence" in help_too


def test_a_subclass_gets_its_own_figure_or_none():
    class Elixir(Potion):
        healing = 11

    class Rust(Blade):
        def apply(self, player):
            player.attack_power = 1

    assert legend._figures(Elixir()) == [("heart", "+11", "health")]
    assert legend._figures(Rust()) == []
    Rust.legend_gain = ("sword", "bonus", "edge")
    assert legend._figures(Rust()) == [("sword", "+2", "edge")]
    Rust.legend_gain = ("sword", "bonsu", "edge")
    with pytest.raises(SettingError, match=r"Rust\.legend_gain"):
        legend._figures(Rust())


@pytest.mark.parametrize("env_id", OUR_IDS)
def test_the_help_has_room_for_the_whole_legend(window, env_id):
    texts, game = window(env_id, "h")
    in_help = tuple(text.removesuffix("...") for text in texts[texts.index("Help") :] if text[2:])
    kinds = legend.Legend(game, 0).kinds
    assert [kind for kind in kinds if not kind.name.startswith(in_help)] == []
