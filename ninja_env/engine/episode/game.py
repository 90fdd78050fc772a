"""The base of every game: episodes of actions, rewards and stats over a dungeon."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, ClassVar, Final

from mypy_extensions import i64, mypyc_attr

from ninja_env.engine.elements.dungeon import Dungeon
from ninja_env.engine.elements.element import DungeonElement
from ninja_env.engine.elements.events import Escaped, Lost, Won
from ninja_env.engine.elements.generator import LevelGenerator
from ninja_env.engine.elements.tiles import ExitTile, StairsTile
from ninja_env.engine.episode.declarations import complete
from ninja_env.engine.episode.level import Level
from ninja_env.engine.episode.observation import StatSheet
from ninja_env.engine.episode.outcomes import DIED, WIN_RATE, WON, Scores
from ninja_env.engine.episode.rewards import COMMON_REWARDS, STEP, TIMEOUT, Ledger, RewardTable
from ninja_env.engine.episode.rules import LEVEL_KEYWORDS, Keyword, Rules
from ninja_env.engine.episode.sampling import DrawnLevels
from ninja_env.engine.episode.status import Status, TextSheet
from ninja_env.engine.episode.text_level import picked_level
from ninja_env.engine.map.geometry import DIRECTION_NAMES, STAY, Direction
from ninja_env.engine.runtime import OpenAttributes
from ninja_env.engine.runtime.actor import TURN_MS
from ninja_env.engine.runtime.copying import Copyable
from ninja_env.engine.runtime.seeding import LevelPool, episode_seed, later_seed
from ninja_env.engine.runtime.validation import SettingError

USUAL_STEP_LIMIT: Final = 200
CHOSEN_LEVEL: Final = -1
_USUAL_CONTROLS: Final = {**{name: name for name in DIRECTION_NAMES[:STAY]}, "space": "wait"}


@mypyc_attr(allow_interpreted_subclasses=True)
class Game(Copyable, OpenAttributes):
    """A task, and the whole state of one environment that plays it. See docs/tasks.md.

    A task lists its `pieces` and overrides `draw`. It may also override `begin`, `play` and
    `report`. The env checks what users pass, so a game can trust its caller.

    A class declares these. It adds to the dicts and the scores that it inherits, and replaces the
    other lists. In a dict, ``None`` removes an entry.

    Attributes:
        title: The name in the window.
        aim: The goal, in one sentence. Assign ``self.aim`` to give each episode its own.
        pieces: The classes that can be on the map. Each gets an observation plane.
        marks: The names of further planes.
        actions: The names of the actions. Up, down, left and right move the player.
        keywords: A `Keyword` for each keyword of ``gym.make``.
        rewards: The default weight of each reward term.
        score_names: What the game counts besides wins, for ``info`` and for evaluations.
        measure: What agents are ranked by: ``"win_rate"``, or one of the scores.
        lower_is_better: Whether that score is a cost. A lost episode then costs its step limit too.
        controls: The action of each key, for play by hand.
        baselines: Scripted agents, by name.
        text_signs: More signs of a text map, each for the classes on one cell, from the ground up.
        level_format: ``"xsb"`` if its text levels come as Sokoban's do, with many in a file.
        level_replaces: The keywords that have no effect on a text level.
        scatter_uses: Those of them that have an effect after all with ``scatter=True``.
        single_exit: Whether a text level with a second exit is refused.
        checks_split: Whether `draw` keeps to its split by itself, with `Level.in_split`.
        solvable: Whether an episode is one level that the solver may try to solve exactly.
        measures_regret: Whether every level is small enough for an evaluation to solve.
        long_game: Whether play by hand is saved on leaving, and hard to abandon by mistake.
        action_parts: For each action that does two things at once, the part of each hand.
        key_scheme: The ``module:Class`` that turns keys into actions, if no usual one suits.
        scheme_targets: What that scheme does for a key of the `controls`, besides actions.
        training: Defaults for the options of ``ninja-env train``.
        symmetries: The ``goal`` or the ``heading`` by which a network turns its view, and how the
            game's own ``actions`` turn with it. See docs/extending.md.
        item_slots: The stats that show items, and the actions on each. See there too.
        shared_names: Another name under ``spaces_of`` for each stat that other games have too, but
            on another scale.
        harmless_to_hide: The stats that no event or mask gives away. Only our games inherit it.

    Each game has these:

    Attributes:
        rules: The keywords' values in this episode, such as ``rules["size"]``.
        dungeon: The level in play. It exists once the game has `started`.
        scores: The episode's counts, by name.
        seed: The episode's seed.
        steps: How many steps the episode has finished.
        usual_step_limit: The id's step limit, which `max_steps` may raise.
        text_level_index: Which level of the keyword ``level_set`` it is on, or else 0. It is -1
            on a level that was chosen for this episode alone.
        next_level_keywords: Those that give the next episode alone a chosen level, if any.
        is_seeds_level: Whether `seed` still draws the episode's level.
    """

    title: ClassVar[str] = ""
    aim: ClassVar[str] = ""
    pieces: ClassVar[Sequence[type[DungeonElement]]] = ()
    marks: ClassVar[Sequence[str]] = ()
    actions: ClassVar[Sequence[str]] = DIRECTION_NAMES[:STAY]
    keywords: ClassVar[Mapping[str, Keyword | None]] = MappingProxyType(dict(LEVEL_KEYWORDS))
    rewards: ClassVar[Mapping[str, float]] = MappingProxyType(dict(COMMON_REWARDS))
    _added_terms: ClassVar[tuple[str, ...]] = ("timeout",)
    score_names: ClassVar[tuple[str, ...]] = ()
    measure: ClassVar[str] = WIN_RATE
    lower_is_better: ClassVar[bool] = False
    controls: ClassVar[Mapping[str, Any]] = MappingProxyType(_USUAL_CONTROLS)
    baselines: ClassVar[Mapping[str, Any]] = MappingProxyType(
        {"random": "ninja_agents.baselines:RandomAgent"}
    )
    text_signs: ClassVar[Mapping[str, Sequence[Any]]] = MappingProxyType({})
    level_format: ClassVar[str] = ""
    level_replaces: ClassVar[Sequence[str]] = ("size",)
    scatter_uses: ClassVar[Sequence[str]] = ()
    single_exit: ClassVar[bool] = False
    checks_split: ClassVar[bool] = False
    solvable: ClassVar[bool] = True
    measures_regret: ClassVar[bool] = False
    long_game: ClassVar[bool] = False
    action_parts: ClassVar[Mapping[str, Sequence[str]]] = MappingProxyType({})
    key_scheme: ClassVar[str] = ""
    scheme_targets: ClassVar[Sequence[str]] = ()
    training: ClassVar[Mapping[str, Any]] = MappingProxyType({})
    symmetries: ClassVar[Mapping[str, Any]] = MappingProxyType({})
    item_slots: ClassVar[Sequence[Mapping[str, Any]]] = ()
    shared_names: ClassVar[Mapping[str, str]] = MappingProxyType({})
    harmless_to_hide: ClassVar[Sequence[str]] = ()

    dungeon: Dungeon

    def __init__(self, rules: Rules, pool: LevelPool, rewards: Any = None) -> None:
        self.rules = rules
        self.next_rules: Rules = rules
        self.pool = pool
        self.ledger = Ledger(RewardTable(type(self).rewards, rewards), self._added_terms)
        self.scores = Scores(self.score_names)
        self.started: bool = False
        self.seed: i64 = 0
        self.steps: i64 = 0
        self.text_level_index: i64 = 0
        self.next_level_keywords: dict[str, Any] | None = None
        self.is_seeds_level: bool = False
        self.usual_step_limit: int = USUAL_STEP_LIMIT
        self._first_seed: int = 0
        self._episodes: int = 0
        self._moves: bytes = b""  # each action's direction

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        complete(cls)

    # What a task overrides

    def draw(self, level: Level) -> None:
        """Draw a level, and put the player in it. This may run several times for one level."""
        raise SettingError(f"{type(self).__name__} has no levels: give it a method draw(level).")

    def scatter(self, level: Level) -> None:
        """Add pieces to a text level, for ``scatter=True``. It has its player and exit already."""

    @staticmethod
    def check_text_level(text: str) -> None:
        """Raise `SettingError` if a text level is unfit to play, though all its signs are known."""

    def map_size(self, depth: int) -> tuple[int, int]:
        """The columns and rows of a level. By default both are the keyword ``size``."""
        size = self.rules.values.get("size")
        if size is None:
            raise SettingError(
                f"{type(self).__name__} has no size: declare the keyword size, or override "
                "map_size(depth)."
            )
        return size, size

    def begin(self, seed: int) -> None:
        """Start an episode by building its first level. Set up an episode's own state here."""
        self._build_level(None)

    def play(self, action: i64) -> None:
        """Take one action. By default it plays a turn, in the action's direction if it has one."""
        self.play_turn(i64(self._moves[action]) if action < len(self._moves) else i64(STAY))

    def report(self, sheet: StatSheet) -> None:
        """Put the observation's stats on a sheet. By default there is one, ``health``."""
        player = self.dungeon.player
        health, most = i64(player.stored_health), i64(player.max_health)
        if health > most or most <= 0:
            raise SettingError(
                f"{player!r} has {health} health, and its max_health is {most}: raise that too, "
                "or use heal(), which stops there."
            )
        sheet.put("health", float(health) / float(most))

    def on_stairs(self) -> None:
        """React to a step that has left the player on stairs, as by calling `next_level`."""

    def report_text(self, sheet: TextSheet) -> None:
        """Put the stats into words. By default, a gauge or a figure stands for that of its name."""
        status = self.status()
        amounts = {gauge.label: f"{gauge.value}/{gauge.most}" for gauge in status.gauges}
        amounts.update({figure.label: figure.value for figure in status.figures})
        for label, amount in amounts.items():
            sheet.put(f"{label.lower()} {amount}", label.lower().replace(" ", "_"))
        for number, slot in enumerate(status.slots):
            if slot.item is not None:
                words = [f"{number} {slot.item.label()}", slot.count, "worn" if slot.worn else ""]
                sheet.put(", ".join([each for each in words if each]), line="Bag")

    def explain_actions(self) -> str:
        """What a language model's instructions say after they list the actions."""
        return ""

    def add_info(self, info: dict[str, Any]) -> None:
        """Add keys of your own to the ``info`` of every step and reset."""

    def max_steps(self) -> int:
        """The step limit of an id that states none. It may depend on the keywords alone."""
        return self.usual_step_limit

    def action_names(self) -> tuple[str, ...]:
        """The names of the actions. Override this if they depend on the keywords."""
        return tuple(type(self).actions)

    def action_masks(self) -> Sequence[bool]:
        """Whether each action makes sense now."""
        return [True] * len(self.action_names())

    @property
    def tick_ms(self) -> int | None:
        """The game time of one step if the game runs in real time, or ``None`` if in turns."""
        return None

    @property
    def enemy_turn_ms(self) -> int:
        """How often an enemy of speed 1 acts on a new level, in milliseconds of game time."""
        return TURN_MS

    def largest_map(self) -> tuple[int, int]:
        """The most columns and rows that a level of this episode can have, for ``view="full"``."""
        return self.rules.largest_text_level() if self.rules.text_levels else self.map_size(0)

    def path_length(self) -> int | None:
        """The steps from the player to the nearest exit, or ``None`` if no way is open.

        Evaluations report it for each level. Stairs do not count, since they end no episode.
        """
        dungeon = self.dungeon
        exits = [tile for tile in dungeon.find(ExitTile) if not isinstance(tile, StairsTile)]
        walks = [int(dungeon.distances(tile.cell).steps(dungeon.player.cell)) for tile in exits]
        return min([steps for steps in walks if steps >= 0], default=None)

    def why_impossible(self, step_limit: int | None) -> str | None:
        """Why the level just drawn surely cannot be won, or ``None`` unless there is a proof.

        The engine passes no step limit, since a seed's level must not depend on that.
        """
        return None

    def can_be_won(self) -> bool:
        """Whether to keep the level just drawn, in a game whose keyword ``winnable`` is true."""
        return self.why_impossible(None) is None

    def status(self) -> Status:
        """What the window's sidebar shows."""
        status = Status(self.dungeon.player)
        if self.rules.is_level_set:
            status.add_figure("Map", self.text_level_index)
        return status

    def tally(self) -> str:
        """The scores in words, for the banner at the end."""
        named = self.named_scores().items()
        return " ".join(
            [f"{name.replace('_', ' ').capitalize()}: {count}." for name, count in named]
        )

    def specimen(self, kind: type[DungeonElement]) -> DungeonElement:
        """A piece as it would spawn on this level, for the window's legend to describe."""
        return kind()

    # What a task calls

    def play_turn(self, direction: Direction = STAY) -> None:
        """Let the player step in a direction, or wait. Then everything else takes its turn."""
        self.dungeon.player.intent = direction
        self.dungeon.play_turn()
        dungeon, ledger = self.dungeon, self.ledger
        if dungeon.events:
            ledger.earn_for_events(dungeon)
        if direction != STAY and dungeon.visit():
            ledger.earn_for_cells(1)

    def earn(self, term: str, count: float = 1.0) -> None:
        """Add ``count`` times the weight of one of `rewards` to this step's reward."""
        number = self.ledger.table.number(term)
        if not abs(count * self.ledger.table.weights[number]) < math.inf:
            raise SettingError(
                f"{type(self).__name__} earned {count} of {term!r}, and a reward must be finite: "
                "look for a division by zero or an overflow."
            )
        self.ledger.earn(number, count)

    def weight(self, term: str) -> float:
        """A reward term's weight in this env. A term that weighs 0 need not be worked out."""
        table = self.ledger.table
        return table.weights[table.number(term)]

    def earn_for_events(self) -> None:
        """Pay for the step's events now. Those that are left are paid when the step ends."""
        self.ledger.earn_for_events(self.dungeon)

    def win(self, text: str = "Victory!") -> None:
        """End the episode as won, pay the term ``win``, and log the text."""
        dungeon = self.dungeon
        if (dungeon.won or not dungeon.over) and not self._has_escaped():
            dungeon.emit(Won(dungeon.player, text))
            dungeon.finish(won=True)

    def lose(self, text: str = "Defeat.") -> None:
        """End the episode as lost, and pay the term ``death``. This undoes a win in this step."""
        dungeon = self.dungeon
        if dungeon.won or not dungeon.over:
            dungeon.emit(Lost(text))
            dungeon.finish(won=False)

    def next_level(self) -> None:
        """Draw another level, and carry on the episode there with the same player."""
        self.earn_for_events()
        self._earn_for_trail()
        self._build_level(self.dungeon)

    @property
    def over(self) -> bool:
        """Whether the episode has been won or lost."""
        return self.dungeon.scheduler.stopped

    @property
    def won(self) -> bool:
        """Whether the episode has been won."""
        return self.dungeon.won

    # What the env calls

    def configure(self, rules: Rules, rewards: RewardTable) -> None:
        """Use other rules and reward weights from the next reset on."""
        self.next_rules = rules
        self.ledger.next_table = rewards

    def reseed(self, seed: int | None) -> None:
        """Draw all further levels from this seed, or else from the next after the last given."""
        self._first_seed = self._first_seed if seed is None else episode_seed(seed)
        self._episodes = self._episodes + 1 if seed is None else 0
        self.is_seeds_level = False
        first = self._first_seed
        self.seed = later_seed(first, self._episodes) if seed is None else first

    def reset(self, seed: int | None) -> None:
        """Start the episode with this seed, or else the next one after the last seed given."""
        self.reseed(seed)
        rules = self.next_rules
        self.text_level_index = 0
        if self.next_level_keywords is not None:
            chosen, self.next_level_keywords = self.next_level_keywords, None
            rules = Rules(type(self), {**rules.values, **chosen})
            self.text_level_index = CHOSEN_LEVEL
        self.is_seeds_level = True
        if self.rules is not rules or not self._moves:
            self.rules = rules
            self._moves = _moves_of(tuple(self.action_names()))
        self.ledger.table = self.ledger.next_table
        if self.started:
            self.dungeon.retire()
        self.started = False  # If drawing fails, only another reset may follow.
        self.steps = 0
        self.scores.clear()
        self.begin(self.seed)
        if not self.started:
            raise SettingError(f"{type(self).__name__}.begin must call super().begin(seed).")
        if self.dungeon.changed:
            self.dungeon.refresh()
        self.ledger.clear()

    def step(self, action: i64) -> float:
        """Take one action, and return its reward."""
        dungeon, ledger = self.dungeon, self.ledger
        if dungeon.events:
            dungeon.events = []
        dungeon.paid_events = 0
        ledger.earn(STEP, 1.0)
        dungeon.in_step = True
        self.play(action)
        if self.dungeon.won and not self._has_escaped():
            self.on_stairs()
        dungeon = self.dungeon
        dungeon.in_step = False
        if dungeon.trail_lags or dungeon.new_cells:
            self._earn_for_trail()
        if dungeon.events:
            ledger.earn_for_events(dungeon)
        if dungeon.changed:
            dungeon.refresh()
        self.steps += 1
        return ledger.pay()

    def time_out(self) -> float:
        """Return what the step that has reached the step limit pays besides its own reward."""
        self.ledger.earn(TIMEOUT, 0.0 if self.over else 1.0)
        return self.ledger.pay()

    def info(self) -> dict[str, Any]:
        """The ``info`` of a step or a reset."""
        info: dict[str, Any] = {"seed": self.seed, "is_success": self.won}
        if len(self.scores.counts):
            info.update(self.named_scores())
        self.extend_info(info)
        if self.over:
            info.update(self.ending())
        return info

    def extend_info(self, info: dict[str, Any]) -> None:
        """Add the keys that only some episodes have, but at every step."""
        if self.rules.is_level_set:
            info["level"] = self.text_level_index
        elif self.text_level_index == CHOSEN_LEVEL:
            info["level_text"] = self.rules["level"]
        self.add_info(info)

    def named_scores(self) -> dict[str, int]:
        """`scores`, as a dict."""
        scores = self.scores
        return {name: scores.counts[place] for place, name in enumerate(scores.names)}

    def ending(self) -> dict[str, Any]:
        """What ``info`` adds once the game is over."""
        return {"outcome": WON if self.won else DIED, "reward_totals": self.ledger.totals()}

    def stats(self) -> dict[str, float]:
        """The observation's stats, by name."""
        sheet = StatSheet(0)
        self.report(sheet)
        return sheet.named

    def _has_escaped(self) -> bool:
        return any(isinstance(event, Escaped) for event in self.dungeon.events)

    def _earn_for_trail(self) -> None:
        """Pay for the cells that the player reached in other ways than by a step of its own."""
        dungeon = self.dungeon
        dungeon.catch_up_trail()
        self.ledger.earn_for_cells(dungeon.new_cells)
        dungeon.new_cells = 0

    def _build_level(self, above: Dungeon | None) -> None:
        rules, pool = self.rules, self.pool
        levels: LevelGenerator | None = None
        if above is None and rules.text_levels:
            if rules.is_level_set:
                maps = pool.maps or range(len(rules.text_levels))
                self.text_level_index = maps[picked_level(self.seed, pool.num_levels, len(maps))]
            levels = rules.text_levels[self.text_level_index]
            # A text level is in no split, so no split may change its dice.
            pool = LevelPool(num_levels=pool.num_levels)
        if levels is None or rules.scatters:
            levels = DrawnLevels(self, pool, 0 if above is None else int(above.depth) + 1, levels)
        self.dungeon = dungeon = Dungeon(
            levels,
            self.seed,
            pool,
            miss_chance=rules.miss_chance,
            turn_ms=self.tick_ms or TURN_MS,
            enemy_turn_ms=self.enemy_turn_ms,
            sight_radius=rules.sight,
            above=above,
        )
        dungeon.game = self
        self.started = True


@functools.lru_cache(maxsize=64)  # The games of a batch then read the same bytes.
def _moves_of(actions: tuple[str, ...]) -> bytes:
    return bytes(
        [DIRECTION_NAMES.index(name) if name in DIRECTION_NAMES else STAY for name in actions]
    )
