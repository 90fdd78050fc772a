"""Finding the action that a language model's reply chooses."""

from __future__ import annotations

import functools
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from ninja_env.engine import SettingError, brief
from ninja_env.envs.controls import WAIT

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

Words = tuple[str, ...]

_COMPASS = {"north": "up", "south": "down", "west": "left", "east": "right"}
_SYNONYMS = {
    **_COMPASS,
    **{
        f"{way}ward{end}": _COMPASS.get(way, way)
        for way in (*_COMPASS, *_COMPASS.values())
        for end in ("", "s")
    },
    **{"shoot": "fire", "shooting": "fire", "firing": "fire", "picking": "pick"},
}
_FILLERS = {"the", "it", "to", "my", "slot", "item", "in", "ware", "number"}
_WALKING = ("go", "going", "move", "moving", "step", "head", "walk")
_IDIOMS = (
    *(f"{word} up" for word in ("pick", "give", "end", "sum", "set", "wake", "come")),
    *(f"right {word}" for word in ("now", "away", "next", "here", "move", "choice", "way")),
    *(f"{word} right" for word in ("all", "you are", "you re", "that is", "that s")),
    *(f"{word} left" for word in ("steps", "health", "time", "lives", "none", "nothing", "have")),
    *(f"wait , {word}" for word in ("let", "i", "no", "but", "actually", "maybe")),
)
_NONE_LEFT = re.compile(rf"\b(?:no|any) (?:more )?(?!(?:{'|'.join(_WALKING)})\b)\w+ left\b")
_NEGATIONS = {"not", "t", "cannot", "never", "avoid", "instead", "than"}  # t is from can't
_CLAUSE_END = {",", ";", ":", "but", "so"}
_UNSPACED_SCRIPTS = "\u3040-\u9fff"  # Chinese and Japanese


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


class Phrasebook:
    """The ways in which a passage, in lower case, can name one of some actions.

    A name is read as English, so the clauses of ``up, fire left`` may come in any order.
    """

    def __init__(self, actions: tuple[str, ...]) -> None:
        folded = [unicodedata.normalize("NFKC", name).casefold() for name in actions]
        symbols = re.escape("".join(set(re.findall(r"[^\w\s,]", "".join(folded))) - {"-"}))
        self._word = re.compile(
            rf"\d+|[^\W\d_{_UNSPACED_SCRIPTS}]+|[{_UNSPACED_SCRIPTS},;:{symbols}]"
        )
        self._vocabulary = {word for name in folded for word in self._word.findall(name)}
        self._parts: dict[Words, str | None] = {tuple(idiom.split()): None for idiom in _IDIOMS}
        self._actions: dict[frozenset[str], list[str]] = {}
        for name, lower in zip(actions, folded, strict=True):
            parts = lower.split(", ")
            self._actions.setdefault(frozenset(parts), []).append(name)
            self._parts |= {tuple(self._word.findall(part)): part for part in parts}
        for way in _COMPASS.values():  # So that "go right now" is no idiom.
            if self._parts.get((way,)):
                self._parts = {(verb, way): way for verb in _WALKING} | self._parts
        self._parts.pop((), None)
        self._longest = max(map(len, self._parts))
        self._heads = {words[0] for words, part in self._parts.items() if part and len(words) > 1}
        self._heads &= self._vocabulary

    def has_words(self, passage: str) -> bool:
        """Whether it is more than markup."""
        return self._word.search(passage) is not None

    def is_action(self, passage: str) -> bool:
        """Whether it names an action, and says nothing else."""
        is_bare = set(self._words(passage)) <= {*self._vocabulary, *_WALKING, ",", "and"}
        return is_bare and len(self.chosen_in(passage)) == 1

    def chosen_in(self, passage: str) -> list[str]:
        """The action that a passage names, or else whatever it names that makes up no action."""
        parts = frozenset(self._named_parts(self._words(passage)))
        if not parts:
            return []
        return self._actions.get(parts) or self._actions.get(parts | {WAIT}) or sorted(parts)

    def _words(self, passage: str) -> Words:
        words: list[str] = []
        for word in self._word.findall(_NONE_LEFT.sub("", passage)):
            if word in self._vocabulary:
                words.append(word)
            elif word in _COMPASS and self._ends_in_a_distance(words):
                words.append(word)  # "2 east" is where something is, and not where to go.
            elif word not in _FILLERS:
                words.append(_SYNONYMS.get(word, word))
        return tuple(words)

    def _ends_in_a_distance(self, words: list[str]) -> bool:
        before, last = ["", "", *words[-2:]][-2:]
        return last.isdigit() and before not in self._heads and before not in _WALKING

    def _named_parts(self, words: Words) -> Iterator[str]:
        """Each part that is named and not rejected. The longest name wins: ``pick up``."""
        start, is_negated = 0, False
        while start < len(words):
            runs = (words[start : start + size] for size in range(self._longest, 0, -1))
            run = next((run for run in runs if run in self._parts), None)
            word, pair = words[start], words[start : start + 2]
            if run is not None:
                if (part := self._parts[run]) and not is_negated:
                    yield part
            elif word in self._heads and pair[-1] != word and self._is_argument(pair[-1]):
                run = pair
                yield " ".join(pair)  # "aim 99 left" must not pass for "left".
            elif word in _NEGATIONS or word in _CLAUSE_END:
                is_negated = word in _NEGATIONS
            start += len(run or (word,))

    def _is_argument(self, word: str) -> bool:
        return word.isdigit() or word in _COMPASS.values()


_phrasebook = functools.lru_cache(maxsize=64)(Phrasebook)
