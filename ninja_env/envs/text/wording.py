"""Putting things into words: lists, bearings, and stats such as ``health 14/18`` for 0.78."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from ninja_env.engine import DungeonElement, Game
from ninja_env.games.arena import ArenaGame
from ninja_env.games.depths import MOST_FOOD, DepthsGame, Loot, Shopkeeper, Wand, Ward
from ninja_env.games.maze import MazeGame
from ninja_env.games.skills import KeysGame, MissionGame

STATS, BAG, WARES, MISSION = _HEADINGS = ("Stats", "Bag", "For sale", "Mission")

SEPARATOR = "; "
"""Between the entries of a list. A comma would not do, since names of actions have commas."""

_UNCOUNTED = ("s", "armor", "armour", "bamboo", "gold", "water")


class Fact(NamedTuple):
    """Some words that stand for some stats, and so are left out if any of those is hidden.

    Attributes:
        text: It may be empty, as for an empty slot.
        stats: If there are none, the words might stand for any stat that no other fact does.
        implied: Further stats that follow from the words, and need not be listed.
    """

    text: str
    stats: tuple[str, ...] = ()
    heading: str = STATS
    implied: tuple[str, ...] = ()


class Wording:
    """Puts any game's stats into words, from what its `Game.status` shows to a person."""

    lists_zeros = True

    def lines(self, game: Game, stats: Mapping[str, float], hide: tuple[str, ...]) -> Iterator[str]:
        """A line for each heading. ``stats`` has those that are not hidden."""
        facts = list(self.facts(game, stats))
        placed = {name for fact in facts for name in (*fact.stats, *fact.implied)}
        if not placed.issuperset(hide):
            facts = [fact for fact in facts if fact.stats]
        facts = [fact for fact in facts if all(name in stats for name in fact.stats)]
        said = {name for fact in facts for name in (*fact.stats, *fact.implied)}
        facts += [
            Fact(f"{name} {value + 0.0:.3g}")
            for name, value in stats.items()
            if name not in said and (value or self.lists_zeros)
        ]
        for heading in _HEADINGS:
            texts = (" ".join(fact.text.split()) for fact in facts if fact.heading == heading)
            yield listed(heading, texts)

    def facts(self, game: Any, stats: Mapping[str, float]) -> Iterator[Fact]:
        """A gauge or a figure stands for the stat of its name. Others are a person's alone."""
        status = game.status()
        amounts = {gauge.label: f"{gauge.value}/{gauge.most}" for gauge in status.gauges}
        amounts |= {figure.label: figure.value for figure in status.figures}
        for label, amount in amounts.items():
            name = label.lower().replace(" ", "_")
            yield Fact(f"{label.lower()} {amount}", (name,))
        for number, slot in enumerate(status.slots):
            if slot.item is not None:
                yield Fact(_in_slot(number, slot.item, slot.count, slot.worn), (), BAG)
        yield from self.mission(game, status.caption)

    def mission(self, game: Any, caption: str) -> Iterator[Fact]:
        """What this episode asks for, besides what every episode does."""
        if game.aim != type(game).aim:
            yield Fact(game.aim, (), MISSION)
        yield Fact(caption, (), MISSION)

    def rules(self, game: Any) -> Iterator[str]:
        """What the instructions must say that the game's figures and docstrings do not."""
        return iter(())


class _Maze(Wording):
    def facts(self, game: MazeGame, stats: Mapping[str, float]) -> Iterator[Fact]:
        yield from super().facts(game, stats)
        yield Fact(f"level {game.status().level}", ("level",))
        # From the stats, so that a subclass with a less exact compass gives no more away here.
        east = round(stats.get("exit_east", 0.0) * game.dungeon.width)
        south = round(stats.get("exit_south", 0.0) * game.dungeon.height)
        yield Fact(
            f"exit {bearing(east, south)}",
            ("exit_east", "exit_south"),
            implied=("compass_east", "compass_south"),
        )


class _Arena(Wording):
    def facts(self, game: ArenaGame, stats: Mapping[str, float]) -> Iterator[Fact]:
        yield from super().facts(game, stats)
        yield Fact(f"time left {max(0, game.time_left_ms) / 1000:g} s", ("time_left",))
        yield Fact(f"level {game.status().level}", ("level",))
        nearest = game.dungeon.nearest_enemy(game.wizard)
        text = f"nearest enemy {_bearing_of(nearest, game)}" if nearest else "no enemy"
        yield Fact(text, ("enemy_east", "enemy_south"))

    def rules(self, game: ArenaGame) -> Iterator[str]:
        yield "You can walk only while step_wait is 0, and fire only while fire_wait is 0."


class _Keys(Wording):
    def facts(self, game: KeysGame, stats: Mapping[str, float]) -> Iterator[Fact]:
        yield from super().facts(game, stats)
        held = f"the {game.held} key" if game.held else "no key"
        yield Fact(held, tuple(f"holds_{colour}" for colour in KeysGame.marks), BAG)


class _Mission(Wording):
    def mission(self, game: MissionGame, caption: str) -> Iterator[Fact]:
        names = tuple(name for name in game.stats() if name.startswith("mission_"))
        coming = f" Next: {game.targets[0].clause()}." if game.targets else ""
        yield Fact(f"{game.mission}.{coming}", names, MISSION)


class _Depths(Wording):
    lists_zeros = False

    def facts(self, game: DepthsGame, stats: Mapping[str, float]) -> Iterator[Fact]:
        hero, status = game.hero, game.status()
        yield Fact(f"health {hero.health}/{hero.max_health}", ("health", "max_health"))
        yield Fact(f"food {hero.food}/{MOST_FOOD}", ("food",))
        progress = f"{hero.experience}/{hero.experience_needed}"
        yield Fact(f"rank {hero.experience_rank}, experience {progress}", ("rank", "experience"))
        figures = {"gold": hero.gold, "attack": hero.attack_power, "defence": hero.defence}
        for name, figure in {**figures, "floor": status.level}.items():
            yield Fact(f"{name} {figure}", (name,))
        for buff in hero.buffs:
            yield Fact(f"{buff.name} for {buff.turns_left} turns", (buff.name,))
            if isinstance(buff, Ward):
                yield Fact(f"shield {buff.points}", ("shield",))
        if stairs := game.known_stairs():
            yield Fact(f"stairs {_bearing_of(stairs, game)}", ("stairs_east", "stairs_south"))
        if boss := game.boss_in_sight():
            yield Fact(f"boss health {boss.health}/{boss.max_health}", ("boss_health",))
        yield from self._goods(game)
        yield from self.mission(game, status.caption)

    def rules(self, game: DepthsGame) -> Iterator[str]:
        yield (
            "N is the number of a slot of your bag or, for buy, of a ware. To use a thing is to "
            "eat, drink, read, equip or unequip it, and to aim it is to throw or zap it. To buy "
            "or sell, stand next to the shopkeeper. An action that makes no sense does nothing."
        )
        loot = dict.fromkeys(game.roster.loot)
        yield "Enemies are tougher on each deeper floor. These things can be in your bag:"
        yield from (f"{kind.name}: {kind().description()}" for kind in loot)

    def _goods(self, game: DepthsGame) -> Iterator[Fact]:
        hero, dungeon = game.hero, game.dungeon
        pile = dungeon.loose_at(hero.cell)
        if loot := [each for each in pile if isinstance(each, Loot) and each.fits(hero)]:
            yield Fact(f"to pick up: {loot[-1].name}", ("underfoot_kind",))
        for slot, item in enumerate(hero.backpack.slots):
            if item is not None:
                charges = f"{item.amount()} charges" if isinstance(item, Wand) else ""
                names = tuple(f"slot_{slot}_{part}" for part in ("kind", "amount", "worn"))
                yield Fact(_in_slot(slot, item, charges, item.is_worn(hero)), names, BAG)
        for keeper in filter(dungeon.in_sight, dungeon.find(Shopkeeper)):
            for place, ware in enumerate(keeper.wares):
                if ware is not None:
                    names = tuple(f"ware_{place}_{part}" for part in ("kind", "amount", "price"))
                    yield Fact(f"{place} {ware.label()}, {keeper.price(ware)} gold", names, WARES)


_WORDINGS: dict[type[Game], Wording] = {
    MazeGame: _Maze(),
    ArenaGame: _Arena(),
    KeysGame: _Keys(),
    MissionGame: _Mission(),
    DepthsGame: _Depths(),
    Game: Wording(),
}


def wording_for(game: Game) -> Wording:
    """The wording of the nearest built-in game that a game derives from."""
    return next(_WORDINGS[base] for base in type(game).__mro__ if base in _WORDINGS)


def _bearing_of(piece: DungeonElement, game: Game) -> str:
    player = game.dungeon.player
    return bearing(piece.x - player.x, piece.y - player.y)


def _in_slot(number: int, item: DungeonElement, count: str, is_worn: bool) -> str:
    return ", ".join(filter(None, [f"{number} {item.label()}", count, "worn" * is_worn]))


def listed(heading: str, entries: Iterable[str]) -> str:
    """One line with a heading, or nothing if there are no entries."""
    joined = SEPARATOR.join(filter(None, entries))
    return f"{heading}: {joined}" if joined else ""


def with_article(name: str) -> str:
    """``a hound``, ``an exit`` or ``embers``."""
    if name.endswith(_UNCOUNTED):
        return name
    return f"{'an' if name[0].lower() in 'aeiou' else 'a'} {name}"


def bearing(east: int, south: int) -> str:
    """``2 east and 1 north``, or ``here``."""
    parts = [(east, "east" if east > 0 else "west"), (south, "south" if south > 0 else "north")]
    return " and ".join(f"{abs(cells)} {way}" for cells, way in parts if cells) or "here"
