"""The scripted agent of the depths: it fights, trades, keeps house and roams, in that order."""

from __future__ import annotations

from ninja_agents.baselines.general import ScriptedAgent
from ninja_env.engine import DIRECTION_NAMES, DIRECTIONS, STAY, TURN_MS, DistanceMap, DungeonElement
from ninja_env.games.depths import (
    ACTIONS,
    MOST_FOOD,
    READ_GUIDEBOOK,
    READ_SCROLL,
    Armor,
    Boss,
    DepthsGame,
    Guidebook,
    Haste,
    HastePotion,
    HealingPotion,
    Hero,
    Loot,
    MappingScroll,
    MeleeWeapon,
    MendingPotion,
    Mob,
    Monkey,
    Passive,
    Regeneration,
    RiceBall,
    Ring,
    ShadowPotion,
    Shopkeeper,
    Shuriken,
    Slowness,
    Stairs,
    Statue,
    TerrorScroll,
    VanishingScroll,
    VenomPotion,
    Wand,
    Ward,
    WardingScroll,
    find_buff,
    trader_beside,
)

_NEAR = 3
_RESTED = 0.85
_WORTH_BUYING = (HealingPotion, RiceBall, WardingScroll, MendingPotion, HastePotion, Wand)

# Chasing a wandering mob could go on for ever, so the ninja limits its turns on each floor.
_TURNS_FOR_MOBS = 300
_TURNS_FOR_LOOT = 450
_RANK_FOR_STATUES = 5


class DepthsPlanner(ScriptedAgent):
    """Fights the mobs that hunt it, manages its backpack, clears the floor, and goes down."""

    def choose(self, game: DepthsGame, slot: int = 0) -> int:
        for concern in (_fight, _trade, _keep_house):
            if (action := concern(game.hero)) is not None:
                return action
        return _roam(game)


def _threats(hero: Hero) -> list[Mob]:
    """Return the mobs in sight that hunt the ninja, except a monkey that has already stolen."""
    seen = [each for each in hero.dungeon.enemies if each.alert and hero.dungeon.in_sight(each)]
    return [
        mob for mob in seen if isinstance(mob, Mob) and not (isinstance(mob, Monkey) and mob.hoard)
    ]


def _fight(hero: Hero) -> int | None:
    """Return an action that deals with the mobs in sight, or ``None`` if none is needed."""
    dungeon = hero.dungeon
    mobs = [each for each in dungeon.enemies if isinstance(each, Mob) and dungeon.in_sight(each)]
    mobs.sort(key=lambda mob: (hero.gap_to(mob), mob.health))
    hunters = [mob for mob in _threats(hero) if hero.gap_to(mob) <= _NEAR]
    awake = [mob for mob in mobs if not (mob.asleep or isinstance(mob.state, Passive))]
    actions = _dodge(hero), _survive(hero, hunters), _prepare(hero, hunters), _hit(hero, awake)
    return next((action for action in actions if action is not None), None)


def _dodge(hero: Hero) -> int | None:
    dungeon = hero.dungeon
    omens = dungeon.kinds.hazardous & dungeon.kinds.loose
    if dungeon.grid.has(hero.cell, omens):
        for way in DIRECTIONS:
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
        return _action(hero, "use", _carried(hero, HealingPotion, ShadowPotion, VanishingScroll))
    ward = () if find_buff(hero, Ward) else (WardingScroll,)
    escapes = (TerrorScroll, ShadowPotion, VanishingScroll)
    return _action(hero, "use", _carried(hero, HealingPotion, *ward, *escapes))


def _prepare(hero: Hero, hunters: list[Mob]) -> int | None:
    is_boss = any(isinstance(mob, Boss) for mob in hunters)
    is_hurt = hero.health < (0.6 if is_boss else 0.35) * hero.max_health
    for wanted, buff, item in (
        (is_boss, Haste, HastePotion),
        (is_boss and is_hurt, Ward, WardingScroll),
        (hunters and is_hurt, Regeneration, MendingPotion),
    ):
        if wanted and not find_buff(hero, buff) and (carried := _carried(hero, item)):
            return _action(hero, "use", carried)
    return None


def _hit(hero: Hero, mobs: list[Mob]) -> int | None:
    for mob in mobs:
        way = hero.line_to(mob)
        if way == STAY or (hero.invisible and 2 * hero.health < hero.max_health):
            continue
        is_boss = isinstance(mob, Boss)
        venom = (VenomPotion,) if is_boss and not find_buff(mob, Slowness) else ()
        if hero.gap_to(mob) == 1:
            missile = _carried(hero, *venom, *((Wand,) if mob.evasion() > hero.accuracy() else ()))
            return way if missile is None else _action(hero, "aim", missile, way)
        if (missile := _carried(hero, *venom, Wand, Shuriken)) is not None:
            return _action(hero, "aim", missile, way)
    nearest = next((mob for mob in mobs if mob.alert), None)
    # Waiting for a mob that is two cells away lets the ninja strike first.
    return STAY if nearest is not None and hero.gap_to(nearest) == 2 and hero.moves % 4 else None


def _keep_house(hero: Hero) -> int | None:
    """Return an action that eats, equips, reads, drops or rests, unless a mob is hunting."""
    items = hero.backpack.items()
    if _threats(hero):
        return None
    chores = [
        _carried(hero, RiceBall) if hero.food + RiceBall.food <= MOST_FOOD else None,
        next((item for item in items if _is_upgrade(hero, item)), None),
        None if hero.has_done(READ_GUIDEBOOK) else _carried(hero, Guidebook),
        None if hero.has_done(READ_SCROLL) else _carried(hero, MappingScroll),
    ]
    if any(chores):
        return _action(hero, "use", next(filter(None, chores)))
    junk = [item for item in items if _is_junk(hero, item)]
    if junk and None not in hero.backpack.slots:
        return _action(hero, "drop", min(junk, key=lambda item: item.value))
    return STAY if hero.food > 0 and hero.health < _RESTED * hero.max_health else None


def _trade(hero: Hero) -> int | None:
    """Return an action that trades with the shopkeeper, if he is next to the ninja."""
    keeper = trader_beside(hero)
    return None if keeper is None else _deal_with(hero, keeper)


def _deal_with(hero: Hero, keeper: Shopkeeper) -> int | None:
    """Sell the junk, then buy the most useful ware that the ninja can afford."""
    for item in hero.backpack.items():
        if _is_junk(hero, item) and keeper.offer(item) > 0:
            return _action(hero, "sell", item)
    wishes = [
        (rank, place)
        for place, ware in enumerate(keeper.wares)
        if ware is not None and keeper.can_sell(hero, place) and (rank := _wish(hero, ware)) >= 0
    ]
    return ACTIONS[f"buy {min(wishes)[1]}"] if wishes else None


def _wish(hero: Hero, ware: Loot) -> int:
    if _is_upgrade(hero, ware):
        return 0
    return next((rank for rank, kind in enumerate(_WORTH_BUYING, 1) if isinstance(ware, kind)), -1)


def _roam(game: DepthsGame) -> int:
    """Step toward the nearest loot or mob, or else the shop, the boss or the stairs."""
    hero, dungeon = game.hero, game.dungeon
    turns = hero.time // TURN_MS
    mobs = [each for each in dungeon.enemies if isinstance(each, Mob)]
    keepers = dungeon.find(Shopkeeper)
    loot = [item for item in dungeon.loose if _is_wanted(hero, item) and turns < _TURNS_FOR_LOOT]
    prey = [mob for mob in mobs if _is_prey(hero, mob) and turns < _TURNS_FOR_MOBS]
    errands: list[list[DungeonElement]] = [
        [*_threats(hero)],
        [*loot, *prey],
        [keeper for keeper in keepers if _deal_with(hero, keeper) is not None],
        [mob for mob in mobs if isinstance(mob, Boss)],
        [*dungeon.find(Stairs)],
    ]
    for targets in errands:
        if targets and (way := _step_toward(hero, targets)) is not None:
            return way
    return STAY


def _is_wanted(hero: Hero, item: DungeonElement) -> bool:
    if not (isinstance(item, Loot) and item.fits(hero)) or item.discarded or item.cell == hero.cell:
        return False
    if isinstance(hero.dungeon.tiles.get(item.cell), Stairs):
        return False
    # Loot near the boss can wait until the boss is dead.
    bosses = [each for each in hero.dungeon.enemies if isinstance(each, Boss)]
    return all(item.gap_to(boss) > 6 for boss in bosses)


def _is_prey(hero: Hero, mob: Mob) -> bool:
    if isinstance(mob.state, Passive):
        return hero.experience_rank >= _RANK_FOR_STATUES
    return not isinstance(mob, Boss)


def _step_toward(hero: Hero, targets: list[DungeonElement]) -> int | None:
    """Return the direction to the nearest target, avoiding traps and statues if possible."""
    dungeon = hero.dungeon
    grid, kinds = dungeon.grid, dungeon.kinds
    nearness = DistanceMap(grid, kinds.solid, hero.cell)
    target = min(targets, key=lambda each: nearness.steps(each.cell))
    barred = kinds.solid | kinds.bit(Stairs) | kinds.hazardous & kinds.loose
    barred |= kinds.creatures & ~kinds.bits_of(Mob) & ~hero.bits
    for avoided in (barred | kinds.hazardous | kinds.bit(Statue), barred):
        distances = DistanceMap(grid, avoided, target.cell)
        steps = [distances.steps(grid.neighbour(hero.cell, way)) for way in DIRECTIONS]
        ways = [(count, way) for way, count in enumerate(steps) if count >= 0]
        if ways:
            return min(ways)[1]
    return None


def _carried(hero: Hero, *kinds: type[Loot]) -> Loot | None:
    """Return a usable item of one of these classes, preferring the earlier classes."""
    usable = [item for item in hero.backpack.items() if item.use_verb(hero) or item.aim_verb()]
    return next((item for kind in kinds for item in usable if isinstance(item, kind)), None)


def _action(hero: Hero, verb: str, item: Loot | None, direction: int | None = None) -> int | None:
    """Return the action that applies a verb to an item, or ``None`` if there is no item."""
    if item is None:
        return None
    way = "" if direction is None else f" {DIRECTION_NAMES[direction]}"
    return ACTIONS[f"{verb} {hero.backpack.slots.index(item)}{way}"]


def _is_upgrade(hero: Hero, item: Loot) -> bool:
    if isinstance(item, MeleeWeapon):
        return item.most > hero.attack_power
    if isinstance(item, Armor):
        worn = hero.armor
        return worn is None or (item.most, item.glows()) > (worn.most, worn.glows())
    return isinstance(item, Ring) and (hero.ring is None or item.evasion > hero.ring.evasion)


def _is_junk(hero: Hero, item: Loot) -> bool:
    """Whether an item is good only for selling."""
    if isinstance(item, MeleeWeapon | Armor | Ring):
        return not (item.is_worn(hero) or _is_upgrade(hero, item))
    return isinstance(item, Guidebook | MappingScroll)
