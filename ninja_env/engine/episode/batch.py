"""The one loop that steps many games. Both vector envs run on it."""

from __future__ import annotations

from typing import Any, Final, final

from librt.vecs import vec
from mypy_extensions import i64, u8

from ninja_env.engine.elements.dungeon import Dungeon, abandon, dismantle
from ninja_env.engine.episode.game import Game
from ninja_env.engine.episode.observation import ObservationBuffer
from ninja_env.engine.episode.snapshot import Snapshot, check_fit
from ninja_env.engine.runtime.actor import is_ours
from ninja_env.engine.runtime.copying import COPY_POLICY, Copyable
from ninja_env.engine.runtime.kernels import note_footprint, prefetch, prefetch_square
from ninja_env.engine.runtime.validation import SettingError

NO_STEP_LIMIT: Final = 2**62

_STEPS_BETWEEN_NOTES: Final = 128  # a power of two

GAMES_IN_CACHE: Final = 128
_ARRAYS: Final = 3
_CELLS_FETCHED_WHOLE: Final = 1000
_FETCHED_RADIUS: Final = 4


@final
class Batch(Copyable):
    """Games stepped together, each with its own step limit.

    Each call overwrites the columns below, so callers copy what they hand out.

    Attributes:
        games: The list that it was given, which `restore` keeps up to date.
        buffer: What each game shows.
        step_limit: The limit of each episode that starts from now on, or ``None`` for the game's.
        rewards: The last step's rewards.
        terminated: 1 for each game that is over.
        truncated: 1 for each game that is out of steps.
        won: 1 for each game that has been won.
        seeds: Each episode's seed.
        returns: Each episode's rewards so far.
        lengths: Each episode's steps so far.
        scores: For each of `Game.scores`, a column with every episode's.
        adds_info: 1 for each game whose `Game.extend_info` has added something.
    """

    def __init__(
        self, games: list[Game], buffer: ObservationBuffer, step_limit: int | None
    ) -> None:
        count = len(games)
        self.games = games
        self._games = vec[Game](games)
        self._lent: dict[int, Snapshot] = {}
        self._action_count: i64 = len(games[0].action_names())
        self._prefetcher = Prefetcher(count)
        self.buffer = buffer
        self.step_limit = step_limit
        self._limits = vec[i64]([NO_STEP_LIMIT] * count)
        self.rewards = vec[float]([0.0] * count)
        self.terminated = vec[u8]([0] * count)
        self.truncated = vec[u8]([0] * count)
        self.won = vec[u8]([0] * count)
        self.seeds = vec[i64]([0] * count)
        self.returns = vec[float]([0.0] * count)
        self.lengths = vec[i64]([0] * count)
        self.scores = vec[i64]([0] * (count * len(games[0].scores.counts)))
        self.adds_info = vec[u8]([0] * count)
        self._added: dict[str, Any] = {}
        self._any_adds_info = False

    def step(self, wanted: Any) -> list[int] | None:
        """Step each game, but reset those that had ended, and return the slots that end now.

        ``wanted`` is a buffer of one int64 action for each game. If any is out of range, nothing
        changes and the result is ``None``.
        """
        actions = vec[i64](wanted)
        for action in actions:
            if action < 0 or action >= self._action_count:
                return None
        self.detach_snapshots()
        ended: list[int] = []
        for slot in range(len(actions)):
            self._prefetcher.fetch(slot + 1, self._games)
            self._prefetcher.fetch_objects(slot + 2)  # Processors drop some hints, so hint twice.
            game = self._games[slot]
            length = self.lengths[slot]
            if length >= self._limits[slot] or not game.started or game.over:
                self.reset(slot, None)
                continue
            level = game.dungeon
            reward = game.step(actions[slot])
            if game.dungeon is not level:
                if is_ours(type(game)):  # A user's game may still read the levels above.
                    abandon(level)
                self._prefetcher.note(slot, game)
            if length + 1 == self._limits[slot]:
                reward += game.time_out()
            self.rewards[slot] = reward
            self.returns[slot] = self.returns[slot] + reward
            self.lengths[slot] = length + 1
            if self._look(slot, game):
                ended.append(slot)
            if (length + 1) & _STEPS_BETWEEN_NOTES - 1 == 0:
                self._prefetcher.note(slot, game)
        return ended

    def ended(self) -> list[int]:
        """The slots that are waiting for a reset."""
        return [
            slot
            for slot in range(len(self._games))
            if self._games[slot].over or self.lengths[slot] >= self._limits[slot]
        ]

    def reset(self, slot: i64, seed: int | None) -> None:
        """Start a game's next episode."""
        self.detach_snapshots()
        game = self._games[slot]
        finished = game.dungeon if game.started else None
        game.reset(seed)
        if finished is not None:
            dismantle(finished)
        self._begin(slot, game, 0.0)
        self._prefetcher.note(slot, game)

    def snapshots(self, layout: Any) -> list[Snapshot]:
        """One of each game. A search mostly restores others next, so none is copied until then."""
        self.detach_snapshots()
        self._lent = {slot: Snapshot(game, layout) for slot, game in enumerate(self.games)}
        return list(self._lent.values())

    def detach_snapshots(self) -> None:
        """Call this before anything can change a game."""
        while self._lent:
            self._lent.popitem()[1].detach()

    def restore(self, snapshots: list[Any], seeds: list[int | None], layout: Any) -> None:
        """Replace each slot's game with a copy of its snapshot's, unless that is ``None``."""
        for snapshot in snapshots:
            if snapshot is not None:
                check_fit(snapshot, self._games[0], layout)
        for slot in range(len(snapshots)):
            wanted: Snapshot | None = snapshots[slot]
            if wanted is not None:
                former = self._games[slot]
                game = wanted.restored(former, seeds[slot], False)
                self.games[slot] = self._games[slot] = game
                if slot in self._lent:
                    self._lent.pop(slot).detach(False)
                elif former.started:
                    dismantle(former.dungeon)
                paid = 0.0
                for term in range(len(game.ledger.table.names)):
                    paid += game.ledger.total(term)
                self._begin(slot, game, paid)

    def _begin(self, slot: i64, game: Game, paid: float) -> None:
        self.rewards[slot] = 0.0
        self.returns[slot] = paid
        self.lengths[slot] = game.steps
        self._limits[slot] = game.max_steps() if self.step_limit is None else self.step_limit
        # A game adds the same keys at every step of an episode, so steps need not ask.
        game.extend_info(self._added)
        self.adds_info[slot] = u8(len(self._added) > 0)
        if self._added:
            self._added.clear()
            self._any_adds_info = True
        self._look(slot, game)

    def infos(self, timeout_key: str) -> list[dict[str, Any]]:
        """Each game's ``info``, with whether only the step limit ended it under ``timeout_key``."""
        infos: list[dict[str, Any]] = []
        usual: dict[str, Any] | None = None  # Running games without scores differ only in the seed.
        for slot in range(len(self._games)):
            has_ended = self.terminated[slot] or self.truncated[slot]
            is_usual = not (has_ended or self.adds_info[slot] or len(self.scores))
            if is_usual and usual is not None:
                info = usual.copy()
                info["seed"] = self.seeds[slot]
            else:
                info = self._games[slot].info()
                info[timeout_key] = self.truncated[slot] > self.terminated[slot]
                usual = info if is_usual else usual
            infos.append(info)
        return infos

    def added_infos(self) -> dict[str, list[Any]]:
        """A column for each key of `Game.extend_info`, with ``None`` for a game without it."""
        columns: dict[str, list[Any]] = {}
        added = self._added
        for slot in range(len(self._games) if self._any_adds_info else 0):
            self._games[slot].extend_info(added)
            for key, value in added.items():
                if key not in columns:
                    columns[key] = [None] * len(self._games)
                columns[key][slot] = value
            added.clear()
        return columns

    def masks(self) -> vec[u8]:
        """What `action_masks` gives for these games, but with prefetching."""
        actions = self._action_count
        masks = vec[u8]([0] * (len(self._games) * actions))
        for slot in range(len(self._games)):
            self._prefetcher.fetch_objects(slot + 1)
            _write_masks(self._games[slot], actions, masks, slot * actions)
        return masks

    def reward_totals(self, slots: list[int]) -> vec[float]:
        """For each reward term, a column with its total in these slots, and 0 in the others."""
        games = len(self._games)
        terms = len(self._games[0].ledger.table.names)
        table = vec[float]([0.0] * (terms * games))
        for slot in slots:
            ledger = self._games[slot].ledger
            for term in range(terms):
                table[term * games + slot] = ledger.total(term)
        return table

    def _look(self, slot: i64, game: Game) -> bool:
        """Bring a slot's columns up to date with its game, and say whether it has ended."""
        over = game.over
        out_of_steps = self.lengths[slot] >= self._limits[slot]
        self.terminated[slot] = u8(over)
        self.truncated[slot] = u8(out_of_steps)
        self.won[slot] = u8(over and game.won)
        self.seeds[slot] = game.seed
        scores, column, games = game.scores.counts, self.scores, len(self._games)
        for index in range(len(scores)):
            column[index * games + slot] = scores[index]
        self.buffer.record(slot, game)
        return over or out_of_steps


def step_alone(
    game: Game, action: i64, stated_limit: int | None
) -> tuple[float, bool, bool] | None:
    """A single env's reward, and whether it is terminated and truncated. ``None`` asks for a reset.

    A stated limit is paid for here, but the wrapper that holds it truncates.
    """
    if not game.started or game.over:
        return None
    reward = game.step(action)
    steps, limit = int(game.steps), stated_limit or game.max_steps()  # A limit may not fit an i64.
    if steps == limit:
        reward += game.time_out()
    return reward, game.over, stated_limit is None and steps >= limit


def action_masks(games: list[Game], actions: i64) -> vec[u8]:
    """A row of masks for each game."""
    masks = vec[u8]([0] * (len(games) * actions))
    for slot in range(i64(len(games))):
        _write_masks(games[slot], actions, masks, slot * actions)
    return masks


def _write_masks(game: Game, actions: i64, masks: vec[u8], at: i64) -> None:
    """A game that has not started allows everything."""
    given: Any = game.action_masks() if game.started else [True] * actions
    allowed: list[Any] = given if isinstance(given, list) else list(given)
    if len(allowed) != actions:
        raise SettingError(
            f"{type(game).__name__}.action_masks() gave {len(allowed)} masks: give one for "
            f"each of the {actions} actions."
        )
    for mask in allowed:
        if mask is not False and (mask is True or mask):
            masks[at] = 1
        at += 1


@final
class Prefetcher(Copyable):
    """Brings the games of a batch into the processor's cache before their turns.

    It keeps a row of notes on where each game lies: first its large arrays, then its objects.
    """

    def __init__(self, games: i64) -> None:
        self._games: i64 = games if games > GAMES_IN_CACHE else 0
        self._room: i64 = _ARRAYS
        self._notes = vec[i64]([0] * (self._games * self._room))
        self._is_large = vec[u8]([0] * self._games)

    def note(self, slot: i64, game: Game) -> None:
        """Look up where a game lies now."""
        if slot < self._games:
            room, notes, loose = self._room, self._notes, game.dungeon.loose  # Few steps read that.
            needed = note_footprint(game, loose, COPY_POLICY, notes, slot * room, room, _ARRAYS)
            self._is_large[slot] = u8(game.dungeon.grid.size > _CELLS_FETCHED_WHOLE)
            if needed > room:
                self._lengthen_rows(needed)
                self.note(slot, game)

    def fetch(self, slot: i64, games: vec[Game]) -> None:
        """Start to fetch a game. A slot beyond the last is ignored."""
        if slot < self._games:
            prefetch(self._notes, slot * self._room, self._room, _ARRAYS)
            if self._is_large[slot] and games[slot].started:
                _fetch_surroundings(games[slot].dungeon)

    def fetch_objects(self, slot: i64) -> None:
        """Start to fetch a game without its maps."""
        if slot < self._games:
            prefetch(self._notes, slot * self._room + _ARRAYS, self._room - _ARRAYS, 0)

    def _lengthen_rows(self, room: i64) -> None:
        old, old_room = self._notes, self._room
        self._room = room
        self._notes = notes = vec[i64]([0] * (self._games * room))
        for slot in range(self._games):
            for note in range(room):
                notes[slot * room + note] = old[slot * old_room + min(note, old_room - 1)]


def _fetch_surroundings(dungeon: Dungeon) -> None:
    """Of a large map, a step reads little but the cells around the player and under the enemies."""
    grid, known = dungeon.grid, dungeon.known
    prefetch_square(grid.masks, grid.stride, dungeon.player.cell, _FETCHED_RADIUS)
    if known is not grid:
        prefetch_square(known.masks, known.stride, dungeon.player.cell, _FETCHED_RADIUS)
        for enemy in dungeon.living_enemies:
            prefetch_square(known.masks, known.stride, enemy.cell, 0)
