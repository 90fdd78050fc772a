"""Taking a person through the seeds of a study, with one attempt at each."""

from __future__ import annotations

from dataclasses import replace

from ninja_env.app.keyboard import NEXT_KEYS, KeyboardPlay
from ninja_env.app.stack import App
from ninja_env.engine import SettingError
from ninja_env.envs import ninja_env_of
from ninja_env.replays import Attempts, catch_up, make_env, print_message
from ninja_env.replays.films import ending_banner
from ninja_env.ui import KeyHint, MenuItem, Overlay, limit_sight

_NEXT = KeyHint("Enter", "next game")


class StudyPlay(KeyboardPlay):
    """Goes on from wherever the player left off. It shows no seed, which could be rehearsed."""

    assists = False
    _is_saved = True

    def __init__(self, app: App, attempts: Attempts) -> None:
        self._attempts, study = attempts, attempts.study
        self._seeds = study.seeds
        # A table of numbered states would take the limit on sight for a change to the game.
        view = {"obs_mode": "grid", "view": study.view}
        env = ninja_env_of(make_env(study.setup.env_id, study.setup.keywords | view, "human"))
        if study.view is not None:
            limit_sight(env.game, study.view // 2)
        self.env, self.game = env, env.game
        super().__init__(app, env, None, self._load())

    def resume(self) -> None:
        self.app.panel.journal.rewind(self.game, ())  # Its first line would tell the seed.
        super().resume()
        self.app.panel.say(f"You play as {self._attempts.name}, with one attempt at each game.")

    def bookmark(self) -> None:
        """The study's folder holds every move."""

    @property
    def _over(self) -> bool:
        return self.game.over or self.game.steps >= self.env.step_limit

    def _load(self) -> list[int]:
        """Bring the game to the first unfinished attempt, or else the last. Return its actions."""
        attempts = self._attempts
        seed = next((x for x in self._seeds if not attempts.has_finished(x)), self._seeds[-1])
        actions, known = attempts.moves(seed), range(len(self.env.layout.actions))
        if not all(action in known for action in actions):
            raise SettingError(f"The moves of {attempts.name} on seed {seed} are damaged.")
        catch_up(self.game, seed, actions)
        if self._over and not attempts.has_finished(seed):  # A crash came in between.
            attempts.finish(seed, actions)
        return actions

    def play(self, action: int) -> None:
        attempts, seed = self._attempts, self.game.seed
        super().play(action)  # It is not drawn yet. If it raises, it must not be stored.
        attempts.add(seed, self._actions[:-1], action)
        if (seed, len(self._actions)) == (self._seeds[0], 1):
            print_message(f"{attempts.name} has begun.")
        if self._over:
            attempts.finish(seed, self._actions)
            if seed == self._seeds[-1]:
                print_message(f"{attempts.name} has finished.")

    def _restart(self, key: str) -> None:
        if key in NEXT_KEYS and self._over:
            self._take_controls(self._load())
            self.resume()

    def _restart_keys(self) -> tuple[KeyHint, ...]:
        return (_NEXT,) if self._over and self.game.seed != self._seeds[-1] else ()

    def _restart_items(self) -> list[MenuItem]:
        return []

    def _own_overlay(self) -> Overlay:
        game, overlay = self.game, super()._own_overlay()
        place = f"{self._seeds.index(game.seed) + 1}/{len(self._seeds)}"
        steps = f"{game.steps}/{self.env.step_limit}"
        if self._over and overlay.banner is not None:
            banner = ending_banner(game, overlay.banner.keys, timed_out=True)
            last = "" if self._restart_keys() else "\nThat was the last game. Thank you!"
            overlay = replace(overlay, banner=replace(banner, text=banner.text + last))
        return replace(overlay, counters=(("Steps", steps), ("Game", place)))
