"""A check that holds for jobs wherever they run."""

import time

import pytest

from ninja_agents.jobs import run_jobs
from ninja_env import SettingError


def check_a_failure_keeps_finished_jobs_and_stops_the_rest(tmp_path, **where):
    delivered = tmp_path / "delivered"

    def job(kind):
        while kind == "endless" or (kind == "fails" and not delivered.exists()):
            time.sleep(0.01)
        if kind == "fails":
            raise SettingError("as planned")
        return kind

    kept = {}

    def keep(index, result):
        kept[index] = result
        delivered.touch()

    with pytest.raises(SettingError, match=r"^as planned$"):
        run_jobs(job, ["ends", "fails", "endless"], on_result=keep, **where)
    assert kept == {0: "ends"}
