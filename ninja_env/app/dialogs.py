"""Menus and panels that take the keys while they are open."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ninja_env import ui
from ninja_env.engine import MAX_SEED
from ninja_env.ui import Input, KeyHint, KeyPressed, Menu, MenuItem, Overlay, Row

CONFIRM_KEYS = ("return", "enter", "space")
BACK = KeyHint("Esc", "back")

_MOVES = {"up": -1, "down": 1}
_ADJUSTMENTS = {"left": -1, "right": 1}
_KEYS = (KeyHint("↑↓", "select"), KeyHint("Enter", "choose"), BACK)


class Dialog:
    """A panel over the game. ``shown`` holds the fields of the `Overlay` that it sets.

    Esc closes it. So does any key in ``closers``, which is then passed to ``answer``.

    Attributes:
        buttons: Its keys, for a touch screen.
    """

    buttons: tuple[KeyHint, ...] = ()

    def __init__(
        self, closers: Sequence[str], answer: Callable[[str], object] | None = None, **shown: Any
    ) -> None:
        self._closers, self._answer, self._shown = closers, answer, shown
        self.closed = False

    def handle(self, happening: Input) -> None:
        if isinstance(happening, KeyPressed) and happening.key in ("escape", *self._closers):
            self.closed = True
            if self._answer is not None and happening.key != "escape":
                self._answer(happening.key)

    def over(self, overlay: Overlay) -> Overlay:
        """Return the overlay with this dialog added."""
        return replace(overlay, **self._shown)


class MenuDialog(Dialog):
    """A menu for the keys and the mouse. One that can change is given as a function."""

    def __init__(
        self,
        menu: Menu | Callable[[], Menu],
        closers: Sequence[str] = (),
        answer: Callable[[str], object] | None = None,
    ) -> None:
        super().__init__(closers, answer)
        self._menu = menu if callable(menu) else lambda: menu
        first = self._menu()
        self.selected, self._centre, self.buttons = first.selected, first.selected, first.keys

    def handle(self, happening: Input) -> None:
        super().handle(happening)
        if self.closed or not (items := self._menu().items):
            return
        self.selected = min(self.selected, len(items) - 1)
        match happening:
            case KeyPressed(key) if key in _MOVES:
                self.selected = self._centre = (self.selected + _MOVES[key]) % len(items)
            case ui.Scrolled(notches):
                self.selected = self._centre = min(max(self.selected - notches, 0), len(items) - 1)
            case ui.Pointed(Row(index)) if index < len(items):
                self.selected = index  # The list keeps still, or it would run from the pointer.
            case KeyPressed(key) if key in _ADJUSTMENTS:
                items[self.selected].adjust(_ADJUSTMENTS[key])
            case KeyPressed(key) if key in CONFIRM_KEYS:
                self.handle(ui.Clicked(Row(self.selected)))
            case ui.Clicked(Row(index)) if index < len(items):
                self.selected, self.closed = index, items[index].closes
                items[index].choose()

    def over(self, overlay: Overlay) -> Overlay:
        menu = self._menu()
        selected = max(0, min(self.selected, len(menu.items) - 1))
        menu = replace(menu, selected=selected, centre=self._centre, keys=menu.keys or _KEYS)
        return replace(overlay, menu=menu)


def question(title: str, text: str, act: Callable[[], object]) -> MenuDialog:
    """Ask before something is lost. It opens on the refusal, so a key hit twice does no harm."""
    items, keys = [MenuItem("No"), MenuItem("Yes", choose=act)], (KeyHint("Y", "yes"), BACK)
    return MenuDialog(Menu(title, items, 0, text, keys), ["y"], lambda _key: act())


class SeedDialog(MenuDialog):
    """Takes the digits of a seed, and calls ``play`` with it."""

    def __init__(self, play: Callable[[int], object]) -> None:
        self._digits, self._play = "", play
        super().__init__(self._entry)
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

    def _entry(self) -> Menu:
        text = "Type a number. The same seed gives everyone the same game."
        item = MenuItem("_", closes=False)
        if digits := self._digits:
            item = MenuItem(f"{digits}_", choose=lambda: self._play(int(digits)))
        return Menu("Seed", [item], 0, text, (KeyHint("Enter", "play"), BACK))


class TabbedDialog(MenuDialog):
    """A menu with several titled lists. Left, right and Tab switch between them."""

    def __init__(
        self,
        tabs: Mapping[str, Callable[[], Sequence[MenuItem]]],
        switch_hint: str,
        text: Callable[[], str] = str,
        closers: Sequence[str] = (),
    ) -> None:
        self._tab = 0

        def front() -> Menu:
            title = [*tabs][self._tab % len(tabs)]
            items = tabs[title]()
            words = f"{text()} {'' if items else 'There is nothing here.'}".strip()
            return Menu(title, items, 0, words, (KeyHint("←→", switch_hint), *_KEYS[1:]))

        super().__init__(front, closers)

    def handle(self, happening: Input) -> None:
        super().handle(happening)
        if isinstance(happening, KeyPressed) and happening.key in (*_ADJUSTMENTS, "tab"):
            self._tab += _ADJUSTMENTS.get(happening.key, 1)
            self.selected = self._centre = 0
