"""Finding the action that a language model's reply chooses."""

from __future__ import annotations

import functools
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from ninja_env.engine import SettingError, brief
from ninja_env.envs.text.phrases import Phrasebook

_THOUGHTS_START = re.compile(r"<(?:think|thinking|reasoning)>")
_THOUGHTS_END = re.compile(r"</(?:think|thinking|reasoning)>")
_LABEL = re.compile(
    r"""\b(?:action|answer)[\s*_`"']{0,4}[:=]|<\|?(?:action|answer)\|?>|\\boxed\{"""
)
_WEAK_LABEL = re.compile(r"""\b(?:(?:action|answer) is\b|(?:move|choice|decision)[*_`"']{0,4}:)""")
_PADDING = re.compile(r"(?:```\w*\n|\W)*")
_EMPHASIS = re.compile(r"\*\*([^*\n]+)\*\*|`([^`\n]+)`|\(([^()\n]+)\)")
_INTENTION = re.compile(
    r"\b(?:i(?:'ll| will| shall| should| must| choose| pick(?! (?:it )?up)| decide| want to"
    r"|'m going| am going)"
    r"|i(?= (?:go|move)\b)|let(?:'s| us| me)|best (?:move|action|option|choice)|so|therefore)\b"
)
_SENTENCE_END = re.compile(r"[.!?](?=\s|$)|\n")
_REASON = re.compile(
    r"""\b(?:because|since|as|so|which|where|towards?|away|to (?!(?:the|my|go|move)\b))\b"""
    r"""|\s[-\u2013\u2014]\s|\s\(|",|</"""
)
_SHOWN_ACTIONS = 8


def action_in(reply: Any, actions: tuple[str, ...]) -> int:
    """The number of the action that a reply chooses."""
    if not isinstance(reply, str):
        raise SettingError(f"reply={brief(reply)}: pass the text of the reply, as a str.")
    if reply.strip() in actions:
        return actions.index(reply.strip())
    book = _phrasebook(actions)
    text = unicodedata.normalize("NFKC", reply).casefold().replace("\u2019", "'")
    # A reply that was cut off among its thoughts has chosen nothing.
    text = _THOUGHTS_START.split(_THOUGHTS_END.split(text)[-1])[0]
    named: list[str] = []
    for passages in _readings(text, book):
        chosen = [book.chosen_in(passage) for passage in passages]
        if len(agreed := {action for each in chosen for action in each}) == 1:
            if (action := agreed.pop()) in actions:
                return actions.index(action)
        else:
            named = named or sorted(agreed)
    if named:
        problem = f"is ambiguous, since it names {' and '.join(map(repr, named[:_SHOWN_ACTIONS]))}"
    else:
        problem = "names no action"
    more = " and so on" if len(actions) > _SHOWN_ACTIONS else ""
    raise SettingError(
        f'The reply {brief(reply)} {problem}: end it with "Action:" and one of '
        f"{', '.join(map(repr, actions[:_SHOWN_ACTIONS]))}{more}."
    )


def _readings(text: str, book: Phrasebook) -> Iterator[list[str]]:
    """Sets of passages that may hold the choice, the surest first. Those of a set must agree."""
    *before, labelled = _LABEL.split(text)
    if before:
        # A stated choice is final: the reasoning before it mentions actions that were rejected.
        line = _first_line(labelled)
        yield [line] if book.is_action(line) else [_without_reasons(line)]
        yield _emphasised(line, book)
        return
    yield [_without_reasons(_first_line(each)) for each in _WEAK_LABEL.split(text)[1:]]
    lines = [line for line in text.splitlines() if book.has_words(line)]
    yield list(filter(book.is_action, lines))
    sentences = _SENTENCE_END.split(text)
    intentions = (_INTENTION.split(sentence)[1:] for sentence in sentences)
    yield [_without_reasons(each) for intention in intentions for each in intention]
    yield _emphasised(text, book)
    yield [_without_reasons(sentence) or sentence for sentence in sentences]
    yield sentences


def _first_line(passage: str) -> str:
    padding: Any = _PADDING.match(passage)
    return passage[passage.rfind("\n", 0, padding.end()) + 1 :].partition("\n")[0]


def _emphasised(passage: str, book: Phrasebook) -> list[str]:
    return list(filter(book.is_action, map("".join, _EMPHASIS.findall(passage))))


def _without_reasons(passage: str) -> str:
    return _REASON.split(_SENTENCE_END.split(passage, maxsplit=1)[0], maxsplit=1)[0].strip()


_phrasebook = functools.lru_cache(maxsize=64)(Phrasebook)
