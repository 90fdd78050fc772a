"""A recorded episode that anyone can play again and check, and the JSON of its file."""

from __future__ import annotations

import json
import os
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ninja_env.engine import MAX_SEED, Game, SettingError, brief, known_names, one_of, whole_number
from ninja_env.envs import SPACES_OF, NinjaEnv, ninja_env_of
from ninja_env.files import decode_text, read_limited, require_version, write_text
from ninja_env.replays.setups import PRESENTATION_KEYWORDS, Setup, make_env
from ninja_env.replays.trajectory import OUTCOMES, Result, Transition, trace, transitions_of

MAX_FILE_BYTES = 4_000_000
MAX_WORK = 100_000_000
"""The most work that `Replay.load` accepts, so that a file cannot take too long to play.

Each action costs 1 for each cell, plus `_TURN_WORK` for each turn of a creature.
"""

_TURN_WORK = 100

FORMAT = "ninja-env replay"
VERSION = 1

_FIELDS: dict[str, Any] = {
    "format": str,
    "version": int,
    "id": str,
    "settings": dict,
    "split": str,
    "seed": int,
    "actions": list,
    "result": dict,
    "hash": str,
}
_RESULT_FIELDS: dict[str, Any] = {"outcome": str, "steps": int, "return": int | float}
_TYPE_NAMES = {
    str: "text",
    int: "a whole number",
    int | float: "a number",
    dict: "an object",
    list: "a list",
}
_LINE_WIDTH = 100

_Record = TypeVar("_Record")


class ReplayMismatchError(Exception):
    """A replay does not give the result that it claims. The message says what differs."""


@dataclass(frozen=True)
class Replay:
    """An episode's setup, seed and actions, and what they are claimed to lead to.

    Attributes:
        result: The claimed outcome, steps and return.
        hash: The claimed hash of the setup, the seed, the actions and every step.
    """

    setup: Setup
    seed: int
    actions: tuple[int, ...]
    result: Result
    hash: str

    @classmethod
    def record(
        cls, env_id: str, settings: Mapping[str, Any], seed: int, actions: Iterable[Any]
    ) -> Replay:
        """Play the actions to find their result. ``settings`` are keywords of ``gym.make``."""
        seed = whole_number("seed", seed, 0, MAX_SEED)
        setup = Setup.complete(env_id, settings).of_episode(seed)
        shared = {**setup.keywords, SPACES_OF: settings.get(SPACES_OF)}
        played = _checked_actions(actions, ninja_env_of(make_env(setup.env_id, shared)))
        result, digest = trace(setup, seed, played)
        if result.steps < len(played):
            raise SettingError(f"{_surplus(result, played)}: pass one episode's actions.")
        return cls(setup, seed, played, result, digest)

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, allow_long: bool = False) -> Replay:
        """Read a file without playing it. One over `MAX_WORK` needs ``allow_long``."""
        text = decode_text(read_limited(path, MAX_FILE_BYTES, "a replay"), path)
        try:
            return cls._from_fields(_parse(text), allow_long)
        except SettingError as error:
            raise SettingError(f"{os.fspath(path)}: {error}") from None
        except RecursionError:
            raise SettingError(f"{os.fspath(path)}: This nests too deeply for a replay.") from None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file atomically."""
        write_text(path, self.to_json())

    def to_json(self) -> str:
        """The text of the file. Each field starts on its own line, and long lists are wrapped."""
        fields = {
            "format": FORMAT,
            "version": VERSION,
            "id": self.setup.env_id,
            "settings": self.setup.settings,
            "split": self.setup.split,
            "seed": self.seed,
            "actions": list(self.actions),
            "result": _result_fields(self.result),
            "hash": self.hash,
        }
        lines = [f'  "{name}": {_format_value(value)}' for name, value in fields.items()]
        return "{\n" + ",\n".join(lines) + "\n}\n"

    def verify(self) -> Result:
        """Play the replay and return its result, or raise `ReplayMismatchError` if it differs."""
        result, digest = trace(self.setup, self.seed, self.actions)
        claimed = _result_fields(self.result)
        differences = [
            f"{name}: the file says {brief(claimed[name])}, but playing it gives {found!r}."
            for name, found in _result_fields(result).items()
            if claimed[name] != found
        ]
        if result.steps < len(self.actions):
            differences.append(f"actions: {_surplus(result, self.actions)}.")
        if digest != self.hash:
            differences.append(
                "hash: the id, settings, split, seed, actions or hash were edited, "
                "or it was recorded under other rules than this version's."
            )
        if differences:
            raise ReplayMismatchError("\n".join(differences))
        return result

    def transitions(self, obs_mode: str = "grid", **keywords: Any) -> Iterator[Transition]:
        """Verify the replay, and then yield its steps. An unfinished one ends as truncated.

        The other keywords are the env's: ``view``, ``hide``, ``spaces_of`` and ``info_mode``.
        """
        known_names("keyword", keywords, PRESENTATION_KEYWORDS)
        env = make_env(self.setup.env_id, {**self.setup.keywords, "obs_mode": obs_mode, **keywords})
        self.verify()
        return transitions_of(env, self.seed, self.actions)

    @classmethod
    def _from_fields(cls, fields: Mapping[str, Any], allow_long: bool) -> Replay:
        setup = Setup.untrusted(fields["id"], fields["split"], fields["settings"])
        seed = whole_number("seed", fields["seed"], 0, MAX_SEED)
        claim = fields["result"]
        outcome = one_of("outcome", claim["outcome"], OUTCOMES)
        env = ninja_env_of(setup.make_env())
        env.reset(seed=seed)
        most = MAX_WORK // _work_per_action(env.game)
        if len(fields["actions"]) > most and not allow_long:
            raise SettingError(
                f"Its {len(fields['actions']):,} actions would take long to play, and the limit "
                f"for a game of this size is {most:,}: pass --allow-long if you trust the file."
            )
        actions = _checked_actions(fields["actions"], env)
        result = Result(outcome, claim["steps"], claim["return"])
        return cls(setup, seed, actions, result, fields["hash"])


def is_replay(path: Path) -> bool:
    """Whether a file starts as a replay does."""
    try:
        with path.open("rb") as file:
            return f'"{FORMAT}"'.encode() in file.read(100)
    except OSError:
        return False


def read_record(
    path: Path, kind: type[_Record], version: int, limit: int = 2**27, fix: str = "delete it"
) -> _Record:
    """Read a JSON file that has a ``version`` as a class of plain data, or raise `SettingError`."""
    text = decode_text(read_limited(path, limit, "a file that ninja-env wrote", fix), path)
    try:
        fields = msgspec.json.decode(text, type=dict[str, Any])
        require_version(fields.get("version"), version, "It")
        return msgspec.convert(fields, kind)
    except (msgspec.DecodeError, RecursionError) as error:
        raise SettingError(f"It is damaged ({error}).") from None


def _checked_actions(actions: Iterable[Any], env: NinjaEnv) -> tuple[int, ...]:
    to_game = env.action_map.to_game
    return tuple(
        to_game[whole_number(f"actions[{index}]", action, 0, len(to_game) - 1)]
        for index, action in enumerate(actions)
    )


def _work_per_action(game: Game) -> int:
    dungeon, (width, height) = game.dungeon, game.largest_map()
    creatures = len(dungeon.creatures) * width * height // (dungeon.width * dungeon.height)
    turns_each = max(1, dungeon.turn_ms // dungeon.enemy_turn_ms)
    return width * height + _TURN_WORK * turns_each * creatures


def _result_fields(result: Result) -> dict[str, Any]:
    return {"outcome": result.outcome, "steps": result.steps, "return": result.total_reward}


def _surplus(result: Result, actions: tuple[int, ...]) -> str:
    return f"The episode ends ({result.outcome}) after {result.steps} of {len(actions)} actions"


def _parse(text: str) -> dict[str, Any]:
    """Return a file's fields, after checking that each is present and has the right type."""
    try:
        fields = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise SettingError(
            f"This is not valid JSON at line {error.lineno}, column {error.colno}: "
            "it may be cut short or have text added, so copy the file again."
        ) from None
    except SettingError:
        raise
    except ValueError:
        raise SettingError("A number in it has too many digits for a replay.") from None
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise SettingError(f'This is not a replay, which would have "format": "{FORMAT}".')
    require_version(fields.get("version"), VERSION, "This replay")
    _check_fields(fields, _FIELDS)
    _check_fields(fields["result"], _RESULT_FIELDS)
    return fields


def _format_value(value: Any) -> str:
    indent = "    "
    if isinstance(value, list) and value:
        rows = textwrap.wrap(json.dumps(value)[1:-1], _LINE_WIDTH - len(indent))
        return "[\n" + "\n".join(indent + row for row in rows) + "\n  ]"
    if isinstance(value, dict):
        return json.dumps(value, indent=2).replace("\n", "\n  ")
    return json.dumps(value)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuse a repeated field, since a person would read its first value and JSON its last."""
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields:
            raise SettingError(f"The field {brief(name)} appears twice: keep one.")
        fields[name] = value
    return fields


def _check_fields(fields: Mapping[str, Any], types: Mapping[str, Any]) -> None:
    known_names("field", fields, types)
    for name, kind in types.items():
        if name not in fields:
            raise SettingError(f"The field {name!r} is missing: record the replay again.")
        if isinstance(fields[name], bool) or not isinstance(fields[name], kind):
            raise SettingError(f"{name}={brief(fields[name])}: it must be {_TYPE_NAMES[kind]}.")
