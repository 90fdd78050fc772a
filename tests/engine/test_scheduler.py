import pytest
from hypothesis import given
from hypothesis import strategies as st

from ninja_env.engine import Actor
from ninja_env.engine.runtime.scheduler import Scheduler


class Ticker(Actor):
    def __init__(self, stage, label, interval=1000, rank=0, deed=None):
        super().__init__()
        self.stage, self.label, self.deed = stage, label, deed
        self.interval = interval
        object.__setattr__(self, "rank", rank)  # A task may not choose its rank.

    def update(self):
        self.stage.log.append((self.stage.scheduler.now, self.label))
        if self.deed is not None:
            self.deed(self)


class Stage:
    def __init__(self):
        self.scheduler = Scheduler()
        self.log = []

    def add(self, label, delay=0, **figures):
        actor = Ticker(self, label, **figures)
        self.scheduler.add(actor, delay)
        return actor

    def play(self, turns):
        leader = Ticker(self, "leader")
        for _ in range(turns):
            self.scheduler.play_turn(leader)
        return [entry for entry in self.log if entry[1] != "leader"]


QUARTERS = st.integers(1, 10).map(lambda count: 250 * count)


@given(st.lists(st.tuples(st.just(0) | QUARTERS, QUARTERS, st.integers(1, 3)), max_size=8))
def test_turns_go_by_time_then_rank_then_arrival(figures):
    stage = Stage()
    turns = [(time, 0, "leader") for time in range(0, 4000, 1000)]
    for label, (delay, interval, rank) in enumerate(figures):
        stage.add(label, delay, interval=interval, rank=rank)
        turns += [(time, rank, label) for time in range(delay, 4000, interval)]
    stage.play(4)
    assert stage.log == [(time, label) for time, _, label in sorted(turns)]


def test_spend_replaces_the_interval():
    stage = Stage()
    stage.add("a", deed=lambda actor: actor.spend(700))
    assert stage.play(2) == [(0, "a"), (700, "a"), (1400, "a")]


def test_a_free_action_cannot_stop_the_clock():
    stage = Stage()
    stage.add("a", interval=0)
    assert stage.play(1) == [(time, "a") for time in range(1000)]


def test_one_removed_at_the_moment_it_is_due_does_not_act():
    stage = Stage()
    stage.add("a", deed=lambda _: stage.scheduler.remove(victim))
    victim = stage.add("b")
    assert stage.play(2) == [(0, "a"), (1000, "a")]


@pytest.mark.parametrize("rank", [1, 4])
def test_one_that_leaves_and_arrives_anew_gives_up_its_old_place(rank):
    stage = Stage()
    first, second = stage.add("a", rank=rank), stage.add("b", rank=rank)
    stage.scheduler.remove(first)
    stage.scheduler.add(first)
    assert stage.scheduler.actors() == [second, first]


def test_a_newcomer_waits_a_turn():
    def breed(_):
        stage.add("child", deed=breed)

    stage = Stage()
    stage.add("parent", deed=breed)
    assert stage.play(2) == [(0, "parent"), (1000, "parent"), (1000, "child")]


def test_nobody_acts_once_it_is_stopped():
    stage = Stage()
    stage.add("a", interval=100, deed=lambda _: setattr(stage.scheduler, "stopped", True))
    stage.add("b")
    assert stage.play(1) == [(0, "a")]
