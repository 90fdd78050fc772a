"""Who acts when."""

from __future__ import annotations

from typing import final

from mypy_extensions import i64

from ninja_env.engine.actor import Actor
from ninja_env.engine.copying import Copyable


@final
class Scheduler(Copyable):
    """Runs actors in order of time, then of rank, then of arrival.

    Most actors are due at the same few moments, so one sweep of a sorted list per moment is
    cheaper than a heap.
    """

    def __init__(self) -> None:
        self.now: i64 = 0
        self.stopped = False
        self._actors: list[Actor] = []
        self._newcomers: list[Actor] = []
        self._sweeping = False
        self._has_leavers = False

    def add(self, actor: Actor, delay: i64 = 0) -> None:
        """Give an actor its first turn ``delay`` milliseconds from now."""
        actor.scheduled = True
        if self._sweeping:
            # Waiting a turn keeps a chain of spawns from stopping the clock.
            actor.time = self.now + max(delay, actor.interval)
            self._newcomers.append(actor)
        else:
            actor.time = self.now + delay
            self._insert(actor)

    def remove(self, actor: Actor) -> None:
        """Take no more turns from an actor, even if it is due at this very moment."""
        if actor.scheduled:
            actor.scheduled = False
            self._has_leavers = True

    def play_turn(self, leader: Actor) -> None:
        """Let ``leader`` act, then everyone who is due before its next turn."""
        self._give_turn(leader)
        while self.now < leader.time and not self.stopped:
            self.now = self._sweep(leader.time)

    def _give_turn(self, actor: Actor) -> None:
        actor.update()
        if actor.time <= self.now:
            actor.time = self.now + max(actor.interval, i64(1))

    def _sweep(self, deadline: i64) -> i64:
        """Run the actors due now, and return the next moment at which anything happens."""
        soonest = deadline
        self._sweeping = True
        for actor in self._actors:
            if actor.time <= self.now and actor.scheduled:
                self._give_turn(actor)
                if self.stopped:
                    break
            if self.now < actor.time < soonest:
                soonest = actor.time
        self._sweeping = False
        if self._newcomers:
            for actor in self._newcomers:
                self._insert(actor)
                soonest = min(soonest, actor.time)
            self._newcomers = []
        self._drop_leavers()
        return soonest

    def _insert(self, actor: Actor) -> None:
        if self._has_leavers:
            # An actor that left and came back must not keep its old place too.
            self._actors = [other for other in self._actors if other is not actor]
        rank = actor.rank
        place = len(self._actors)
        while place > 0 and self._actors[place - 1].rank > rank:
            place -= 1
        self._actors.insert(place, actor)

    def _drop_leavers(self) -> None:
        if self._has_leavers:
            self._actors = [actor for actor in self._actors if actor.scheduled]
            self._has_leavers = False
