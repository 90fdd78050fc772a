"""Putting things into words: lists, articles and stats."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from ninja_env.engine import Game, TextSheet

SEPARATOR = "; "
"""Between the entries of a list. A comma would not do, since names of actions have commas."""

_UNCOUNTED = ("s", "armor", "armour", "bamboo", "gold", "water")


def stat_lines(game: Game, stats: Mapping[str, float], hide: tuple[str, ...]) -> Iterator[str]:
    """The lines of `Game.report_text`. ``stats`` has those that are not hidden."""
    game.report_text(sheet := TextSheet(stats))
    if all(line != "Mission" for line, *_ in sheet.facts):
        sheet.put(game.aim if game.aim != type(game).aim else "", line="Mission")
        sheet.put(game.status().caption, line="Mission")
    is_secret = not {name for *_, said in sheet.facts for name in said}.issuperset(hide)
    lines: dict[str, list[str]] = {"Stats": []}
    unsaid = {name: value for name, value in stats.items() if value or sheet.lists_zeros}
    for line, text, needed, said in sheet.facts:
        if needed <= stats.keys() and (needed or not is_secret):
            lines.setdefault(line, []).append(text)
            unsaid = {name: value for name, value in unsaid.items() if name not in said}
    lines["Stats"] += [f"{name} {value + 0.0:.3g}" for name, value in unsaid.items()]
    for line in sorted(lines, key=lambda line: line == "Mission"):
        yield listed(line, (" ".join(text.split()) for text in lines[line]))


def listed(heading: str, entries: Iterable[str]) -> str:
    """One line with a heading, or nothing if there are no entries."""
    joined = SEPARATOR.join(filter(None, entries))
    return f"{heading}: {joined}" if joined else ""


def with_article(name: str) -> str:
    """``a hound``, ``an exit`` or ``embers``."""
    if name.endswith(_UNCOUNTED):
        return name
    return f"{'an' if name[0].lower() in 'aeiou' else 'a'} {name}"
