"""What a report says first: how the user's own agent did, and against what."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ninja_agents.evaluation.methods import MethodComparison
from ninja_agents.evaluation.statistics import Interval
from ninja_agents.evaluation.summary import AgentSummary, Comparison


@dataclass(frozen=True)
class Contender:
    """A method, or an agent that belongs to none."""

    name: str
    win_rate: float
    ci: Interval | None
    runs: Sequence[AgentSummary]

    @property
    def built_in(self) -> bool:
        return all(run.built_in for run in self.runs)

    @property
    def privileged(self) -> bool:
        return any(run.privileged for run in self.runs)

    @property
    def tampered(self) -> bool:
        return any(run.tampered for run in self.runs)


@dataclass(frozen=True)
class Lead:
    """How far the subject of a headline is ahead of a rival."""

    rival: Contender
    difference: float
    ci: Interval | None


@dataclass(frozen=True)
class Headline:
    """The user's best contender, against the user's next best and the best built-in one."""

    subject: Contender
    leads: list[Lead]


def headline_of(
    contenders: Sequence[Contender],
    of_methods: Sequence[MethodComparison],
    of_agents: Sequence[Comparison] = (),
) -> Headline:
    differences: Mapping[tuple[str, str], tuple[float, Interval | None]] = {
        **{
            (x.first, x.second): (x.win_rate_difference, x.win_rate_difference_ci)
            for x in of_agents
        },
        **{(x.first, x.second): (x.iqm_difference.value, x.iqm_difference.ci) for x in of_methods},
    }
    subject, *others = sorted(contenders, key=lambda x: (x.built_in, x.tampered, -x.win_rate))
    rivals: dict[bool, Contender] = {}
    for other in others:
        if {(subject.name, other.name), (other.name, subject.name)} & differences.keys():
            rivals.setdefault(other.built_in, other)

    def lead_over(rival: Contender) -> Lead:
        if (subject.name, rival.name) in differences:
            return Lead(rival, *differences[subject.name, rival.name])
        difference, ci = differences[rival.name, subject.name]
        return Lead(rival, 0 - difference, ci and (0 - ci[1], 0 - ci[0]))  # 0 - 0.0 has no sign.

    return Headline(subject, [lead_over(rival) for rival in rivals.values()])
