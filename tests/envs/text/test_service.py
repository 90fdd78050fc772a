"""A model behind a service that is slow, fails, and charges for each reply."""

import asyncio
import itertools
import json
import os
import random
import re
import signal
import subprocess
import sys
import threading
import zlib
from pathlib import Path
from urllib.error import HTTPError

import pytest

from ninja_agents import ServiceError, TextAgent
from ninja_agents.evaluation import evaluate
from ninja_env.cli import main
from ninja_env.envs import TINY_ID

OPTIONS = {"seeds": range(4), "settings": {"max_episode_steps": 3}}
CALLS = 12
FLAGS = "--seeds 0:4 --set max_episode_steps=3"
# It keeps a bill in a file, and is down once that has as many lines as the variable says.
SCRIPT = """
import os, signal, threading, zlib
from ninja_agents import TextAgent

class Unpicklable(Exception):
    def __init__(self, *, lock):
        super().__init__("503")
        self.lock = lock

def complete(prompt):
    with open("bill", "a") as bill:
        if bill.tell() >= int(os.environ.get("DOWN" + "_AT", 99)):
            if os.environ.get("KI" + "LL"):
                os.kill(os.getpid(), signal.SIGKILL)
            raise Unpicklable(lock=threading.Lock())
        bill.write("$")
    return ["up", "down", "left", "right", "?"][zlib.crc32(prompt.encode()) % 5]

agent = TextAgent(complete, retries=0)
"""


@pytest.fixture(autouse=True)
def _quick_and_in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("ninja_agents.text.service._FIRST_PAUSE", 1e-4)
    # The report takes longer than all the rest.
    monkeypatch.setattr("ninja_agents.evaluation.results._write", lambda *_, **__: None)


def answer(prompt):
    return ["up", "down", "left", "right", "?"][zlib.crc32(str(prompt).encode()) % 5]


class Service:
    """It holds a lock, so it cannot be pickled."""

    def __init__(self, fails=lambda call: False, failure=ConnectionError, reply=answer):
        self.fails, self.failure, self.reply = fails, failure, reply
        self.lock, self.calls, self.paid = threading.Lock(), itertools.count(), []

    def __call__(self, prompt):
        with self.lock:
            if self.fails(next(self.calls)):
                raise self.failure
            self.paid.append(prompt)
            return self.reply(prompt)


def rows(complete, out=None, resume=False, **keywords):
    agent = TextAgent(complete, **keywords)
    return evaluate(agent, out=out, resume=resume, keep_going=True, **OPTIONS).rows


@pytest.fixture(scope="module")
def healthy():
    return rows(answer)


@pytest.mark.parametrize("concurrency", [1, 3, 16])
def test_failures_and_concurrency_change_no_result(concurrency, healthy):
    service = Service(lambda call: call % 3 == 0)
    assert rows(service, concurrency=concurrency) == healthy
    assert len(service.paid) == CALLS


def test_the_pauses_grow_and_an_outage_is_no_result(capsys):
    with pytest.raises(ServiceError, match=r"4 times in a row.*ConnectionError.*--out"):
        rows(Service(lambda call: True), retries=3)
    pauses = [line.split()[-2] for line in capsys.readouterr().err.splitlines()]
    assert pauses == ["0.0001", "0.0002", "0.0004"]


@pytest.mark.parametrize("env_id", ["Ninja/Maze-v0", TINY_ID])
def test_so_many_calls_are_under_way_at_once(env_id):
    count = 30  # more than a job has when it solves its levels
    together = threading.Barrier(count, timeout=60)
    agent = TextAgent(lambda _: str(together.wait()), concurrency=count, retries=0)
    settings = {"max_episode_steps": 1, "enemies": 0, "num_levels": 1}
    played = evaluate(agent, env_id, seeds=range(count), settings=settings).rows
    assert sorted(int(row.transcript[0]["reply"]) for row in played) == [*range(count)]


@pytest.mark.parametrize("concurrency", [1, 4])
def test_it_may_be_async_even_in_a_running_loop(concurrency, healthy):
    loops, together = set(), asyncio.Barrier(concurrency)

    async def complete(prompt):
        loops.add(asyncio.get_running_loop())
        await asyncio.wait_for(together.wait(), 60)
        return answer(prompt)

    async def notebook():
        return rows(complete, concurrency=concurrency, retries=0)

    assert asyncio.run(notebook()) == healthy
    assert rows(lambda prompt: complete(prompt), concurrency=concurrency) == healthy  # noqa: PLW0108
    assert len(loops) == 1


@pytest.mark.parametrize("concurrency", [1, 3])
@pytest.mark.parametrize("failure", [ConnectionError, KeyboardInterrupt])
def test_a_resume_pays_for_no_reply_twice(failure, concurrency, healthy):
    outages = [1]
    service = Service(lambda call: outages and call >= 7, failure)
    with pytest.raises((ServiceError, KeyboardInterrupt)):
        rows(service, "out", concurrency=concurrency, retries=1)
    assert len(service.paid) == 7
    outages.clear()
    assert rows(service, "out", resume=True, concurrency=2) == healthy
    assert len(service.paid) == CALLS


@pytest.mark.posix
def test_ctrl_c_keeps_the_replies_that_are_under_way(healthy, monkeypatch):
    noticed, paid = threading.Event(), []
    together = threading.Barrier(4, lambda: os.kill(os.getpid(), signal.SIGINT), timeout=60)
    monkeypatch.setattr(sys.stderr, "write", lambda text: noticed.set())

    def complete(prompt):
        if not noticed.is_set():
            together.wait()
            noticed.wait(60)
        paid.append(prompt)
        return answer(prompt)

    with pytest.raises(KeyboardInterrupt):
        rows(complete, "out", concurrency=4)
    assert len(paid) >= 4
    assert rows(complete, "out", resume=True) == healthy
    assert len(paid) == CALLS


def test_a_model_that_samples_goes_on_as_it_would_have():
    def sample(prompt):
        return answer(random.random())

    service = Service(lambda call: call == 4, reply=sample)
    with pytest.raises(ServiceError):
        rows(service, "out", retries=0)
    assert rows(service, "out", resume=True) == rows(sample)


def test_a_model_that_samples_from_torch_is_not_played_in_threads():
    torch = pytest.importorskip("torch")
    with pytest.raises(ServiceError, match="concurrency=1"):
        rows(lambda _: answer(torch.rand(1).item()), concurrency=2)
    assert rows(answer, concurrency=2)


@pytest.mark.parametrize(
    ("failure", "first", "tries"),
    [
        (NameError(), 0, 1),
        (HTTPError("", 401, "wrong key", {}, None), 0, 1),
        (HTTPError("", 429, "slow down", {}, None), 0, 8),
        (HTTPError("", 400, "too long", {}, None), 2, 1),
        (TypeError(), 1, 8),  # as from a response without a reply
    ],
)
def test_a_bug_or_a_wrong_key_is_not_waited_out(failure, first, tries):
    service = Service(lambda call: call >= first, failure)
    with pytest.raises(ServiceError, match=type(failure).__name__):
        rows(service)
    assert next(service.calls) == first + tries


@pytest.mark.parametrize("flags", ["", "--isolate --move-seconds 60"])
def test_a_refused_prompt_is_named_and_a_declared_model_survives_the_mending(flags, capsys):
    code = SCRIPT.replace("retries=0", "model='m1'") + "Unpicklable.status_code = 400"
    Path("model.py").write_text(code.replace("99", "7"))
    command = f"evaluate model.py {FLAGS} --out out --resume {flags}".split()
    assert main(command) == 2
    assert re.search(r"seed 2, step 2: The model .* return None", capsys.readouterr().err)
    Path("model.py").write_text(code)
    assert main(command) == 0
    assert len(Path("bill").read_text()) == CALLS
    Path("model.py").write_text(code + "  # Once it has finished, an edit starts it anew.")
    assert main(command) == 0
    assert len(Path("bill").read_text()) == 2 * CALLS


def test_a_new_name_or_key_costs_nothing_and_another_variable_is_named(monkeypatch, capsys):
    Path("model.py").write_text(SCRIPT + "os.getenv('MY_API_KEY'), os.getenv('MODEL')")

    def paid_after(*agents):
        played = evaluate(agents, out="out", resume=True, **OPTIONS).rows
        assert {row.agent for row in played} == {each.partition("=")[0] for each in agents}
        return len(Path("bill").read_text())

    monkeypatch.setenv("DOWN_AT", "7")
    with pytest.raises(ServiceError):
        paid_after("model.py")
    monkeypatch.delenv("DOWN_AT")
    monkeypatch.setenv("MY_API_KEY", "new")
    assert paid_after("a=model.py") == CALLS
    assert paid_after("a=model.py", "b=model.py") == 2 * CALLS
    monkeypatch.setenv("MODEL", "another")
    assert paid_after("a=model.py") == 3 * CALLS
    assert "has changed ($MODEL)" in capsys.readouterr().err


def test_a_file_that_reads_out_of_sight_is_not_given_another_models_replies(monkeypatch):
    code = "import os\nfrom ninja_agents import TextAgent\nos.path.exists('.env')\n"
    code += "way, left = os.environ['WAY'], iter(range(int(os.environ['LEFT'])))\n"
    Path("model.py").write_text(code + "a = TextAgent(lambda _: (next(left), way)[1], retries=0)")
    monkeypatch.setenv("WAY", "up")
    monkeypatch.setenv("LEFT", "4")
    with pytest.raises(ServiceError):
        evaluate("model.py", out="out", **OPTIONS)
    monkeypatch.setenv("WAY", "down")
    monkeypatch.setenv("LEFT", "99")
    played = evaluate("model.py", out="out", resume=True, **OPTIONS).rows
    assert {each for row in played for each in row.actions} == {1}


def test_another_model_is_not_given_the_replies():
    with pytest.raises(ServiceError):
        rows(Service(lambda call: call == 4), "out", model="a", retries=0)
    rows(service := Service(), "out", resume=True, model="b")
    assert len(service.paid) == CALLS


@pytest.mark.parametrize("left_out", [[], ["another"]])
def test_a_resume_says_what_it_assumes_and_assumes_it_only_until_the_end(left_out, capsys):
    for name in [*left_out, "ours"]:
        with pytest.raises(ServiceError, match="resume=True"):
            rows(Service(lambda call: call == 4), "out", resume=True, name=name, retries=0)
    for paid in (CALLS - 4, CALLS, CALLS):
        rows(service := Service(), "out", resume=True, name="ours")
        assert len(service.paid) == paid
        assert ("assumes that its model" in capsys.readouterr().err) == (paid < CALLS)


def test_an_object_plays_a_finished_evaluation_anew_and_never_mixes_the_two():
    ways = ["up"]  # We cannot see this change.
    service = Service(lambda call: call == CALLS + 2, reply=lambda prompt: ways[-1])
    rows(service, "out")
    ways.append("down")
    with pytest.raises(ServiceError):
        rows(service, "out", resume=True, retries=0)
    assert {x for row in rows(service, "out", resume=True) for x in row.actions} == {1}


def test_replies_are_not_kept_once_a_file_that_they_came_from_changes():
    code = "from ninja_agents import TextAgent\nfrom pathlib import Path\n"
    Path("model.py").write_text(
        code + "a = TextAgent(lambda _: Path('way').read_text(), concurrency=2)"
    )
    for action, way in enumerate(["up", "down"]):
        Path("way").write_text(way)
        played = evaluate("model.py", out="out", resume=True, **OPTIONS).rows
        assert {each for row in played for each in row.actions} == {action}


@pytest.mark.parametrize(
    "flags",
    ["", "--isolate --move-seconds 60", pytest.param("--workers 2", marks=pytest.mark.slow)],
)
def test_the_command_stops_at_an_outage_and_goes_on(flags, monkeypatch, capsys):
    Path("model.py").write_text(SCRIPT)
    command = f"evaluate model.py random {FLAGS} --out out {flags}".split()
    monkeypatch.setenv("DOWN_AT", "7")
    assert main(command) == 3
    printed = capsys.readouterr()
    assert "Unpicklable: 503. The evaluation has stopped. Add --resume" in printed.err
    assert "Win rate" not in printed.out
    monkeypatch.delenv("DOWN_AT")
    for _ in range(2):
        assert main([*command, "--resume"]) == 0
        assert len(Path("bill").read_text()) == CALLS


@pytest.mark.slow
@pytest.mark.posix
def test_a_kill_loses_no_reply(healthy):
    Path("model.py").write_text(SCRIPT)
    command = [sys.executable, "-m", "ninja_env", *f"evaluate model.py {FLAGS} --out out".split()]
    killed = subprocess.run(command, env={**os.environ, "DOWN_AT": "7", "KILL": "1"}, check=False)
    assert killed.returncode == -signal.SIGKILL
    resumed = evaluate("model.py", out="out", resume=True, **OPTIONS).rows
    assert [row.transcript for row in resumed] == [row.transcript for row in healthy]
    assert len(Path("bill").read_text()) == CALLS


def test_episodes_of_an_earlier_grammar_are_played_anew(capsys):
    Path("model.py").write_text(SCRIPT)
    evaluate(["model.py", "random"], out="out", **OPTIONS)
    log = Path("out/.resume/episodes.jsonl")
    lines = [line.split(" ", 1) for line in log.read_text().split("\n")[1:]]
    older = [(key, {**json.loads(text), "cause": "older"}) for key, text in lines]
    for _, values in older:
        del values["text_version"], values["invalid_regret"]
    log.write_text("".join(f"\n{key} {json.dumps(values)}" for key, values in older))
    resumed = evaluate(["model.py", "random"], out="out", resume=True, **OPTIONS).rows
    assert [row.cause == "older" for row in resumed] == [False] * 4 + [True] * 4


def test_trying_whether_it_fits_every_id_costs_nothing():
    service = Service()
    results = evaluate(
        TextAgent(service), suite="all", seeds=[0], settings={"max_episode_steps": 1}, regret=False
    )
    assert len(service.paid) == len(results.rows)
