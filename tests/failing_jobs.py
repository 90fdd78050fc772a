"""Helpers for jobs, wherever they run."""

import time

import pytest

from ninja_agents.jobs import run_jobs
from ninja_env import SettingError


def results(function, inputs, **where):
    """Run jobs that each have one result."""
    return list(run_jobs(lambda one: [function(one)], inputs, **where))


def check_a_failure_keeps_finished_jobs_and_stops_the_rest(tmp_path, **where):
    delivered = tmp_path / "delivered"

    def job(kind):
        while kind == "endless" or (kind == "fails" and not delivered.exists()):
            time.sleep(0.01)
        if kind == "fails":
            raise SettingError("as planned")
        yield kind

    finished = run_jobs(job, ["ends", "fails", "endless"], **where)
    assert next(finished) == "ends"
    delivered.touch()
    with pytest.raises(SettingError, match=r"^as planned"):
        next(finished)
