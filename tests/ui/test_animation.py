import pickle

import numpy as np
import pytest

from maps import DrawnGame
from ninja_env.engine import RIGHT
from ninja_env.envs.env import NinjaEnv
from ninja_env.ui.data.overlay import Look
from ninja_env.ui.map.animation import Animator, Kind
from ninja_env.ui.screen import Screen


def watched(game, keys, look=None, animator=None):
    """The last key is played at time 0."""
    animator = animator or Animator()
    animator.watch(game, -10 * len(keys), look or Look())
    for index, key in enumerate(keys, 1 - len(keys)):
        game.press(key)
        animator.watch(game, 10 * index, look or Look())
    return animator


def texts(animator):
    return [(effect.element.name, effect.text) for effect in animator.effects(Kind.TEXT, 0.01)]


def test_a_step_glides_and_then_all_is_still():
    game = DrawnGame("#@..>#")
    animator, player = watched(game, "R"), game.dungeon.player
    columns = [animator.place(player, now)[0] for now in (0, 0.03, 0.06, 0.2)]
    assert 1 == columns[0] < columns[1] < columns[2] < columns[3] == 2
    assert (animator.is_moving(0.05), animator.is_moving(0.2)) == (True, False)


def test_on_a_timer_a_glide_lasts_until_the_next_step():
    game = DrawnGame("#@>.....g#", enemy_timer_ms=300)
    animator = watched(game, "...")
    assert animator.place(game.dungeon.enemies[0], 0.15) == (7.5, 0)


def test_a_blow_lunges_flashes_and_floats_its_damage():
    game = DrawnGame("#@g.>#")
    animator = watched(game, "R")
    assert texts(animator) == [("guard", "-2"), ("ninja", "-2")]
    assert len(animator.effects(Kind.FLASH, 0.01)) == 2
    assert animator.stance(game.dungeon.player, 0.08)[0] > game.dungeon.player.x + 0.2


def test_a_miss_is_spelled_out():
    animator = watched(DrawnGame("#@g.>#", miss_chance=1), "R")
    assert texts(animator) == [("guard", "miss"), ("ninja", "miss")]
    assert animator.effects(Kind.FLASH, 0.01) == []


def test_the_dead_burst_where_they_stood():
    (death,) = watched(DrawnGame("#@h.>#"), "R").effects(Kind.DEATH, 0.1)
    assert (death.element.name, death.place) == ("hound", (2, 0))


@pytest.mark.parametrize(("keys", "marks"), [("U", 0), ("UU", 1), ("UUU", 0)])
def test_an_enemy_is_marked_once_when_it_notices(keys, marks):
    animator = watched(DrawnGame("#>@.......g#"), keys)
    assert len(animator.effects(Kind.ALERT, 0.1)) == marks


def test_the_settings_switch_it_off():
    animator = watched(DrawnGame("#@.h>#"), "R", Look(animation=False, damage_text=False))
    assert not animator.is_moving(0)


def test_a_new_level_has_a_banner_for_a_moment():
    env, animator = NinjaEnv("Ninja/Campaign-v0", level="#@>#"), Animator()
    env.reset(seed=0)
    animator.watch(env.game, 0, Look())
    env.step(RIGHT)
    animator.watch(env.game, 0, Look())
    assert (animator.banner(1).title, animator.banner(5)) == ("Level 2 of 5", None)
    assert animator.place(env.dungeon.player, 0) == env.dungeon.player.position


def test_each_effect_is_drawn_and_leaves_the_game_and_the_last_picture_as_they_are():
    game, screen = DrawnGame("#>h@......g#"), Screen()
    watched(game, "L", animator=screen.animator)
    before = pickle.dumps(game)
    frames = [screen.frame(game, now=now) for now in (0.05, 0.3, 0.6, 5)]
    assert len({frame.tobytes() for frame in frames}) == len(frames)
    assert np.array_equal(frames[-1], Screen().frame(game))
    assert pickle.dumps(game) == before
