"""A game's rules in words, for a prompt."""

from __future__ import annotations

from collections.abc import Iterator

from ninja_env.engine import (
    DungeonElement,
    Enemy,
    Game,
    Player,
    TrapTile,
    clone,
    summary_of,
)
from ninja_env.envs.gym_make import NO_LIMIT
from ninja_env.envs.layout import FULL_VIEW, Layout
from ninja_env.envs.text.scene import listed

_MARKS = {
    "wounded": "the enemy has lost health",
    "resting": "the enemy will not act in the coming step",
    "asleep": "the enemy has not woken yet",
    "visited": "you have stood there",
    "visited_last_16": "you stood there in your last 16 turns",
    "visited_last_2": "you stood there in your last 2 turns",
    "visited_twice": "you have come back there",
    "unknown": "you have never seen the cell",
    "remembered": "the cell is out of sight, and shown as you last saw it, without creatures",
}
_TERMS = {"damage": "each point of damage that you take", "explore": "each new cell"}


def instructions_for(game: Game, layout: Layout, stated_limit: int | None) -> str:
    """The rules of a game's next episodes. They come from a copy, and tell nothing of any seed."""
    sample = clone(game)
    sample.reset(0)
    sections = (
        _overview(sample, stated_limit or sample.max_steps()),
        _observation(sample, layout),
        _pieces(sample, layout),
        _actions(sample, layout),
    )
    return "\n\n".join("\n".join(filter(None, section)) for section in sections)


def _overview(game: Game, step_limit: int) -> Iterator[str]:
    kind = type(game)
    yield f"You are playing {kind.title}, a game on a grid. {kind.aim}".strip()
    if summary_of(kind) != kind.aim:
        yield summary_of(kind).replace("`", "")
    if step_limit != NO_LIMIT:
        yield f"You have {step_limit} steps."
    if game.tick_ms is not None:
        yield f"A step is {game.tick_ms} ms of game time, which stands still while you think."
    weights = game.ledger.table.named_weights().items()
    yield listed(
        "Rewards", (f"{_TERMS.get(term, term)} {each:+g}" for term, each in weights if each)
    )


def _observation(game: Game, layout: Layout) -> Iterator[str]:
    seen = f"the {layout.width} by {layout.height} cells around you"
    yield (
        f"The map shows {'the whole level' if layout.view == FULL_VIEW else seen}, one character "
        "to a cell. North is up, south is down, west is left and east is right."
    )
    if sight := game.rules.sight:
        yield f"You see at most {sight} cells far, and not through walls."
    marks = [name for name in game.rules.kinds.marks if name in layout.planes]
    meanings = (f"{name} ({_MARKS[name]})" if name in _MARKS else name for name in marks)
    yield listed("A cell can have these marks", meanings)


def _pieces(game: Game, layout: Layout) -> Iterator[str]:
    kinds = [kind for kind in game.rules.kinds.classes if kind.name not in layout.hide]
    has_fights = any(issubclass(kind, Enemy) for kind in kinds)
    yield "On the map:"
    for kind in kinds:
        piece = game.dungeon.player if issubclass(kind, Player) else game.specimen(kind)
        if kind.covers_subclasses:  # A family has no figures.
            about = [summary_of(kind)]
        else:
            about = [piece.description(), _figures(piece, has_fights)]
        name = f"you, the {kind.name}" if issubclass(kind, Player) else kind.name
        text = " ".join(filter(None, about)).replace("`", "")
        sign = game.rules.kinds.sign_of([kind])
        yield f"{sign} {name}: {text}" if text else f"{sign} {name}"
    for sign, stack in game.rules.kinds.stacks.items():
        if len(stack) > 1 and {*stack} <= {*kinds}:
            yield f"{sign} {' on '.join(kind.name for kind in reversed(stack))}"
    if has_fights and game.status().figures:
        yield "Walk into an enemy to attack it. Defence lessens the damage of a hit."
    if has_fights and game.rules.miss_chance:
        yield f"An attack misses {100 * game.rules.miss_chance:g}% of the time."


def _figures(piece: DungeonElement, has_fights: bool) -> str:
    if isinstance(piece, TrapTile):
        return f"Damage {piece.damage}."
    if not (isinstance(piece, Player | Enemy) and has_fights):
        return ""
    figures = [f"Health {piece.max_health}", f"attack {piece.attack_power}"]
    figures += [f"defence {piece.defence}"] if piece.defence else []
    figures += [f"speed {piece.speed:g}"] if isinstance(piece, Enemy) else []
    return f"{', '.join(figures)}."


def _actions(game: Game, layout: Layout) -> Iterator[str]:
    verbs = {name: verb for slot in layout.item_slots for name, verb in slot["actions"].items()}
    yield listed("The actions are", dict.fromkeys(verbs.get(name, name) for name in layout.actions))
    yield game.explain_actions()
    yield 'Choose one action at each step. End your reply with "Action:" and its name.'
