"""Menus and panels that take the keys while they are open."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ninja_env.engine import MAX_SEED
from ninja_env.ui import (
    Clicked,
    Input,
    KeyHint,
    KeyPressed,
    Menu,
    MenuItem,
    Overlay,
    Pointed,
    Row,
    Scrolled,
)

CONFIRM_KEYS = ("return", "enter", "space")
BACK = KeyHint("Esc", "back")

_MOVES = {"up": -1, "down": 1}
_ADJUSTMENTS = {"left": -1, "right": 1}
_KEYS = (KeyHint("↑↓", "select"), KeyHint("Enter", "choose"), BACK)


class Dialog:
    """A panel over the game. Esc closes it, as does any key in ``closers``.

    ``shown`` holds the fields of the `Overlay` that it sets.

    Attributes:
        buttons: Its keys, for a touch screen.
    """

    buttons: tuple[KeyHint, ...] = ()

    def __init__(self, closers: Sequence[str] = (), **shown: Any) -> None:
        self._shown = shown
        self.closed = False
        self._closers = ("escape", *closers)

    def handle(self, happening: Input) -> None:
        """React to one input."""
        if isinstance(happening, KeyPressed) and happening.key in self._closers:
            self.closed = True

    def over(self, overlay: Overlay) -> Overlay:
        """Return the overlay with this dialog added."""
        return replace(overlay, **self._shown)


@dataclass(frozen=True)
class Choice:
    """A menu's item, and what choosing it does.

    Attributes:
        adjust: For a setting, what the left (-1) and right (1) keys do.
        closes: Whether choosing it closes the menu.
    """

    item: MenuItem
    choose: Callable[[], object]
    adjust: Callable[[int], object] | None = None
    closes: bool = True


class MenuDialog(Dialog):
    """A menu for the keys and the mouse. It calls ``choices`` each time, as they can change."""

    def __init__(
        self, menu: Menu, choices: Callable[[], Sequence[Choice]], closers: Sequence[str] = ()
    ) -> None:
        super().__init__(closers)
        self.selected = self._centre = menu.selected
        self.buttons = menu.keys
        self._menu = menu
        self._choices = choices

    def handle(self, happening: Input) -> None:
        super().handle(happening)
        choices = self._choices()
        if self.closed or not choices:
            return
        self.selected = min(self.selected, len(choices) - 1)
        choice = choices[self.selected]
        match happening:
            case KeyPressed(key) if key in _MOVES:
                self.selected = self._centre = (self.selected + _MOVES[key]) % len(choices)
            case Scrolled(notches):
                self.selected = min(max(self.selected - notches, 0), len(choices) - 1)
                self._centre = self.selected
            case Pointed(Row(index)) if index < len(choices):
                self.selected = index  # The list keeps still, or it would run from the pointer.
            case KeyPressed(key) if key in _ADJUSTMENTS and choice.adjust is not None:
                choice.adjust(_ADJUSTMENTS[key])
            case KeyPressed(key) if key in CONFIRM_KEYS:
                self._choose(choice)
            case Clicked(Row(index)) if index < len(choices):
                self.selected = index
                self._choose(choices[index])

    def over(self, overlay: Overlay) -> Overlay:
        items = tuple(choice.item for choice in self._choices())
        selected = max(0, min(self.selected, len(items) - 1))
        menu = replace(self._menu, items=items, keys=self._menu.keys or _KEYS)
        return replace(overlay, menu=replace(menu, selected=selected, centre=self._centre))

    def _choose(self, choice: Choice) -> None:
        self.closed = choice.closes
        choice.choose()


class QuestionDialog(MenuDialog):
    """Asks before something is lost. It opens on the refusal, so a key hit twice does no harm."""

    def __init__(self, question: str, text: str, act: Callable[[], object]) -> None:
        self._yes = Choice(MenuItem("Yes"), act)
        choices = [Choice(MenuItem("No"), lambda: None), self._yes]
        super().__init__(Menu(question, (), 0, text, (KeyHint("Y", "yes"), BACK)), lambda: choices)

    def handle(self, happening: Input) -> None:
        if happening == KeyPressed("y"):
            self._choose(self._yes)
        else:
            super().handle(happening)


class SeedDialog(MenuDialog):
    """Takes the digits of a seed, and calls ``play`` with it."""

    def __init__(self, play: Callable[[int], object]) -> None:
        self._digits = ""
        self._play = play
        text = "Type a number. The same seed gives everyone the same game."
        super().__init__(Menu("Seed", (), 0, text, (KeyHint("Enter", "play"), BACK)), self._entry)
        self.buttons = (*(KeyHint(key, "") for key in "1234567890"), KeyHint("Backspace", ""))

    def handle(self, happening: Input) -> None:
        super().handle(happening)
        if isinstance(happening, KeyPressed):
            # The number pad's keys are named in brackets, and AZERTY has signs on the digits' keys.
            digit = happening.place if happening.place.isdigit() else happening.key.strip("[]")
            if happening.key == "backspace":
                self._digits = self._digits[:-1]
            elif digit.isdecimal() and (seed := int(self._digits + digit)) <= MAX_SEED:
                self._digits = str(seed)

    def _entry(self) -> list[Choice]:
        item, digits = MenuItem(f"{self._digits}_"), self._digits
        return [Choice(item, lambda: digits and self._play(int(digits)), closes=bool(digits))]


class TabbedDialog(MenuDialog):
    """A menu with several titled lists. Left, right and Tab switch between them."""

    def __init__(
        self,
        tabs: Mapping[str, Callable[[], Sequence[Choice]]],
        switch_hint: str,
        text: Callable[[], str] = str,
        closers: Sequence[str] = (),
    ) -> None:
        self._tabs = tabs
        self._titles = list(tabs)
        self._text = text
        menu = Menu("", (), keys=(KeyHint("←→", switch_hint), *_KEYS[1:]))
        super().__init__(menu, self._front_choices, closers)

    def handle(self, happening: Input) -> None:
        if isinstance(happening, KeyPressed) and happening.key in (*_ADJUSTMENTS, "tab"):
            turn = _ADJUSTMENTS.get(happening.key, 1)
            self._titles = self._titles[turn:] + self._titles[:turn]
            self.selected = self._centre = 0
        else:
            super().handle(happening)

    def over(self, overlay: Overlay) -> Overlay:
        text = f"{self._text()} {'' if self._choices() else 'There is nothing here.'}".strip()
        self._menu = replace(self._menu, title=self._titles[0], text=text)
        return super().over(overlay)

    def _front_choices(self) -> Sequence[Choice]:
        return self._tabs[self._titles[0]]()
