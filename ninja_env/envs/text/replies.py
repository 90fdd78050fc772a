"""Reading a language model's reply, by the grammar in docs/language-models.md.

A wrong move is far worse than a refusal, so every word of an answer must be accounted for.
"""

from __future__ import annotations

import functools
import re
import unicodedata
from typing import Any

from ninja_env.engine import SettingError, brief
from ninja_env.envs.controls import WAIT

HOW_TO_REPLY = (
    'You may think first. Then end your reply with a line that has only "Action:" and the name of '
    "one action."
)
TEXT_VERSION = 2
"""Raise it when the instructions or the grammar change, so that a resume never mixes two."""

_LONGEST_REPLY = 500_000
_LONGEST_ANSWER = 200
_LONGEST_NAME = 3  # words, past which a line such as "Move: head for the exit" is a thought
_SHOWN_ACTIONS = 8


def _pattern(expression: str) -> re.Pattern[str]:
    return re.compile(expression, re.IGNORECASE | re.MULTILINE)


_REASON = "reason|explanation|rationale|justification|why"
_THOUGHT = f"{_REASON}|think|thought|analy|scratch|reflect|plan"
_THOUGHT_MARK = _pattern(
    rf"(?P<end>[<\[◁]\|?(?:/|end_)[\w:]{{0,20}}(?:{_THOUGHT})\w{{0,20}}\|?[>\]▷]|<channel\|>"
    r"|assistantfinal|<\|channel\|>final<\|message\|>|\.\.\.done thinking\.)"
    rf"|[<\[◁]\|?[\w:]{{0,20}}(?:{_THOUGHT})\w{{0,20}}\|?[>\]▷]|<\|channel>|<\|channel\|>analysis"
    rf"|```(?:{_THOUGHT})|\A(?-i:analysis|thought\n|Thinking\.\.\.)"
)
_END_TOKEN = _pattern(r"(?:</s>|<end_of_turn>|<\|(?:im_end|eot_id|end|endoftext|return)\|>)\Z")
_FENCE = _pattern(r"^```\w*$|```|^-{3,}$")
_WRAPPED = _pattern(
    r"<(action|answer)>([^<]*+)</\1>|<\|begin_of_box\|>([^<]*+)<\|end_of_box\|>"
    r"|(?<=Action: )<([\w ,]++)>$"
    r"|(?:(?:\$\$?|\\[\[(])\s?)?\\boxed\{(?:\\text\w*\{)?([^{}]*+)\}\}?(?:\s?(?:\$\$?|\\[\])]))?"
)
_TAG = _pattern(
    rf"<[|/]?[^\W\d][^<>\n,]{{0,40}}>|\[/\w+\]|<!--|【\w+】|(?:< |&lt;)/?(?:{_THOUGHT})"
)
_PAIR = r"""\s*+["']([\w ]++)["']\s*+:\s*+("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|[\w.]++)\s*+,?"""
_OBJECT = re.compile(rf"\A(?P<before>[^{{]*+)(?<!.)(?P<object>\{{(?:{_PAIR})++\s*+\}})\s*+\Z")
_ASIDE = _pattern(rf"{_THOUGHT}|confidence|step=\d")
_KEY = r"(?:(?:my|the) )?(?:(?:final|next|chosen)[ _])?(?:action|answer|move)"
_LABEL = _pattern(
    r"(?:(?:so|thus|therefore),? )?(?:I choose (?=Action:))?"
    rf"(?:[-#*_` ]*+{_KEY}[*_` ]*+(?::|is\b:?)\s*+)+"
)
_LABEL_ALONE = _pattern(rf"^([-#*_ ]*+{_KEY})[*_ ]*+:?[*_ ]*+\n\s*+")
_PREVIOUS = _pattern(r"[-*_ ]*+(?:previous|last) (?:action|move)[*_]*:")
_SECOND_THOUGHTS = r"\b(?:actually|wait|instead|but|no,|hmm|sorry|oops|meant|correction)"
_AFTERWORD = _pattern(
    rf"[-*_ ]*+(?:(?:{_REASON})[\w ]{{0,30}}\**:(?!.*{_SECOND_THOUGHTS}).*\w[)\"']?[.!][*_]*"
    rf"|{_PREVIOUS.pattern}[\w ,*]*\.?)"
)
_NO_CHOICE = _pattern(r"\b(?:\w++ is (?:a wall|a trap|blocked)|\d++ (?:north|south|west|east))\b")
_DENIAL = _pattern(r"(?:\bnot|n't|\bnever)\b")
_BECAUSE = _pattern(r"[,.]? (?:because|reason:) ([^.!?\n]*+[.!]?)")
_CONCLUSION = _pattern(r"\A([\w ,']+), so (I\b[^\n]{0,200}[.!])\Z")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\.\w\.) +")

_WAY = "(?:up|down|left|right|north|south|west|east)"
_PIECE = _pattern(rf"(?:{_WAY}|\d+)\b")
_TWO_WAYS = _pattern(f"{_WAY} and {_WAY}")
_LEAD_IN = re.compile(
    rf"^(?:i (?:will|ll|choose(?: to)?|a?m going to) |let s |i (?!{_WAY}))"
    rf"|\b(?:go|move|moving|step|walk|head) (?:to the )?(?={_WAY})|\bslot |(?<=pick )it "
)
_SYNONYMS = {"shoot": "fire", "pickup": "pick up", "and": ","} | {
    word: way
    for way, compass, arrow in zip(
        ("up", "down", "left", "right"), ("north", "south", "west", "east"), "↑↓←→", strict=True
    )
    for word in (compass, arrow, f"{way}ward", f"{way}wards")
}
_DECORATION = re.compile(r"""[*_`"'()\[\]]|(?<=[^\W\d])-(?=[^\W\d])|(?<=[a-z])(?=[A-Z])""")


class _UnreadableError(Exception):
    """Its message says what is wrong with a reply."""


def action_in(reply: Any, actions: tuple[str, ...]) -> int:
    """The number of the action that a reply chooses."""
    if not isinstance(reply, str):
        raise SettingError(f"reply={brief(reply)}: pass the text of the reply, as a str.")
    if reply.strip() in actions:
        return actions.index(reply.strip())
    try:
        if len(reply) > _LONGEST_REPLY:
            raise _UnreadableError(f"has over {_LONGEST_REPLY:,} characters")
        return _chosen(_lines(_without_thoughts(_plain(reply).strip())), _names_of(actions))
    except _UnreadableError as problem:
        more = " and so on" if len(actions) > _SHOWN_ACTIONS else ""
        raise SettingError(
            f'The reply {brief(reply)} {problem}: end it with a line that has only "Action:" and '
            f"one of {', '.join(map(repr, actions[:_SHOWN_ACTIONS]))}{more}."
        ) from None


def _plain(text: str) -> str:
    return "\n".join(unicodedata.normalize("NFKC", text).replace("\u2019", "'").splitlines())


def _without_thoughts(text: str) -> str:
    said, start, depth = [], 0, 0
    for mark in _THOUGHT_MARK.finditer(text):
        if not mark["end"]:
            said += [text[start : mark.start()]] * (depth == 0)
            depth += 1
        elif depth:
            depth -= 1
        else:  # Many chat templates open the thought in the prompt.
            said = []
        start = mark.end()
    if depth:
        raise _UnreadableError("was cut off among its thoughts")
    return _END_TOKEN.sub("", "\n".join([*said, text[start:]])).strip()


def _lines(text: str) -> list[str]:
    """Rewrite each way of marking an answer as "Action:"."""
    text = _OBJECT.sub(_object_as_line, _FENCE.sub("", text))
    text = _WRAPPED.sub(lambda match: f"Action: {match[match.lastindex or 0].strip()}", text)
    if tag := _TAG.search(text):
        raise _UnreadableError(f"has the unknown mark {tag[0]!r}")
    text = _CONCLUSION.sub(r"\1\nAction: \2", text.strip())
    lines = map(str.strip, _LABEL_ALONE.sub(r"\1: ", text).split("\n"))
    return [*filter(None, lines)] or [""]


def _object_as_line(match: re.Match[str]) -> str:
    """Any key but a reason's is part of the answer, so that none is overlooked."""
    answer = ""
    for key, value in re.findall(_PAIR, match["object"]):
        if key.lower() in ("direction", "slot"):
            answer += f" {value}"
        elif not _ASIDE.match(f"{key}={value}"):
            answer += f", {value}" if _pattern(_KEY).fullmatch(key) else f", {key} {value}"
    return f"{match['before']}Action: {answer.lstrip(', ')}"


def _chosen(lines: list[str], names: _Names) -> int:
    after: list[str] = []
    while len(lines) > 1 and _AFTERWORD.fullmatch(lines[-1]):
        if not _PREVIOUS.match(line := lines.pop()):
            after += _SENTENCE_END.split(line)
    after += [x[1] for x in _BECAUSE.finditer(lines[-1]) if x.end() == len(lines[-1])]
    text = _BECAUSE.sub(
        lambda x: "." if _AFTERWORD.fullmatch(f"Why:{x[1]}") else x[0], "\n".join(lines)
    )
    *before, last = [each for line in text.split("\n") for each in _SENTENCE_END.split(line)]
    # Without a label and its colon, the end of a longer reply may be a thought that was cut off.
    label = match[0] if (match := _LABEL.match(last)) else ""
    if (before and ":" not in label) or last.count(")") > last.count("("):
        raise _UnreadableError("does not end with its answer")
    if (action := names.find(answer := last[len(label) :])) is None:
        raise _UnreadableError("names no one action")
    if before and before[-1].rstrip("*_").endswith(":") and _DENIAL.search(before[-1]):
        raise _UnreadableError("denies its answer")
    # A model may answer first, and then go on to the next step.
    stated = [*before[:1], *(each for each in before if each.startswith(("I ", "I'")))]
    stated += [each.rpartition(":")[2] for each in after]
    stated += _phrases(_NO_CHOICE.sub("", " ".join(after))) - _phrases(answer)
    if any(names.conflict(names.find(each), action) for each in {*stated}) or any(
        _differs(each, answer, action, names) for each in {*before, *after}
    ):
        raise _UnreadableError("is ambiguous")
    return action


def _phrases(text: str) -> set[str]:
    """Each run of words that could be the name of an action."""
    words = [word for word in _words(text).split() if word not in ".!"]
    sizes = range(1, _LONGEST_NAME + 1)
    return {" ".join(words[at : at + size]) for at in range(len(words)) for size in sizes}


def _differs(sentence: str, answer: str, action: int, names: _Names) -> bool:
    """Whether a sentence gives another answer, or a part of this one, as "Fire: left" does."""
    if label := _LABEL.match(sentence):
        if (found := names.find(rest := sentence[label.end() :])) is not None:
            return names.conflict(found, action)
        return ":" in label[0] and (names.has_parts or len(rest.split()) <= _LONGEST_NAME)
    key, _, value = sentence.replace(" - ", ":").strip("-.! ").rpartition(":")
    verb, *more = _words(key).split() or [""]
    if verb in names.verbs and not any(map(str.isdigit, more)) and _PIECE.match(_words(value)):
        found = names.find(f"{verb} {value}")
        return found is None or names.conflict(found, action)
    return names.has_parts and names.find(f"{value}, {answer}") is not None


class _Names:
    """Finds the action that a phrase names. The parts of ``up, fire left`` may change places."""

    def __init__(self, actions: tuple[str, ...]) -> None:
        self.has_parts = any(", " in name for name in actions)
        self._parts = [set(name.split(", ")) for name in actions]
        self._exact = {_plain(name): action for action, name in enumerate(actions)}
        self._by_parts: dict[tuple[str, ...], int | None] = {}
        for name, action in self._exact.items():
            parts = _parts(_words(name))
            self._by_parts[parts] = None if parts in self._by_parts else action
        self._by_parts.pop(("",), None)
        verbs = {part.split()[0] for parts in self._by_parts for part in parts if " " in part}
        self.verbs = verbs and {*verbs, "slot", "item", "shoot", "throw"}
        for name, action in self._exact.items():
            if ", " in name:  # In their own order, its parts need no comma.
                parts = (_words(name.replace(",", "")),)
                self._by_parts[parts] = None if parts in self._by_parts else action
        for parts, found in list(self._by_parts.items()):
            if WAIT in parts:  # To fire without walking is to wait and fire.
                self._by_parts.setdefault(tuple(x for x in parts if x != WAIT), found)

    def conflict(self, other: int | None, action: int) -> bool:
        """Whether another action is neither this one nor a part of it."""
        if other is None:
            return False
        return not (self._parts[other] - {WAIT} or {WAIT}) <= self._parts[action]

    def find(self, phrase: str) -> int | None:
        if (phrase := phrase.strip()) in self._exact or len(phrase) > _LONGEST_ANSWER:
            return self._exact.get(phrase)
        words = re.sub(r" [.!]$", "", _words(phrase))
        if _TWO_WAYS.search(words):  # "Fire up and left" may well mean a diagonal.
            return self._by_parts.get(_parts(words))
        bare = _LEAD_IN.sub("", words)
        usual = " ".join(_SYNONYMS.get(word, word) for word in bare.split())
        # A game's own words come first, since it may have both "north" and "up".
        readings = (_parts(each) for each in (words, bare, usual.replace(", ,", ",")))
        return next((self._by_parts[each] for each in readings if each in self._by_parts), None)


def _words(phrase: str) -> str:
    return " ".join(re.findall(r"\d+|[^\W\d]+|\S", _DECORATION.sub(" ", phrase).casefold()))


def _parts(words: str) -> tuple[str, ...]:
    return tuple(sorted(words.split(" , ")))


_names_of = functools.lru_cache(maxsize=64)(_Names)
