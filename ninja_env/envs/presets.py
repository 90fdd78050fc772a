"""The table of ids."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

from gymnasium.envs.registration import parse_env_id

from ninja_env.engine import (
    NO_STEP_LIMIT,
    Game,
    SettingError,
    brief,
    is_ours,
    known_names,
    whole_number,
)
from ninja_env.envs.gym_make import NO_LIMIT, STEP_LIMIT
from ninja_env.games.arena import ArenaGame
from ninja_env.games.depths import DepthsGame
from ninja_env.games.maze import CampaignGame, FogGame, MazeGame, TabularGame, TinyGame
from ninja_env.games.skills import (
    CrossingGame,
    KeysGame,
    MemoryGame,
    MissionGame,
    RoomsGame,
    SokobanGame,
)
from ninja_env.importing import import_users_module

DEFAULT_ID = "Ninja/Maze-v0"
TINY_ID = "Ninja/Tiny-v0"
TABULAR_ID = "Ninja/Tabular-v0"

OUR_NAMESPACE = "Ninja/"
FLAT = "Flat"
"""It ends the namespace of an id's twin, for trainers that take an id alone and need one shape."""


@dataclass(frozen=True)
class Preset:
    """An id: a game, and the defaults that set it apart from that game's other ids.

    Attributes:
        max_episode_steps: The step limit, or ``None`` if `Game.max_steps` gives it.
        module: The module that registers a user's id. Empty for ours.
        controls: Keys that this id has besides the game's own.
        baselines: Agents that this id has besides the game's own.
        training: Defaults for ``ninja-env train`` that this id has besides the game's own.
        title: The name in the window, if it is not the game's own.
        grows: Whether `Game.max_steps` may raise ``max_episode_steps``, as for a large maze.
    """

    id: str
    summary: str
    game: type[Game]
    max_episode_steps: int | None
    view: int | str = 9
    rules: Mapping[str, Any] = field(default_factory=dict)
    module: str = ""
    controls: Mapping[str, Any] = field(default_factory=dict)
    baselines: Mapping[str, Any] = field(default_factory=dict)
    training: Mapping[str, Any] = field(default_factory=dict)
    title: str = ""
    grows: bool = False
    obs_mode: str = "grid"

    def __getstate__(self) -> dict[str, Any]:
        # A baseline may be a lambda, which would keep an env from being pickled.
        return {**vars(self), "baselines": {}}

    @property
    def name(self) -> str:
        """The id without its namespace and its version, such as ``Maze``."""
        return parse_env_id(self.id)[1]

    @property
    def reference(self) -> str:
        """The name by which another process can find it."""
        return self.id if self.module in ("", "__main__") else f"{self.module}:{self.id}"

    @property
    def rule_names(self) -> list[str]:
        """The keywords that set its game's rules."""
        return list(self.game.keywords)

    @property
    def fixed_limit(self) -> int | None:
        """The step limit, unless it depends on the keywords."""
        return None if self.grows else self.max_episode_steps

    @property
    def grows_with_text(self) -> bool:
        """Whether a large text level raises its limit, which was once that of a generated one."""
        return not self.max_episode_steps and _limits_owner(self.game) in (RoomsGame, CrossingGame)

    @property
    def former_defaults(self) -> dict[str, Any]:
        """The keywords whose default has changed, as stored data that omits them means them."""
        is_changed = self.game.keywords.get("winnable") is MazeGame.keywords["winnable"]
        return {"winnable": False} if is_changed and "winnable" not in self.rules else {}

    def step_limit(self, max_episode_steps: Any) -> int | None:
        """A user's limit, read as ``gym.make`` does: ``None`` is the id's own. Or `NO_LIMIT`."""
        if max_episode_steps is None:
            return self.fixed_limit
        if isinstance(max_episode_steps, Integral) and int(max_episode_steps) == NO_LIMIT:
            return NO_LIMIT
        return whole_number(STEP_LIMIT, max_episode_steps, 1, NO_STEP_LIMIT)


def limit_grows(game: type[Game]) -> bool:
    """Whether a game keeps our maze's `Game.max_steps`, which only raises an id's limit."""
    return issubclass(owner := _limits_owner(game), MazeGame) and is_ours(owner)


def _limits_owner(game: type[Game]) -> type[Game]:
    return next(base for base in game.__mro__ if "max_steps" in vars(base))


# This belongs to the ids, since a subclass's rules may not be the same in every direction.
_BY_ROUTES = {"network": "routes", "vf_coef": 4}
PRESETS = {
    preset.id: replace(preset, grows=limit_grows(preset.game))
    for preset in (
        Preset(DEFAULT_ID, "Cross one 15x15 maze", MazeGame, 200, training=_BY_ROUTES),
        Preset("Ninja/Campaign-v0", "Five mazes, each larger and harder", CampaignGame, 1000),
        Preset("Ninja/Fog-v0", "Search a 31x31 maze by sight alone", FogGame, 1000),
        Preset(
            "Ninja/Timed-v0",
            "The maze with enemies on a timer",
            MazeGame,
            300,
            rules={"enemy_timer_ms": 300},
            training=_BY_ROUTES,
            title="Ninja Timed",
        ),
        Preset(TINY_ID, "A 7x7 maze, small enough to solve exactly", TinyGame, 100),
        Preset("Ninja/Arena-v0", "Dodge and shoot until the timer runs out", ArenaGame, 1000),
        Preset("Ninja/Depths-v0", "Ten floors of loot, shops and bosses", DepthsGame, 6000),
        Preset("Ninja/Keys-v0", "Open locked vaults in the right order", KeysGame, None),
        Preset("Ninja/Rooms-v0", "Explore a chain of rooms, with no hint", RoomsGame, None),
        Preset("Ninja/Memory-v0", "Remember which of two gates wins", MemoryGame, None),
        Preset("Ninja/Mission-v0", "Do what a sentence says", MissionGame, None),
        Preset("Ninja/Crossing-v0", "Take the safe way, not the short one", CrossingGame, None),
        Preset(
            "Ninja/TimedHard-v0",
            "A crowded maze, with enemies as quick as a program",
            MazeGame,
            300,
            rules={"size": 21, "enemies": 30, "traps": 34, "items": 26, "enemy_timer_ms": 100},
            # At the maze's weights, hiding pays better than the first attempts to cross.
            training={**_BY_ROUTES, "steps": 12_000_000, "gamma": 0.99}
            | {"ent_coef": 0.006, "vf_coef": 2}
            | {"settings": {"rewards": {"death": 0, "damage": -0.005, "compass": 0.02}}},
            title="Ninja Timed Hard",
        ),
        Preset(
            "Ninja/ArenaHard-v0",
            "Six quick levels of the arena, with one life",
            ArenaGame,
            1000,
            rules={"levels": 6, "seconds": 15, "lives": 1},
            title="Wizard Arena Hard",
        ),
        Preset(TABULAR_ID, "One level with numbered states", TabularGame, 100, obs_mode="discrete"),
        Preset("Ninja/Sokoban-v0", "Push every box onto a target", SokobanGame, None, view=15),
    )
}
SKILL_IDS = [f"Ninja/{name}-v0" for name in ("Keys", "Rooms", "Memory", "Mission", "Crossing")]


def find_preset(env_id: str) -> Preset:
    """The preset of an id. For ``module:Id`` that module is imported first, if need be."""
    if hasattr(env_id, "unwrapped"):
        raise SettingError(
            "An env was given in place of an id. Give the id, such as env.spec.id, and pass any "
            "keywords beside it, as in evaluate(agent, id, settings={...})."
        )
    module, _, name = str(env_id).rpartition(":")
    if module and name not in PRESETS:
        import_users_module(str(env_id), "Environment")
    if name not in PRESETS and (plain := name.replace(f"{FLAT}/", "/")) in PRESETS:
        raise SettingError(
            f"{name} is for other trainers: use {plain} here. It has the same episodes, and with "
            "obs_mode='flat' the same observations."
        )
    try:
        known_names("environment", [name], PRESETS)
    except SettingError as error:
        if module or name.startswith(OUR_NAMESPACE) or "/" not in name:
            raise
        raise SettingError(f"{error} For a game of your own, pass --env module:Id.") from None
    return PRESETS[name]


def find_suite(ids: Any, keyword: str = "suite", words: str = "skills") -> list[Preset]:
    """The presets of a list of ids, of a text with commas between them, or of ``skills``."""
    listed = ids.split(",") if isinstance(ids, str) else ids
    fix = f"{keyword}={brief(ids)}: use {words}, or list ids, each once."
    is_list = isinstance(listed, Collection) and all(isinstance(x, str | Preset) for x in listed)
    if not (is_list and len(listed)):
        raise SettingError(fix)
    given = [x.strip() if isinstance(x, str) else x for x in listed]
    names = [name for word in given for name in (SKILL_IDS if word == "skills" else [word])]
    try:
        presets = [x if isinstance(x, Preset) else find_preset(x) for x in names]
    except SettingError as error:
        raise SettingError(f"{fix} {error}") from None
    if len({preset.id for preset in presets}) < len(presets):
        raise SettingError(fix)
    return presets


def short_names(presets: Sequence[Preset]) -> list[str]:
    """The name of each preset, or its whole id where names are alike."""
    names = [preset.name for preset in presets]
    return [x.name if names.count(x.name) == 1 else x.id for x in presets]


def overlaid(below: Any, above: Any) -> Any:
    """Merge two tables of keywords, and any tables within them. Values in ``above`` win."""
    if not (isinstance(below, Mapping) and isinstance(above, Mapping)):
        return above
    return {**below, **{name: overlaid(below.get(name), value) for name, value in above.items()}}
