"""Who acts when."""

from __future__ import annotations

from typing import final

from librt.vecs import append, pop, vec
from mypy_extensions import i64

from ninja_env.engine.runtime.actor import Actor
from ninja_env.engine.runtime.copying import Copyable


@final
class Scheduler(Copyable):
    """Runs actors in order of time, then of rank, then of arrival.

    Most actors are due at the same few moments, so one sweep of a sorted list per moment is
    cheaper than a heap.
    """

    def __init__(self) -> None:
        self.now: i64 = 0
        self.stopped = False
        self._actors = vec[Actor](capacity=16)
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

    def actors(self) -> list[Actor]:
        """Those who take turns, in the order in which they break ties."""
        return [actor for actor in self._actors if actor.scheduled]

    def dismiss(self) -> None:
        """Let go of every actor, since no more turns will be played."""
        self._actors = vec[Actor]()

    def play_turn(self, leader: Actor) -> None:
        """Let ``leader`` act, then everyone who is due before its next turn."""
        now = self.now
        leader.update()
        if leader.time <= now:
            leader.time = _next_turn(leader, now)
        while now < leader.time and not self.stopped:
            self._sweeping = True
            now = self._sweep(now, leader.time)
            self._sweeping = False
            if self._has_leavers or self._newcomers:
                now = self._settle(now)
            self.now = now

    def _sweep(self, now: i64, soonest: i64) -> i64:
        """Run the actors due now, and return the next moment, if any comes before ``soonest``."""
        for actor in self._actors:
            time = actor.time
            if time <= now:
                if not actor.scheduled:
                    continue
                actor.update()
                time = actor.time
                if time <= now:
                    actor.time = time = _next_turn(actor, now)
                if self.stopped:
                    break
            if time < soonest:
                soonest = time
        return soonest

    def _settle(self, soonest: i64) -> i64:
        """Let in those who came during a sweep, and drop those who left."""
        if self._newcomers:
            for actor in self._newcomers:
                self._insert(actor)
                soonest = min(soonest, actor.time)
            self._newcomers = []
        actors = self._actors
        kept: i64 = 0
        for actor in actors:
            if actor.scheduled:
                actors[kept] = actor
                kept += 1
        while len(actors) > kept:
            actors, _leaver = pop(actors)
        self._actors = actors
        self._has_leavers = False
        return soonest

    def _insert(self, actor: Actor) -> None:
        if self._has_leavers:
            # An actor that left and came back must not keep its old place too.
            self._actors = vec[Actor]([other for other in self._actors if other is not actor])
        self._actors = actors = append(self._actors, actor)
        place = len(actors) - 1
        while place > 0 and actors[place - 1].rank > actor.rank:
            actors[place] = actors[place - 1]
            place -= 1
        actors[place] = actor


def _next_turn(actor: Actor, now: i64) -> i64:
    return now + max(actor.interval, 1)
