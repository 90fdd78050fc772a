"""Taking and restoring snapshots, for the single env and the vector env alike."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, final

from ninja_env.engine.elements.dungeon import dismantle
from ninja_env.engine.episode.game import Game
from ninja_env.engine.episode.shared_state import KEEP_IN_ATTRIBUTES, shared_state
from ninja_env.engine.episode.state_key import state_key
from ninja_env.engine.runtime.copying import Constant, clone, copy_into
from ninja_env.engine.runtime.dice import Dice
from ninja_env.engine.runtime.seeding import restored_seed
from ninja_env.engine.runtime.validation import SettingError, brief


@final
class Snapshot(Constant):
    """A moment of a game, for ``restore``. It is good for one version of ninja-env only."""

    def __init__(self, _game: Game, _layout: Any) -> None:
        # The game is not copied yet, so it must not change until `detach` has been called.
        self._game = _game
        self._layout = _layout
        self._is_sole_owner = False
        self._shared = shared_state(type(_game)).fingerprint()

    @property
    def key(self) -> Hashable:
        """A hashable value that is equal for equal states, whatever their dice.

        It leaves out the dice and the seed, the step count and the clock, the rewards paid so far,
        the last step's events, the cells that were visited or seen, and the env's keywords.
        """
        return state_key(self._game)

    def detach(self, copies: bool = True) -> Snapshot:
        """Part it from its env: by a copy, unless the env is giving that game up."""
        if copies:
            self._game = clone(self._game)
        self._is_sole_owner = True
        return self

    def restored(self, game: Game, seed: int | None, in_place: bool) -> Game:
        """What an env's game becomes: that same object, or a new one. A seed gives it new dice."""
        pool, usual_limit, chosen = game.pool, game.usual_step_limit, game.next_level_keywords
        seed = None if seed is None else restored_seed(seed)
        dice = None if seed is None else Dice(seed)
        if in_place:
            copy_into(self._game, game, dice)
        else:
            game = clone(self._game, dice)
        if game.pool is not pool and not pool.is_like(game.pool):
            game.is_seeds_level = False
        # These belong to the env.
        game.pool, game.usual_step_limit, game.next_level_keywords = pool, usual_limit, chosen
        if seed is not None:
            game.reseed(seed)
        return game

    def check_fit(self, game: Game, layout: Any) -> None:
        """Refuse an env with another game or layout, and a task whose shared state has changed."""
        if type(self._game) is not type(game):
            raise SettingError(
                f"This snapshot is of a {type(self._game).__name__}: restore it in an env of that "
                f"game, not of {type(game).__name__}."
            )
        if layout is not self._layout and (differences := layout.differences(self._layout)):
            raise SettingError(
                f"This snapshot has {differences}: restore it in an env with the same keywords."
            )
        if self._shared and (changed := shared_state(type(game)).changed_since(self._shared)):
            raise SettingError(
                f"This snapshot is not whole. {changed[0]} has changed, and is no part of the "
                f"game. {KEEP_IN_ATTRIBUTES}"
            )
        self._layout = layout  # It is as good as its own, and makes the next check quick.

    def __copy__(self) -> Snapshot:
        return self

    def __del__(self) -> None:
        # A search drops thousands of these, and the garbage collector is slow to free them.
        if self._is_sole_owner:
            dismantle(self._game.dungeon)


def check_fit(snapshot: Any, game: Game, layout: Any) -> None:
    """Refuse anything but a snapshot of an env with this game and this layout."""
    if not isinstance(snapshot, Snapshot):
        raise SettingError(f"snapshot={brief(snapshot)}: pass what snapshot() returned.")
    snapshot.check_fit(game, layout)
