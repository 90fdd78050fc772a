"""Sokoban's baseline: a search over pushes."""

from __future__ import annotations

import functools
import heapq
import math
from collections.abc import Iterator, Mapping
from typing import Any

from ninja_agents.baselines.general import ScriptedAgent
from ninja_env.engine import DIRECTIONS, UP, Dungeon

MOST_STATES = 50_000
# Trusting the estimate this much makes the search many times quicker, for a few more steps.
_GREED = 3

State = tuple[int, frozenset[int]]
"""The player's cell, and those of the boxes."""


class SokobanPlanner(ScriptedAgent):
    """Plans a whole solution by weighted A*, and plans again if the game leaves that plan."""

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self._plans: dict[int, tuple[Any, dict[State, int]]] = {}

    def choose(self, game: Any, slot: int = 0) -> int:
        dungeon = game.dungeon
        boxes = frozenset(box.cell for box in dungeon.creatures[1:])
        state = dungeon.player.cell, boxes
        level = dungeon.grid.fingerprint(dungeon.kinds.solid), sorted(dungeon.tiles)
        planned, plan = self._plans.get(slot, (None, {}))
        if planned != level or state not in plan or game.steps == 0:
            # Without a solution it walks up, which soon changes nothing, and so ends the searches.
            plan = _Search(dungeon).solve(state) or {state: UP}
            self._plans[slot] = level, plan
        return plan[state]


class _Search:
    def __init__(self, dungeon: Dungeon) -> None:
        start = dungeon.distances(here := dungeon.player.cell)
        self._floor = floor = {start.nearest(rank) for rank in range(start.count)}
        self._ways = {dungeon.grid.neighbour(here, way) - here: way for way in DIRECTIONS}
        self._targets = frozenset(dungeon.tiles)
        # How many pushes bring a box from each cell to each target, if no other is in the way
        with_room = {step: {x for x in floor if x + step in floor} for step in self._ways}
        self._pushes = [_distances(target, with_room) for target in sorted(self._targets)]
        self._estimate = functools.cache(self._fewest_pushes)

    def solve(self, start: State) -> dict[State, int]:
        """The action in each state on the way to a win. It is empty if none was found."""
        before: dict[State, State] = {}
        frontier = [(0.0, 0, 0, start, start)]
        while frontier and len(before) < MOST_STATES:
            _, _, steps, state, parent = heapq.heappop(frontier)
            if state in before:
                continue
            before[state] = parent
            if state[1] >= self._targets:
                return self._plan(state, before)
            for number, (walk, after) in enumerate(self._moves(state)):
                if after not in before and (left := self._estimate(after[1])) < math.inf:
                    order, cost = -(len(before) << 20 | number), steps + walk
                    heapq.heappush(frontier, (cost + _GREED * left, order, cost, after, state))
        return {}

    def _moves(self, state: State) -> Iterator[tuple[int, State]]:
        """Each push that the player can walk to: its steps, and the state after it."""
        walks, boxes = self._walks(*state), state[1]
        for box in sorted(boxes):
            for step in self._ways:
                if box - step in walks and box + step in self._floor and box + step not in boxes:
                    yield walks[box - step] + 1, (box, boxes ^ {box, box + step})

    def _walks(self, start: int, boxes: frozenset[int]) -> dict[int, int]:
        return _distances(start, dict.fromkeys(self._ways, self._floor - boxes))

    def _fewest_pushes(self, boxes: frozenset[int]) -> float:
        """Each target needs its nearest box, and so many boxes need their nearest targets."""
        table = [[pushes.get(box, math.inf) for box in boxes] for pushes in self._pushes]
        by_box = sorted(map(min, zip(*table, strict=True)))[: len(table)]
        return max(sum(map(min, table)), sum(by_box))

    def _plan(self, state: State, before: dict[State, State]) -> dict[State, int]:
        plan = {}
        while (parent := before[state]) != state:
            (cell, _), (goal,), boxes = state, state[1] - parent[1], parent[1]
            walks, step = self._walks(*parent), goal - cell
            while True:  # Back from the push, along the walk to it.
                cell -= step
                plan[cell, boxes] = self._ways[step]
                if cell == parent[0]:
                    break
                step = next(x for x in self._ways if walks.get(cell - x) == walks[cell] - 1)
            state = parent
        return plan


def _distances(start: int, open_to: Mapping[int, set[int]]) -> dict[int, int]:
    """Count the steps to each cell. ``open_to`` has the cells that each kind of step may enter."""
    steps, queue, moves = {start: 0}, [start], [*open_to.items()]
    for cell in queue:
        for step, free in moves:
            if (other := cell + step) in free and other not in steps:
                steps[other] = steps[cell] + 1
                queue.append(other)
    return steps
