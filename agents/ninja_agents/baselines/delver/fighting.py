"""What the scripted ninja does about the mobs in sight."""

from __future__ import annotations

from ninja_agents.baselines.delver.pack import carried, on
from ninja_env.engine import DIRECTION_COUNT, STAY
from ninja_env.games.depths import (
    Boss,
    Haste,
    HastePotion,
    HealingPotion,
    Hero,
    MendingPotion,
    Mob,
    Monkey,
    Passive,
    Regeneration,
    ShadowPotion,
    Shuriken,
    Slowness,
    TerrorScroll,
    VanishingScroll,
    VenomPotion,
    Wand,
    Ward,
    WardingScroll,
    find_buff,
)

_NEAR = 3


def threats(hero: Hero) -> list[Mob]:
    """Return the mobs in sight that hunt the ninja, except a monkey that has already stolen."""
    seen = [each for each in hero.dungeon.enemies if each.alert and hero.dungeon.in_sight(each)]
    return [
        mob for mob in seen if isinstance(mob, Mob) and not (isinstance(mob, Monkey) and mob.hoard)
    ]


def fight(hero: Hero) -> int | None:
    """Return an action that deals with the mobs in sight, or ``None`` if none is needed."""
    dungeon = hero.dungeon
    mobs = [each for each in dungeon.enemies if isinstance(each, Mob) and dungeon.in_sight(each)]
    mobs.sort(key=lambda mob: (hero.gap_to(mob), mob.health))
    hunters = [mob for mob in threats(hero) if hero.gap_to(mob) <= _NEAR]
    awake = [mob for mob in mobs if not (mob.asleep or isinstance(mob.state, Passive))]
    for action in (
        _dodge(hero),
        _survive(hero, hunters),
        _prepare(hero, hunters),
        _hit(hero, awake),
    ):
        if action is not None:
            return action
    return None


def _dodge(hero: Hero) -> int | None:
    dungeon = hero.dungeon
    omens = dungeon.kinds.hazardous & dungeon.kinds.loose
    if dungeon.grid.has(hero.cell, omens):
        for way in range(DIRECTION_COUNT):
            cell = dungeon.grid.neighbour(hero.cell, way)
            if dungeon.is_free(cell) and not dungeon.grid.has(cell, omens):
                return way
    return None


def _survive(hero: Hero, hunters: list[Mob]) -> int | None:
    """Use a potion or a scroll if the ninja could die in the next turn or two."""
    danger = sum(mob.attack_power * max(1, mob.speed) for mob in hunters) + 2 * len(hero.buffs)
    if not hunters or hero.invisible or hero.health > min(1.2 * danger, 0.5 * hero.max_health):
        return None
    if any(isinstance(mob, Boss) for mob in hunters):
        return on(hero, "use", carried(hero, HealingPotion, ShadowPotion, VanishingScroll))
    ward = () if find_buff(hero, Ward) else (WardingScroll,)
    escapes = (TerrorScroll, ShadowPotion, VanishingScroll)
    return on(hero, "use", carried(hero, HealingPotion, *ward, *escapes))


def _prepare(hero: Hero, hunters: list[Mob]) -> int | None:
    is_boss = any(isinstance(mob, Boss) for mob in hunters)
    is_hurt = hero.health < (0.6 if is_boss else 0.35) * hero.max_health
    for wanted, buff, item in (
        (is_boss, Haste, HastePotion),
        (is_boss and is_hurt, Ward, WardingScroll),
        (hunters and is_hurt, Regeneration, MendingPotion),
    ):
        if wanted and not find_buff(hero, buff) and carried(hero, item):
            return on(hero, "use", carried(hero, item))
    return None


def _hit(hero: Hero, mobs: list[Mob]) -> int | None:
    for mob in mobs:
        way = hero.line_to(mob)
        if way == STAY or (hero.invisible and 2 * hero.health < hero.max_health):
            continue
        is_boss = isinstance(mob, Boss)
        venom = (VenomPotion,) if is_boss and not find_buff(mob, Slowness) else ()
        if hero.gap_to(mob) == 1:
            missile = carried(hero, *venom, *((Wand,) if mob.evasion() > hero.accuracy() else ()))
            return way if missile is None else on(hero, "aim", missile, way)
        if (action := on(hero, "aim", carried(hero, *venom, Wand, Shuriken), way)) is not None:
            return action
    nearest = next((mob for mob in mobs if mob.alert), None)
    # Waiting for a mob that is two cells away lets the ninja strike first.
    return STAY if nearest is not None and hero.gap_to(nearest) == 2 and hero.moves % 4 else None
