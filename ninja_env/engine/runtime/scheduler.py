"""Who acts when."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import append, pop, vec
from mypy_extensions import i64

from ninja_env.engine.runtime.actor import TILE_RANK, Actor
from ninja_env.engine.runtime.copying import Copyable

_BETWEEN_SWEEPS: Final = -1


@final
class Scheduler(Copyable):
    """Runs actors in order of time, then of rank, then of arrival.

    Most actors are due at the same few moments, so one sweep of a sorted list per moment is
    cheaper than a heap. Buffs and tiles come and go often, so they have a short list of their own.

    Attributes:
        leading: Whether the leader, who is the player, is taking its turn.
    """

    def __init__(self) -> None:
        self.now: i64 = 0
        self.stopped = False
        self.leading = False
        self._early = vec[Actor]()
        self._late = vec[Actor]()
        self._newcomers = vec[Actor]()
        self._arrivals: i64 = 0
        self._sweep_place: i64 = _BETWEEN_SWEEPS
        self._has_early_leavers = False
        self._has_late_leavers = False
        self._has_returners = False

    def add(self, actor: Actor, delay: i64 = 0) -> None:
        """Give an actor its first turn ``delay`` milliseconds from now."""
        self.reserve(actor, delay)
        self._enlist(actor)

    def reserve(self, actor: Actor, delay: i64 = 0) -> None:
        """Fix when an actor's turns come, but leave them out until `wake` asks for one."""
        if self._sweep_place != _BETWEEN_SWEEPS:
            # Waiting a turn keeps a chain of spawns from stopping the clock.
            delay = max(delay, actor.interval)
        actor.time = self.now + delay
        self.number(actor)

    def number(self, actor: Actor) -> None:
        """Count an actor as the latest to arrive."""
        if actor.arrival_number:
            self._has_returners = True
        actor.arrival_number = self._arrivals = self._arrivals + 1

    def wake(self, tile: Actor) -> None:
        """Give a reserved tile its next turn, just when it would have come had it never idled."""
        interval = max(tile.interval, 1)
        tile.time += max(0, self.now - tile.time + interval - 1) // interval * interval
        place = self._sweep_place
        if tile.time == self.now and place != _BETWEEN_SWEEPS:
            if place < len(self._early) and _precedes(self._early[place], tile):
                tile.scheduled = True
                self._early = _inserted(self._early, tile)
                return
            tile.time += interval  # This sweep has passed its place.
        self._enlist(tile)

    def remove(self, actor: Actor) -> None:
        """Take no more turns from an actor, even if it is due at this very moment."""
        if actor.scheduled:
            actor.scheduled = False
            if actor.rank <= TILE_RANK:
                self._has_early_leavers = True
            else:
                self._has_late_leavers = True

    def is_sweeping(self) -> bool:
        """Whether someone other than the leader is taking its turn."""
        return self._sweep_place != _BETWEEN_SWEEPS

    def actors(self) -> list[Actor]:
        """Those who take turns, in the order in which they break ties."""
        return [actor for actor in [*self._early, *self._late] if actor.scheduled]

    def dismiss(self) -> None:
        """Let go of every actor, since no more turns will be played."""
        self._early = self._late = vec[Actor]()

    def play_turn(self, leader: Actor) -> None:
        """Let ``leader`` act, then everyone who is due before its next turn."""
        now = self.now
        self.leading = True
        _take_turn(leader, now)
        self.leading = False
        while now < leader.time and not self.stopped:
            now = self._sweep(now, leader.time)
            self._sweep_place = _BETWEEN_SWEEPS
            if self._has_early_leavers or self._has_late_leavers or len(self._newcomers):
                now = self._settle(now)
            self.now = now

    def _sweep(self, now: i64, soonest: i64) -> i64:
        """Run the actors due now, and return the next moment, if any comes before ``soonest``."""
        place: i64 = 0
        while place < len(self._early):  # `wake` may lengthen it on the way.
            self._sweep_place = place
            actor = self._early[place]
            if actor.time <= now and actor.scheduled:
                _take_turn(actor, now)
                if self.stopped:
                    return soonest
            if actor.time > now:
                soonest = min(soonest, actor.time)
            place += 1
        self._sweep_place = place
        for actor in self._late:
            if actor.time <= now:
                if not actor.scheduled:
                    continue
                _take_turn(actor, now)
                if self.stopped:
                    break
            soonest = min(soonest, actor.time)
        return soonest

    def _enlist(self, actor: Actor) -> None:
        actor.scheduled = True
        if self._sweep_place != _BETWEEN_SWEEPS:
            self._newcomers = append(self._newcomers, actor)
        elif actor.rank <= TILE_RANK:
            may_be_in = self._has_returners and self._has_early_leavers
            self._early = _inserted(_without(self._early, actor, may_be_in), actor)
        else:
            may_be_in = self._has_returners and self._has_late_leavers
            self._late = _inserted(_without(self._late, actor, may_be_in), actor)

    def _settle(self, soonest: i64) -> i64:
        """Let in those who came during a sweep, and drop those who left."""
        if len(self._newcomers):
            for actor in self._newcomers:
                if actor.scheduled:
                    self._enlist(actor)
                soonest = min(soonest, actor.time)
            self._newcomers = vec[Actor]()
        if self._has_early_leavers:
            self._early = _still_scheduled(self._early)
        if self._has_late_leavers:
            self._late = _still_scheduled(self._late)
        self._has_early_leavers = self._has_late_leavers = self._has_returners = False
        return soonest


def _take_turn(actor: Actor, now: i64) -> None:
    actor.update()
    if actor.time <= now:
        actor.time = now + max(actor.interval, 1)


def _precedes(actor: Actor, other: Actor) -> bool:
    if actor.rank != other.rank:
        return actor.rank < other.rank
    return actor.arrival_number < other.arrival_number


def _without(actors: vec[Actor], actor: Actor, may_be_in: bool) -> vec[Actor]:
    """An actor that left and arrived anew must not keep its old place too."""
    return vec[Actor]([other for other in actors if other is not actor]) if may_be_in else actors


def _inserted(actors: vec[Actor], actor: Actor) -> vec[Actor]:
    place = len(actors)
    while place > 0 and _precedes(actor, actors[place - 1]):
        place -= 1
    if place > 0 and actors[place - 1] is actor:
        return actors
    actors = append(actors, actor)
    for later in range(len(actors) - 1, place, -1):
        actors[later] = actors[later - 1]
    actors[place] = actor
    return actors


def _still_scheduled(actors: vec[Actor]) -> vec[Actor]:
    kept: i64 = 0
    for actor in actors:
        if actor.scheduled:
            actors[kept] = actor
            kept += 1
    while len(actors) > kept:
        actors, _leaver = pop(actors)
    return actors
