"""The real OpenAI client, TRL, OpenEnv and Inspect AI, with models and servers of our own."""

import gc
import itertools
import json
import subprocess
import sys
import threading
import time
import urllib.request
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import gymnasium as gym
import psutil
import pytest

from ninja_agents import TextAgent
from ninja_agents.evaluation import evaluate
from ninja_agents.solver import solve
from ninja_env.cli import main
from ninja_env.envs import DEFAULT_ID
from processes import TESTS

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("default")]
CORRIDOR = {"level": "#######\n#^^@.>#\n#######", "max_episode_steps": 4}
SHORT = {"max_episode_steps": 4}


@pytest.fixture(autouse=True)
def _quiet_and_in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    monkeypatch.setenv("CI", "1")  # TRL heeds this even if the Hub's client has read its variables.
    monkeypatch.setenv("GRADIO_ANALYTICS_ENABLED", "False")
    monkeypatch.delenv("INSPECT_TELEMETRY", raising=False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    yield
    gc.collect()  # A warning about what these libraries leave open would fail some later test.


def choice_for(messages):
    """What our model says, and why it stops."""
    choices = [(f"Action: {way}", "stop") for way in ("up", "down", "left", "right")]
    choices += [("", "stop"), (None, "stop"), ("Action: up", "length")]
    return choices[zlib.crc32(messages[-1].encode()) % len(choices)]


def expected_rows(seeds):
    def complete(messages):
        text, reason = choice_for([each["content"] for each in messages])
        return text if reason == "stop" else None

    return evaluate(TextAgent(complete, chat=True), seeds=seeds, settings=SHORT).rows


class Completions(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        fault = next(server.faults, None)
        if fault == "timeout":
            self.rfile.read()  # until the client gives up
            return
        text, reason = choice_for([each["content"] for each in request["messages"]])
        choice = {"message": {"role": "assistant", "content": text}, "finish_reason": reason}
        body = json.dumps({"choices": [] if fault else [choice]}).encode() * (fault != "no body")
        server.paid += [request] * (not fault)
        self.send_response(fault if isinstance(fault, int) else 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def test_the_example_survives_a_poor_service_and_an_outage(monkeypatch):
    monkeypatch.setattr("ninja_agents.text.service._FIRST_PAUSE", 1e-3)
    monkeypatch.setattr(ThreadingHTTPServer, "request_queue_size", 64)
    example = (TESTS.parent / "examples" / "language_service.py").read_text()
    Path("model.py").write_text(example.replace("timeout=300", "timeout=5"))
    command = "evaluate model.py --seeds 0:20 --set max_episode_steps=4 --out out --resume"
    with ThreadingHTTPServer(("127.0.0.1", 0), Completions) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "none")
        monkeypatch.setenv("MODEL", "ours")
        try:
            server.paid, server.faults = [], itertools.chain([None] * 30, itertools.repeat(503))
            assert main(command.split()) == 3
            assert not Path("out/summary.json").exists()
            faults = [429, "timeout", "no choices", "no body", 500]
            server.faults = iter([each for fault in faults for each in (fault, *[None] * 9)])
            assert main(command.split()) == 0
        finally:
            server.shutdown()
    lines = map(json.loads, Path("out/transcripts.jsonl").read_text().splitlines())
    expected = [each for row in expected_rows(range(20)) for each in row.transcript]
    assert [{key: line[key] for key in expected[0]} for line in lines] == expected
    assert (len(server.paid), next(server.faults, None)) == (len(expected), None)


def test_inspect_scores_as_an_evaluation_does():
    import inspect_ai
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    from ninja_agents.adapters.inspect_ai import ninja

    def answer(messages, *_):
        text, reason = choice_for([each.text for each in messages])
        output = ModelOutput.from_content(
            "ours", text or "", reason.replace("length", "max_tokens")
        )
        output.usage = ModelUsage(total_tokens=1)  # To count them, it would download a tokenizer.
        return output

    def run(task, outputs, **options):
        model = get_model("mockllm/ours", custom_outputs=outputs, memoize=False)
        return inspect_ai.eval(task, model, display="none", log_dir="logs", **options)[0]

    log = run(ninja(DEFAULT_ID, seeds="0:5", settings=SHORT), answer)
    rows = expected_rows(range(5))
    assert {x.metadata["seed"]: x.scores["episode"].value for x in log.samples} == {
        x.seed: {
            "won": x.won,
            "reward": x.total_reward,
            "replies": x.steps,
            "invalid_replies": x.invalid_replies,
        }
        for x in rows
    }
    means = {score.name: score.metrics["mean"].value for score in log.results.scores}
    assert means["invalid_replies"] == sum(row.invalid_replies for row in rows) / 5 > 0

    def right(*_):
        output = ModelOutput.from_content("ours", "Action: right")
        output.usage = ModelUsage(total_tokens=10, output_tokens=10)
        return output

    corridor = ninja(seeds=[0], settings=CORRIDOR, reward="regret")
    for limit, reward, replies in [(None, 0, 2), (15, -1, 1)]:
        (sample,) = run(corridor, right, token_limit=limit).samples
        scores = {"won": reward + 1, "reward": reward, "replies": replies, "invalid_replies": 0}
        assert sample.scores["episode"].value == scores
    page = (TESTS.parent / "docs" / "language-models.md").read_text("utf-8")
    (code,) = (x for x in page.split("```") if "@task" in x)
    Path("task.py").write_text(code.removeprefix("py"))
    assert run("task.py", right, limit=1).status == "success"
    down = run(corridor, lambda *_: 1 / 0)
    assert (down.status, [sample.scores for sample in down.samples]) == ("error", [{}])


def test_openenv_serves_separate_sessions_on_loopback():
    from openenv.core import GenericEnvClient

    code = "from ninja_agents.adapters.openenv import serve; serve(port=0, reward='regret')"
    server = subprocess.Popen([sys.executable, "-c", code])
    try:
        process = psutil.Process(server.pid)
        while not (open_ports := [x for x in process.net_connections() if x.status == "LISTEN"]):
            assert server.poll() is None
            time.sleep(0.1)
        ((host, port),) = (each.laddr for each in open_ports)
        assert host == "127.0.0.1"
        url = f"http://{host}:{port}"
        with urllib.request.urlopen(f"{url}/ninja/splits") as response:
            assert {each["name"] for each in json.load(response)} == {"train", "validation", "test"}
        with GenericEnvClient(url).sync() as first, GenericEnvClient(url).sync() as second:
            for client, split, keywords in [
                (first, "train", {}),
                (second, "test", {"split": "test"}),
            ]:
                env = gym.make("Ninja/Tiny-v0", obs_mode="text", split=split)
                assert env.reset(seed=1)[0] in client.reset(seed=1, **keywords).observation["text"]
            lost = second.step({"message": "Hmm."})
            assert (lost.done, lost.observation["valid"]) == (True, False)
            assert lost.reward == pytest.approx(-solve(env).win_probability)
            moved = first.step({"message": "Action: up"})
            assert (moved.done, moved.observation["valid"]) == (False, True)
            assert moved.observation["text"].startswith("Played: up\n\nStep 2")
            assert first.state()["step_count"] == 1
            with pytest.raises(RuntimeError, match="call reset"):
                second.step({"message": "up"})
            with pytest.raises(RuntimeError, match="splt"):
                second.reset(splt="test")
    finally:
        server.kill()
        server.wait()


def test_trl_calls_the_tool_and_learns_from_the_regret():
    import torch
    from datasets import Dataset
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers
    from transformers import PreTrainedTokenizerFast, Qwen2Config, Qwen2ForCausalLM
    from trl import GRPOConfig, GRPOTrainer
    from trl.chat_template_utils import qwen2_5_chat_template

    from ninja_agents.adapters.trl import environment_factory

    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    letters = Tokenizer(models.BPE({letter: at for at, letter in enumerate(alphabet)}, []))
    letters.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    letters.decoder = decoders.ByteLevel()
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=letters, eos_token="<|im_end|>", pad_token="<|endoftext|>"
    )
    tokenizer.chat_template = qwen2_5_chat_template
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1}
    heads = {"num_attention_heads": 1, "num_key_value_heads": 1}
    model = Qwen2ForCausalLM(Qwen2Config(vocab_size=len(tokenizer), **sizes, **heads))
    before = model.lm_head.weight.detach().clone()
    # Random weights would never call a tool. One rollout wins, and the other stops after a step.
    call = '<tool_call>\n{"name": "play", "arguments": {"action": "right"}}\n</tool_call>'
    turns, seen = iter([[call, call], [call, "I give up."], ["Done."]]), []

    def generate(input_ids, **_):
        seen.append(tokenizer.decode(input_ids[0]))
        texts = [text + tokenizer.eos_token for text in next(turns)]
        said = tokenizer(texts, padding=True, padding_side="right", return_tensors="pt")
        return torch.cat([input_ids, said.input_ids], dim=1)

    model.generate = generate
    trainer = GRPOTrainer(
        model,
        processing_class=tokenizer,
        train_dataset=Dataset.from_dict({"seed": range(2)}),
        environment_factory=environment_factory(settings=CORRIDOR, reward="regret"),
        args=GRPOConfig(
            "out",
            max_steps=1,
            num_generations=2,
            per_device_train_batch_size=2,
            max_completion_length=2000,
            learning_rate=0.01,
            use_cpu=True,
            bf16=False,
            logging_steps=1,
            save_strategy="no",
        ),
    )
    trainer.train()
    assert [each.get_reward() for each in trainer.environments] == [0, -1]
    assert trainer.state.log_history[0]["reward"] == -0.5
    assert "Call the tool play" in seen[0]
    assert "You have won." in seen[-1]
    assert not torch.equal(before, model.lm_head.weight)
