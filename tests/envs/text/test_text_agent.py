"""`TextAgent`, by itself."""

import gymnasium as gym
import numpy as np
import pytest

from ninja_agents import TextAgent
from ninja_env import SettingError
from ninja_env.envs import DEFAULT_ID


def converse(replies, env_id=DEFAULT_ID, **keywords):
    """Return the agent after these replies, the prompts that it sent, and what it observed."""
    prompts, answers = [], iter(replies)
    env = gym.make(env_id, obs_mode="text")
    agent = TextAgent(lambda prompt: prompts.append(prompt) or next(answers), **keywords)(env)
    agent.seed(0)
    seen = [env.reset(seed=0)[0]]
    for _ in replies:
        seen.append(env.step(agent.predict(seen[-1])[0])[0])
    return agent, prompts, seen


def test_a_prompt_holds_the_rules_a_short_history_and_the_observation():
    replies = ["Go up.", "Go down.", "Go left.", "Go right."]
    agent, prompts, seen = converse(replies, history=2)
    assert all(each.startswith(gym.make(DEFAULT_ID).unwrapped.instructions()) for each in prompts)
    assert prompts[-1].endswith(f"Step 4\n{seen[3]}\nWhich action do you take?")
    assert [reply in prompts[-1] for reply in replies] == [False, True, True, False]
    assert agent.transcript == [
        {"prompt": prompt, "reply": reply, "action": action, "valid": True}
        for action, (prompt, reply) in enumerate(zip(prompts, replies, strict=True))
    ]


def test_chat_messages_hold_the_same():
    agent, prompts, seen = converse(
        ["up", None, "left", "up"], "Ninja/Timed-v0", chat=True, history=2
    )
    asked = [f"Step {at + 1}\n{obs}\nWhich action do you take?" for at, obs in enumerate(seen)]
    assert [tuple(message.values()) for message in prompts[-1]] == [
        ("system", agent.instructions),
        ("user", asked[1]),
        ("assistant", "(no reply)"),
        ("user", f"That named no one action. Played: wait\n\n{asked[2]}"),
        ("assistant", "left"),
        ("user", f"Played: left\n\n{asked[3]}"),
    ]


def test_a_new_episode_starts_with_no_history():
    agent, prompts, seen = converse(["Once, up.", "Twice, up."])
    kept = agent.transcript
    agent._agent.complete = lambda prompt: prompts.append(prompt) or "up"
    agent.predict(seen[0], episode_start=np.array([True]))
    agent.seed(1)
    agent.predict(seen[0])
    assert prompts[2] == prompts[3] == prompts[0]
    assert (len(kept), len(agent.transcript)) == (3, 1)


@pytest.mark.parametrize("reply", ["Hello!", "up or down", "", None, "\ud83d"])
def test_after_an_invalid_reply_it_waits_and_the_model_is_told(reply):
    agent, prompts, _ = converse([reply, "up"], "Ninja/Depths-v0")
    assert [(each["action"], each["valid"]) for each in agent.transcript] == [(4, False), (0, True)]
    assert "That named no one action. Played: wait" in prompts[1]
    assert prompts[1].encode()


def test_where_it_cannot_wait_the_seed_chooses():
    def actions():
        return [each["action"] for each in converse(["?"] * 6)[0].transcript]

    assert actions() == actions()
    assert len(set(actions())) > 1


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: TextAgent("gpt"), "pass a function from a prompt to a reply"),
        (lambda: TextAgent(str, history=-1), "history=-1"),
        (lambda: TextAgent(str, name=""), "name=''"),
        (lambda: TextAgent(str, chat="no"), "chat='no'"),
        (lambda: TextAgent(str, concurrency=0), "concurrency=0"),
        (lambda: TextAgent(str, retries=-1), "retries=-1"),
        (lambda: TextAgent(str)(gym.make(DEFAULT_ID)), "obs_mode='grid'.*obs_mode='text'"),
        (lambda: TextAgent(str)(gym.make_vec(DEFAULT_ID, obs_mode="text")), "plays one env"),
        (lambda: converse([{"content": "up"}]), "return the reply as a str"),
        (lambda: converse([])[0].predict(("text", {})), "pass the text that reset"),
    ],
)
def test_a_mistake_is_explained(mistake, message):
    with pytest.raises(SettingError, match=message):
        mistake()
