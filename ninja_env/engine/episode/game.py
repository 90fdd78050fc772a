"""The base of every game: episodes of actions, rewards and stats over a dungeon."""

from __future__ import annotations

from typing import Any, ClassVar, Final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from ninja_env.engine.elements.dungeon import Dungeon
from ninja_env.engine.elements.element import DungeonElement
from ninja_env.engine.elements.generator import LevelGenerator
from ninja_env.engine.episode.observation import StatSheet
from ninja_env.engine.episode.rewards import Ledger, RewardTable
from ninja_env.engine.episode.rules import Rules
from ninja_env.engine.episode.status import Status
from ninja_env.engine.runtime.copying import Copyable
from ninja_env.engine.runtime.seeding import LevelPool, later_seed

ACHIEVEMENT_PREFIX: Final = "achievement_"
"""A score whose name starts with this is 1 once a deed is done, and else 0."""


@mypyc_attr(allow_interpreted_subclasses=True)
class Game(Copyable):
    """One environment's whole state. It trusts its caller: `envs` checks what users pass.

    A game names its `rules_class` and `reward_table`, and overrides `make_generator`, `begin`,
    `play`, `report` and `action_names`.

    Attributes:
        rules: The rules of the next episode.
        generator: What builds the next episode's level.
        pool: The levels that it draws from.
        ledger: The episode's rewards.
        started: Whether it has been reset. `dungeon` and `seed` exist from then on.
        dungeon: The level in play.
        seed: The episode's seed.
        steps: How many actions the episode has taken.
        score_names: What the game counts besides wins, for ``info`` and for evaluations.
        scores: The episode's count of each so far.
    """

    title: ClassVar[str] = ""
    aim: ClassVar[str] = ""
    score_names: ClassVar[tuple[str, ...]] = ()
    rules_class: ClassVar[type[Rules]]
    reward_table: ClassVar[RewardTable]

    rules: Rules
    generator: LevelGenerator
    dungeon: Dungeon

    def __init__(self, rules: Rules, pool: LevelPool, rewards: Any = None) -> None:
        self.pool = pool
        self.ledger = Ledger(self.reward_table.weights(rewards))
        self.scores = vec[i64]([0] * len(self.score_names))
        self.started = False
        self.seed: i64 = 0
        self.steps: i64 = 0
        self._first_seed = 0
        self._episodes = 0
        self.configure(rules)

    def configure(self, rules: Rules) -> None:
        """Use other rules from the next reset on."""
        self.rules = rules
        self.generator = self.make_generator()

    def reset(self, seed: int | None) -> None:
        """Start the episode with this seed, or else the next one after the last seed given."""
        first_seed = self._first_seed if seed is None else seed
        episodes = self._episodes + 1 if seed is None else 0
        episode_seed = later_seed(first_seed, episodes) if seed is None else seed
        for index in range(len(self.scores)):
            self.scores[index] = 0
        self.begin(episode_seed)
        self.seed = episode_seed
        self._first_seed = first_seed
        self._episodes = episodes
        self.steps = 0
        self.started = True
        self.ledger.clear()

    def step(self, action: i64) -> float:
        """Take one action, and return its reward."""
        self.play(action)
        self.steps += 1
        return self.ledger.pay()

    @property
    def over(self) -> bool:
        """Whether the episode has been won or lost."""
        return self.dungeon.scheduler.stopped

    @property
    def won(self) -> bool:
        return self.dungeon.won

    @property
    def tick_ms(self) -> int | None:
        """The game time of one step if a real clock should drive it; ``None`` if turn-based."""
        return None

    def info(self) -> dict[str, Any]:
        """The ``info`` of a step or a reset."""
        info: dict[str, Any] = {"seed": self.seed, "is_success": self.won}
        if len(self.scores):
            info.update(self.named_scores())
        if self.over:
            info.update(self.ending())
        return info

    def named_scores(self) -> dict[str, int]:
        """`scores`, by name."""
        return {name: self.scores[index] for index, name in enumerate(self.score_names)}

    def ending(self) -> dict[str, Any]:
        """What ``info`` adds once the game is over."""
        return {"outcome": "won" if self.won else "died", "reward_totals": self.ledger.totals()}

    def stats(self) -> dict[str, float]:
        """The observation's stats, by name."""
        sheet = StatSheet(0)
        self.report(sheet)
        return sheet.named

    def status(self) -> Status:
        """What the window shows about the player."""
        return Status(self.dungeon.player)

    def tally(self) -> str:
        """The scores in words, for the banner at the end."""
        named = self.named_scores().items()
        return " ".join(
            [f"{name.replace('_', ' ').capitalize()}: {count}." for name, count in named]
        )

    def specimen(self, kind: type[DungeonElement]) -> DungeonElement:
        """One of a kind as it would spawn on this level, but on no map, for a legend."""
        return kind()

    def largest_map(self) -> tuple[int, int]:
        """The most columns and rows that a level of the next episode can have."""
        return self.generator.width, self.generator.height

    def action_masks(self) -> list[bool]:
        """Which actions make sense now."""
        return [True] * len(self.action_names())

    def action_names(self) -> tuple[str, ...]:
        """What each action does."""
        raise NotImplementedError

    def make_generator(self) -> LevelGenerator:
        """The generator for `rules`."""
        raise NotImplementedError

    def begin(self, seed: int) -> None:
        """Build `dungeon`, and whatever else an episode needs."""
        raise NotImplementedError

    def play(self, action: i64) -> None:
        """Carry out an action, and enter what it earned in `ledger`."""
        raise NotImplementedError

    def report(self, sheet: StatSheet) -> None:
        """Put the observation's stats on a sheet."""
        raise NotImplementedError
