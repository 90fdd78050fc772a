"""``ninja-env plot``: learning curves, as each method's interquartile mean over its runs."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ninja_agents.evaluation.planning import Agents, list_entries
from ninja_agents.measure import RATE, Measure
from ninja_agents.spec import AgentSpec, locate_agent
from ninja_agents.trust import Trust
from ninja_env.engine import WIN_RATE, SettingError, brief, known_names
from ninja_env.envs import DEFAULT_ID
from ninja_env.files import write_bytes


def plot_runs(
    runs: Agents, out: str | os.PathLike[str], *, curves: Sequence[str] = (), trust: bool = False
) -> dict[str, dict[str, list[Any]]]:
    """Draw the learning curves of some runs into a PDF or a PNG.

    Args:
        runs: Run folders, named and grouped as for `evaluate`. A folder of seeds is one method.
        curves: The validation curves that get a panel. By default, all do.

    Returns:
        For each curve and each method, the steps, the mean and its interval at each validation.
    """
    from ninja_agents import plots  # These take long to load.
    from ninja_agents.evaluation.report.figures import mean_curve, unseen_by
    from ninja_agents.evaluation.summary import group_runs

    formats = {".pdf": plots.pdf_of, ".png": plots.png_of}
    if (render := formats.get(Path(out).suffix.lower())) is None:
        raise SettingError(f"--out {out}: give a file that ends in {' or '.join(formats)}.")
    specs = _runs_in(runs, trust)
    measure, *others = {_measure_of(spec, trust) for spec in specs}
    if others:
        both = f"{measure.label} and {others[0].label}"
        raise SettingError(f"These runs have {both}: plot each apart.")
    names = dict.fromkeys(name for spec in specs for name in spec.curves)
    known_names("curve", curves, names)
    panels: dict[str, dict[str, list[Any]]] = {name: {} for name in curves or names}
    for method, its in group_runs(specs).items():
        for name, panel in panels.items():
            found = [spec.curves.get(name, ()) for spec in its]
            panel[method] = mean_curve(found, unseen_by(its, measure))
            if any(found) and not panel[method]:
                raise SettingError(
                    f"The runs of {brief(method)} have no validation in common on the curve "
                    f"{brief(name)}: name runs with other options apart."
                )
    write_bytes(out, render(plots.learning_curves(panels, measure)))
    return panels


def _runs_in(runs: Agents, trust: bool) -> list[AgentSpec]:
    specs = []
    for entry in list_entries(runs, DEFAULT_ID, {}):
        agent, name, method = entry.agent, entry.name, entry.method
        no_run = SettingError(f"{brief(name)} has no progress.csv: give a folder of `train`.")
        if not (isinstance(agent, str | os.PathLike) and os.path.isdir(agent)):  # noqa: PTH112
            raise no_run
        seeds = sorted(Path(agent).glob("seed-*/"))
        for run in seeds or [Path(agent)]:
            spec = locate_agent(run, DEFAULT_ID, trust)
            if spec.record is None or not spec.curves:
                raise no_run
            # A seed that is still training belongs to the method of those that have finished.
            record = replace(spec.record, training={**spec.record.training, "steps": None})
            main = "Mean" if record.suite else "As trained"
            titled = {title or main: curve for title, curve in spec.curves.items()}
            own, group = (spec.name, method or name) if len(seeds) > 1 else (name, method)
            specs.append(replace(spec, name=own, method_name=group, record=record, curves=titled))
    return specs


def _measure_of(spec: AgentSpec, trust: bool) -> Measure:
    assert spec.record is not None
    if spec.record.training.get("measure", WIN_RATE) == WIN_RATE:
        return RATE
    return Measure.of_game(spec.record.preset(Trust(Path(spec.name), trust)).game, 0)
