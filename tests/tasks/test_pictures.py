"""Sprites in the window, and icons in pixel observations."""

import hashlib
import json

import numpy as np
import pytest

from ninja_env import SettingError
from ninja_env.built_in import BUILT_IN_PIECES
from ninja_env.engine import FloorTile, Item, TrapTile, WallTile
from ninja_env.envs.observers.pixels import icon_of
from ninja_env.ui.art.sprites import check_sprite, has_sprite, portrait
from processes import TESTS
from tasks.trials import Trial, variant

RELEASED = json.loads((TESTS / "samples" / "pictures-0.1.0.json").read_text())
# Second names that were taken out on purpose, each with the name to use.
REMOVED = {
    **{f"potion_{x}": f"{x}_potion" for x in ("haste", "healing", "mending", "shadow", "venom")},
    **{f"ring_{x}": f"{x}_ring" for x in ("cat", "hawk", "tortoise")},
    **{f"scroll_{x}": f"scroll_of_{x}" for x in ("mapping", "terror", "vanishing", "warding")},
    **{"wand_fire": "wand_of_fire", "wand_frost": "wand_of_frost", "wand_gale": "wand_of_gales"},
}
PROMISED = ("key", "box", "target", "gem", "lever")
FAMILIES = ("ring", "weapon")
SPRITE_LETTERS, ICON_LETTERS = "kzSswrRquOoYyhGgnbBCcPpvTt", "kfmwsroygbcpt"


def piece(base=Item, **members):
    return variant(base, **{"name": "thing", "sign": "?", **members})


def window(kind, level="@.?"):
    """The window without its sidebar, whose legend would show the piece too."""
    task = Trial(variant(pieces=(kind,)), level, render_mode="rgb_array")
    frame = task.env.render()
    task.env.close()
    return frame[:, : frame.shape[1] * 3 // 5]


def pixels(kind):
    level = "\n".join(["?@...", *["....."] * 4])
    return Trial(variant(pieces=(kind,)), level, obs_mode="pixels").observation[:8, :8]


@pytest.mark.parametrize(
    "names",
    [
        [REMOVED.get(name, name) for name in RELEASED["sprites"]],
        PROMISED,
        [name.replace(" ", "_") for name in BUILT_IN_PIECES if name not in FAMILIES],
    ],
    ids=["released", "promised", "pieces"],
)
def test_a_built_in_picture_can_be_named_as_a_sprite(names):
    for name in names:
        kind = piece(sprite=name)
        check_sprite(kind)
        assert has_sprite(kind), name
        assert portrait(kind).get_bounding_rect().width > 0, name


@pytest.mark.parametrize("name", REMOVED)
def test_a_removed_name_is_refused_with_the_names_that_there_are(name):
    with pytest.raises(SettingError, match=rf"Unknown Variant.sprite '{name}'.* {REMOVED[name]}"):
        check_sprite(piece(sprite=name))


def test_a_piece_with_a_released_name_keeps_its_icon():
    def digest(name):
        icon, canvas = icon_of(piece(name=name)), np.zeros((8, 8, 3), np.uint8)
        np.copyto(canvas, icon[..., :3], where=icon[..., 3:] > 0)
        return hashlib.sha256(canvas.tobytes()).hexdigest()[:8]

    assert {name: digest(name) for name in RELEASED["icons"]} == RELEASED["icons"]


@pytest.mark.parametrize(("base", "plain"), [(FloorTile, "@.."), (WallTile, "@.#")])
def test_a_tile_without_a_sprite_shows_its_sign(base, plain):
    kind = piece(base)
    assert not np.array_equal(window(kind), window(kind, plain))
    assert not np.array_equal(window(kind), window(piece(base, sign="!"), "@.!"))


def test_a_piece_inherits_the_sprite_of_its_base_class():
    inherited = window(piece(TrapTile))
    assert np.array_equal(inherited, window(piece(TrapTile, sprite="trap")))
    assert np.array_equal(inherited, window(piece(TrapTile, sign="!"), "@.!"))
    assert not np.array_equal(inherited, window(piece(TrapTile, sprite="gem")))


def test_every_sprite_letter_of_the_guide_has_its_own_colour():
    rows = [SPRITE_LETTERS[:16], SPRITE_LETTERS[16:].ljust(16, "."), *["." * 16] * 14]
    picture = portrait(piece(FloorTile, sprite=" ".join(rows)))
    colours = {tuple(picture.get_at((place % 16, place // 16))) for place in range(32)}
    assert len(colours) == len(SPRITE_LETTERS) + 1


def test_every_icon_letter_of_the_guide_has_its_own_colour():
    rows = [ICON_LETTERS[:8], ICON_LETTERS[8:].ljust(8, "."), *["." * 8] * 6]
    cell = pixels(piece(pixel_icon=" ".join(rows)))
    assert len(np.unique(cell.reshape(-1, 3), axis=0)) == len(ICON_LETTERS)
    assert np.array_equal(cell[2:], pixels(piece(pixel_icon="........ " * 8))[2:])


def test_an_icon_goes_by_the_name_and_not_by_the_base_class():
    trap, thorn = pixels(piece(FloorTile, name="trap")), pixels(piece(TrapTile, name="thorn"))
    assert np.array_equal(trap, icon_of(TrapTile)[..., :3])
    assert np.array_equal(thorn, pixels(piece(FloorTile, name="thorn")))
    assert not np.array_equal(thorn, trap)
    assert not np.array_equal(thorn, pixels(piece(FloorTile, name="briar")))
