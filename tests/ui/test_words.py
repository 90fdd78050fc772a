"""Every game's screen at the sizes of a desktop, a small window and a phone."""

import re

import pygame
import pytest

from ninja_env.envs import PRESETS, NinjaEnv
from ninja_env.games.depths import ACHIEVEMENTS, CHAPTERS, Shopkeeper
from ninja_env.games.depths.buffs import EFFECTS
from ninja_env.ui import BASE_SIZE, KeyPressed, Overlay, Screen, arrange
from ninja_env.ui.art import font, theme
from ninja_env.ui.panes.canvas import Canvas
from sessions import open_play, shown_after

OUR_IDS = [env_id for env_id in PRESETS if env_id.startswith("Ninja/")]
SIZES = [(1920, 1080), (800, 646), BASE_SIZE, (390, 700), (800, 360), (960, 540), (360, 500)]
# Each has another word on the screen: game, bag, enemy, attack, exit and so on.
JARGON = r"(?i)\b(episode|(back)?pack|mob|foe|blow|deeds?|red gate|merchant|clause|un?worn)\b"


def draw(size, game, overlay, lines=()):
    screen = Screen()
    screen.draw(pygame.Surface(size), arrange(size), game, lines, overlay)
    return screen


@pytest.fixture
def labels(monkeypatch):
    """Every text that is drawn from now on. Each must be whole, and clear of the others."""
    texts, write, taken = [], Canvas.write, {}

    def checked(surface, text, colour=theme.TEXT, **anchor):
        area = font.render(text, colour).get_rect(**anchor)
        if text:
            others = taken.setdefault(surface, [])
            assert not text.endswith("..."), text
            assert surface.get_rect().contains(area), text
            assert area.collidelist(others) < 0, text
            others.append(area)
            texts.append(text)
        return write(surface, text, colour, **anchor)

    monkeypatch.setattr(Canvas, "write", checked)
    return texts


@pytest.mark.parametrize("env_id", OUR_IDS)
def test_no_label_is_cut_and_none_is_jargon(labels, env_id):
    with NinjaEnv(env_id, render_mode="human") as env:
        driver, overlays = open_play(env, 999_999), []
        lines = env.renderer.panel.journal.lines
        for key in ("", "h", "p"):
            overlays.append(shown_after(driver, KeyPressed(key)))
            if key:
                driver.handle(KeyPressed("escape"))
        for size in SIZES:
            for overlay in overlays:
                draw(size, env.game, overlay, lines)
    assert {"Seed", "999999", "Resume"} <= {*labels}
    pieces = [kind().description() for kind in (*env.game.pieces, *env.dungeon.kinds.classes)]
    assert re.findall(JARGON, " ".join([*labels, *pieces, env.game.tally()])) == []


def test_nor_in_the_windows_of_the_depths(labels):
    with NinjaEnv("Ninja/Depths-v0", render_mode="human") as env:
        driver, game = open_play(env, 1), env.game
        loot = [kind() for kind in dict.fromkeys(game.roster.loot)]
        longest = sorted(loot, key=lambda item: -font.width(item.label()))[:6]
        x, y = game.hero.position
        game.dungeon.place(Shopkeeper(8, longest), game.dungeon.grid.cell_at((x + 1, y)))
        game.dungeon.look()
        game.hero.gold, game.hero.experience_rank = 99, 12
        for key in ("right", "tab", "return", "escape", "escape", "a", "escape", "i", "return"):
            for size in SIZES[1:]:
                draw(size, game, shown_after(driver, KeyPressed(key if size == SIZES[1] else "")))
    assert {"shopkeeper", "Achievements", "Floor", "Scroll of vanishing"} <= {*labels}
    texts = [*(x.label() for x in ACHIEVEMENTS), *(x().description() for x in EFFECTS)]
    assert re.findall(JARGON, " ".join([*labels, *texts, *CHAPTERS.values()])) == []


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("name", ["Maze", "Tiny", "Arena"])
def test_a_square_map_takes_most_of_the_shorter_side(name, size):
    env = NinjaEnv(f"Ninja/{name}-v0")
    env.reset(seed=0)
    camera = draw(size, env.game, Overlay()).camera
    assert camera.stage.contains(camera.map)
    assert camera.map.width >= 0.9 * min(camera.stage.size)
    assert camera.map.width >= (0.88 if size in SIZES[:1] + SIZES[3:5] else 0.6) * min(size)
