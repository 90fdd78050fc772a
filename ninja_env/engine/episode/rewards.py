"""Named reward terms, and the events that pay the common ones."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from ninja_env.engine.elements.dungeon import Dungeon
from ninja_env.engine.elements.events import Died, Escaped, Injured, Lost, PickedUp
from ninja_env.engine.runtime.copying import Constant, Copyable
from ninja_env.engine.runtime.validation import SettingError, brief, known_names, real_number

_MAX_WEIGHT: Final = 1e9

COMMON_REWARDS: Final = {
    "win": 1.0,
    "death": -0.2,
    "damage": -0.02,
    "step": -0.001,
    "kill": 0.0,
    "pickup": 0.0,
    "timeout": 0.0,
}
"""The terms that come first in every game, so that the engine can find them by number."""
WIN: Final[i64] = list(COMMON_REWARDS).index("win")
DEATH: Final[i64] = list(COMMON_REWARDS).index("death")
DAMAGE: Final[i64] = list(COMMON_REWARDS).index("damage")
STEP: Final[i64] = list(COMMON_REWARDS).index("step")
KILL: Final[i64] = list(COMMON_REWARDS).index("kill")
PICKUP: Final[i64] = list(COMMON_REWARDS).index("pickup")
TIMEOUT: Final[i64] = list(COMMON_REWARDS).index("timeout")


@final
class RewardTable(Constant):
    """A game's terms and their weights, after a user's ``rewards`` keyword. It never changes.

    Attributes:
        explore: The number of the term ``explore``, or -1 if the game has none.
    """

    def __init__(self, defaults: Mapping[str, Any], overrides: Any = None) -> None:
        if overrides is not None and not isinstance(overrides, Mapping):
            raise SettingError(
                f"rewards={brief(overrides)}: use a mapping with any of {', '.join(defaults)}."
            )
        known_names("reward term", overrides or (), defaults)
        given = {**defaults, **(overrides or {})}
        self.names = tuple(given)
        self.weights = vec[float](
            [
                real_number(f"rewards[{name!r}]", weight, -_MAX_WEIGHT, _MAX_WEIGHT)
                for name, weight in given.items()
            ]
        )
        self._numbers = {name: number for number, name in enumerate(self.names)}
        self.explore: i64 = self._numbers.get("explore", -1)

    def number(self, name: str) -> i64:
        """A term's place in the table."""
        number = self._numbers.get(name)
        if number is None:
            raise SettingError(
                f"{name!r} is not a reward term of this game: add it to `rewards`, or use one of "
                f"{', '.join(self.names)}."
            )
        return number

    def named_weights(self) -> dict[str, float]:
        """Each term's weight, by name."""
        return dict(zip(self.names, self.weights, strict=True))


@final
class Ledger(Copyable):
    """The reward of the current step, and each term's total over the episode.

    Attributes:
        table: The weights of this episode.
        next_table: Those of the next one. It has the same terms.
        added_terms: Those that came after the game's release. They are listed only once they have
            paid, so that they leave a released ``info`` as it is.
    """

    def __init__(self, table: RewardTable, added_terms: tuple[str, ...]) -> None:
        self.table = self.next_table = table
        self.added_terms = added_terms
        self._totals = vec[float]([0.0] * len(table.names))
        self._unpaid = 0.0

    def earn(self, term: i64, count: float) -> None:
        """Credit ``count`` times the weight of the term with this number."""
        reward = self.table.weights[term] * count
        self._totals[term] = self._totals[term] + reward
        self._unpaid += reward

    def earn_for_cells(self, count: i64) -> None:
        """Credit cells that are new to the player, if the game has the term ``explore``."""
        if count and self.table.explore >= 0:
            self.earn(self.table.explore, float(count))

    def earn_for_events(self, dungeon: Dungeon) -> None:
        """Credit the common terms for those of the step's events that have not been paid yet."""
        events, player = dungeon.events, dungeon.player
        while dungeon.paid_events < len(events):
            event = events[dungeon.paid_events]
            dungeon.paid_events += 1
            if isinstance(event, Injured):
                if event.target is player:
                    self.earn(DAMAGE, float(event.damage))
            elif isinstance(event, Died):
                if event.creature is player:
                    self._earn_for_loss(dungeon)
                elif event.killer is player:
                    self.earn(KILL, 1.0)
            elif isinstance(event, PickedUp):
                self.earn(PICKUP, 1.0)
            elif isinstance(event, Escaped):
                self.earn(WIN, 1.0)
            elif isinstance(event, Lost):
                self._earn_for_loss(dungeon)

    def _earn_for_loss(self, dungeon: Dungeon) -> None:
        """A step has one ending: a loss is paid once, and takes back a win that came before it."""
        for event in dungeon.events[: dungeon.paid_events - 1]:
            if isinstance(event, Escaped):
                dungeon.events.remove(event)
                dungeon.paid_events -= 1
                self.earn(WIN, -1.0)
            elif isinstance(event, Lost):
                return
        self.earn(DEATH, 1.0)

    def pay(self) -> float:
        """Hand over what has been earned since the last call."""
        reward = self._unpaid
        self._unpaid = 0.0
        return reward

    def clear(self) -> None:
        """Start a new episode."""
        for term in range(len(self._totals)):
            self._totals[term] = 0.0
        self._unpaid = 0.0

    def total(self, term: i64) -> float:
        """What the term with this number has paid in this episode."""
        return self._totals[term]

    def totals(self) -> dict[str, float]:
        """What each term has paid in this episode, by name."""
        totals = {name: self._totals[term] for term, name in enumerate(self.table.names)}
        for name in self.added_terms:
            if totals.get(name) == 0:
                del totals[name]
        return totals
