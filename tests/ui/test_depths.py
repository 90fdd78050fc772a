"""What the window adds for the depths."""

import pygame
import pytest

from ninja_env.envs.env import NinjaEnv
from ninja_env.games.depths import ACTIONS, DepthsGame
from ninja_env.games.depths.buffs import EFFECTS, Haste, Ward
from ninja_env.games.depths.items.armor import Thorns, Tunic
from ninja_env.games.depths.items.weapons import Katana, MeleeWeapon, Shuriken
from ninja_env.games.depths.mobs.beasts import Rat
from ninja_env.games.depths.mobs.bosses import Toad
from ninja_env.games.depths.mobs.mob import WANDERING
from ninja_env.ui.art import sprites as art
from ninja_env.ui.data.inputs import Pocket
from ninja_env.ui.data.overlay import KeyHint, Look, Overlay, Playback
from ninja_env.ui.data.screen_layout import frame_layout
from ninja_env.ui.map.animation import Kind
from ninja_env.ui.panes.legend import tip_at
from ninja_env.ui.screen import Screen


@pytest.fixture
def game():
    env = NinjaEnv("Ninja/Depths-v0")
    env.reset(seed=1)
    return env.game


def put(game, element, east):
    x, y = game.hero.position
    game.dungeon.place(element, game.dungeon.grid.cell_at((x + east, y)))
    game.dungeon.look()
    return element


def part(game, name):
    area = getattr(frame_layout(), name)
    return Screen().frame(game)[area.top : area.bottom, area.left : area.right].tobytes()


def test_every_item_and_effect_has_a_picture_of_its_own():
    kinds = DepthsGame.roster.loot
    assert all(art.has_sprite(kind) and kind().description() for kind in kinds)
    shapes = {(pygame.surfarray.array_alpha(art.portrait(k)) == 255).tobytes() for k in kinds}
    assert len(shapes) == len(kinds)
    assert all(art.has_icon(each.name) and art.has_icon(each.aura or each.name) for each in EFFECTS)


def test_the_sidebar_shows_each_gauge_the_gold_the_buffs_and_the_pack(game):
    hero = game.hero
    changes = [
        lambda: None,
        lambda: setattr(hero, "food", 100),
        lambda: setattr(hero, "experience", 3),
        lambda: setattr(hero, "gold", 12),
        lambda: Ward(5).start(hero),
        lambda: Haste().start(hero),
        lambda: hero.backpack.add(Tunic()),
        lambda: setattr(hero.armor, "glyph", Thorns()),
        lambda: hero.weapon.take_off(hero),
    ]
    assert len({change() or part(game, "sidebar") for change in changes}) == len(changes)


def test_the_mouse_finds_each_full_slot(game):
    screen, area = Screen(), frame_layout().sidebar
    screen.frame(game)
    pixels = [
        (x, y) for x in range(area.left, area.right, 8) for y in range(area.top, area.bottom, 8)
    ]
    assert {screen.target_at(pixel) for pixel in pixels} == {None, *map(Pocket, range(5))}


def test_a_sleeper_is_marked(game):
    rat = put(game, Rat(), 2)
    asleep = part(game, "stage")
    rat.state = WANDERING
    assert part(game, "stage") != asleep
    assert tip_at(game.dungeon, rat.position).title == "Rat, wandering"


def test_a_boss_in_sight_has_a_health_bar(game):
    assert game.status().boss is None
    toad = put(game, Toad(), 3)
    toad.health -= 1
    before = part(game, "stage")
    toad.health -= 1  # too little for the bar at its feet
    assert part(game, "stage") != before


def test_a_tooltip_lists_a_heap(game):
    for slot in (0, 2):
        game.step(ACTIONS[f"drop {slot}"])
    assert tip_at(game.dungeon, game.hero.position).lines[-1] == "On: shuriken (3), kunai"


def test_a_thrown_thing_flies(game):
    screen = Screen()
    screen.animator.watch(game, 0, Look())
    game.step(ACTIONS["aim 2 right"])
    screen.animator.watch(game, 0, Look())
    assert [each.text for each in screen.animator.effects(Kind.FLIGHT, 0.05)] == [Shuriken.sprite]
    assert screen.frame(game, now=0.05).tobytes() != screen.frame(game, now=0.1).tobytes()


def test_a_remembered_weapon_is_given_no_figures(game):
    blade = put(game, Katana(), 1)
    assert "4 to 16" in tip_at(game.dungeon, blade.position).lines[0]
    game.dungeon.known.add(blade.cell, game.dungeon.kinds.remembered)
    tip = tip_at(game.dungeon, blade.position)
    assert (tip.title, tip.lines) == ("Weapon, as last seen", (MeleeWeapon.__doc__,))


def test_only_a_person_at_the_keys_is_given_hints(game, monkeypatch):
    keys = (KeyHint("I", "bag"),)
    overlays = (Overlay(keys), Overlay(), Overlay(keys, playback=Playback("agent", "", 0, None)))
    hinted = [Screen().frame(game, None, overlay).tobytes() for overlay in overlays]
    monkeypatch.setattr("ninja_env.ui.panes.messages.draw_notices", lambda *_: None)
    plain = [Screen().frame(game, None, overlay).tobytes() for overlay in overlays]
    assert [one != other for one, other in zip(hinted, plain, strict=True)] == [True, False, False]
