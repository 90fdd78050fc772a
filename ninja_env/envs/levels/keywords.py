"""How the keywords for text levels work together."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ninja_env.engine import FloorTile, Game, Rules, SettingError, brief, clone
from ninja_env.envs.levels.reading import LevelReader

SOURCES = ("level", "level_set")
"""The keywords that give text levels. An env plays those of only one."""
# While these are off they are left out of the settings, which an earlier release can then read.
_LATER_KEYWORDS = ("level_set", "legend", "scatter", "winnable")


def changed_rules(game: type[Game], current: Mapping[str, Any], asked: Mapping[str, Any]) -> Rules:
    """The rules that result when a user's keywords change the ``current`` values."""
    values = {**current, **with_levels_read(game, current, asked)}
    if has_text_levels(asked):
        values |= {name: None for name in SOURCES if asked.get(name) is None}
    elif "scatter" in asked:  # The maps in play may have relied on it.
        values |= with_levels_read(game, values, {name: values.get(name) for name in SOURCES})
    rules = Rules(game, values)
    for name in rules.unused:
        if asked.get(name) is not None:
            fix = ", or pass scatter=True" if name in game.scatter_uses else ""
            raise SettingError(
                f"{name}={brief(asked[name])} has no effect on a drawn level: leave it out{fix}."
            )
    if asked.get("scatter") and not rules.text_levels:
        raise SettingError(
            "scatter=True places pieces on a map of yours: pass it with level or level_set."
        )
    return rules


def chosen_keywords(game: type[Game], defaults: Mapping[str, Any], level: Any) -> dict[str, Any]:
    """What makes any rules of an id with these defaults play a level just as ``level=`` would."""
    keywords: Any = game.keywords
    replaced = [name for name in game.level_replaces if name in keywords]
    return {
        **{name: defaults.get(name, keywords[name].default) for name in replaced},
        **{"level": LevelReader(game).level(level), "level_set": None, "scatter": False},
    }


def stated_rules(game: Game, rules: Rules, defaults: Mapping[str, Any]) -> dict[str, Any]:
    """The plain keywords that would give a game these rules, in an id with these defaults."""
    values = {name: value for name, value in rules.values.items() if name not in rules.unused}
    if rules.is_level_set:
        values["level_set"] = list(values["level_set"])
    if "scatter" in values:
        values["scatter"] = rules.scatters
    for name in values.keys() & _LATER_KEYWORDS:
        keyword: Any = game.keywords[name]
        if not (values[name] or defaults.get(name, keyword.default)):
            del values[name]
    return values


def starting_level(game: Game) -> str:
    """The text of a game's level, as it was at the start of the episode."""
    rules = game.rules
    if rules.texts and not rules.scatters:
        return rules.texts[game.text_level_index if rules.is_level_set else 0]
    if not game.is_seeds_level:
        raise SettingError(
            "This game was restored with new dice or from another split, so its seed no longer "
            "draws its level: read level before that, or use to_text()."
        )
    start = clone(game)
    start.next_rules, start.next_level_keywords = rules, None
    start.reset(game.seed)
    kinds = rules.kinds
    for stack in map(kinds.stack, set(start.dungeon.grid.masks)):
        if {*stack} - {FloorTile, *kinds.stacks[kinds.sign_of(stack)]}:
            raise SettingError(
                f"This level has {' on '.join(kind.name for kind in reversed(stack))}, which "
                f"no sign stands for: add one to {type(game).__name__}.text_signs."
            )
    return start.dungeon.to_text() + "\n"


def has_text_levels(settings: Mapping[str, Any]) -> bool:
    """Whether some keywords give a text level, or a set of them."""
    return any(settings.get(name) is not None for name in SOURCES)


def with_levels_read(
    game: type[Game], current: Mapping[str, Any], asked: Mapping[str, Any]
) -> dict[str, Any]:
    """The keywords that are ``asked``, with each level as checked text in the game's own signs.

    The result names no file, and needs no legend. ``current`` holds the values that it changes.
    """
    read = {name: value for name, value in asked.items() if name != "legend"}
    if "level" not in game.keywords:
        return read
    level, level_set = asked.get("level"), asked.get("level_set")
    if level is not None and level_set is not None:
        raise SettingError("level and level_set both give the levels: leave one out.")
    if not has_text_levels(asked) and asked.get("legend") is not None:
        raise SettingError(
            f"legend={brief(asked['legend'])} explains the signs of a map: pass it together with "
            "level or level_set."
        )
    switch: Any = game.keywords["scatter"]
    scatter = {"scatter": switch.default, **current, **asked}["scatter"]
    reader = LevelReader(game, asked.get("legend"), switch.check("scatter", scatter, {}))
    if level is not None:
        read["level"] = reader.level(level)
    if level_set is not None:
        read["level_set"] = reader.level_set(level_set)
    return read
