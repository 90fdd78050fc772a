"""Things made for throwing."""

from __future__ import annotations

from typing import ClassVar, Final

from mypy_extensions import mypyc_attr

from ninja_env.engine import DOWN, LEFT, RIGHT, UP, Dice, Direction
from ninja_env.games.depths import achievements
from ninja_env.games.depths.combat import strike
from ninja_env.games.depths.hero import Hero
from ninja_env.games.depths.items.loot import Loot, foe_at

_BACK: Final[dict[int, int]] = {UP: DOWN, DOWN: UP, LEFT: RIGHT, RIGHT: LEFT}


@mypyc_attr(allow_interpreted_subclasses=True)
class Shuriken(Loot):
    """Thrown in a straight line, and harder with each rank. It can be picked up again."""

    name: ClassVar[str] = "shuriken"
    sign: ClassVar[str] = "*"
    stacks: ClassVar[bool] = True
    value: ClassVar[int] = 3
    frequency: ClassVar[int] = 3
    sprite: ClassVar[str] = """
        ................
        ................
        .......w........
        .......w........
        ......wwS.......
        ......wwS.......
        .....wwwSS......
        ...wwwskssww....
        .wwwwwkkkssSSS..
        ...SSSskSSzz....
        .....SsSzz......
        ......sSz.......
        ......sSz.......
        .......S........
        .......z........
        ................
    """
    pixel_icon: ClassVar[str] = (
        "........ ...s.... ...ss... .sssks.. ..sksss. ...ss... ....s... .....ss."
    )

    def aim_verb(self) -> str:
        return "throw"

    def improve(self, dice: Dice) -> None:
        self.quantity = int(dice.between(2, 4))

    def aim(self, hero: Hero, direction: Direction) -> None:
        end = self.launch(hero, direction, self.sprite)
        foe = foe_at(hero, end)
        if foe is None and not hero.dungeon.is_free(end):
            # The ninja could never pick it up from under the shopkeeper.
            end = hero.dungeon.grid.neighbour(end, _BACK[direction])
        hero.dungeon.place(hero.backpack.take_one(self), end)
        if foe is not None:
            hero.note_blow(foe)
            if strike(hero, foe, 1, 3 + hero.experience_rank):
                hero.achieve(achievements.LAND_SHURIKEN)
