"""`parse_action`, on replies as models write them."""

import functools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ninja_env import SettingError
from ninja_env.envs import NinjaEnv
from ninja_env.envs.text import action_in
from trajectories import IDS


@functools.cache
def env_of(name):
    return NinjaEnv(name if "/" in name else f"Ninja/{name}-v0")


UNDERSTOOD = {
    "Maze": {
        "up": [
            "up",
            " UP\n",
            "I will go up.",
            "**Up**",
            "`up`",
            "Ｕｐ",  # noqa: RUF001
            "up up up",
            "Go north!",
            "I move upwards",
            "Action: up",
            "**Action:** Up",
            "### Action\nup",
            "Action:\n```text\nup\n```",
            "The exit is left, but a wall is there.\n\nAction: up",
            "Action: left\nNo, that is a wall.\nAction: up",
            "Action: up, because left is a wall",
            "Action: up (left is blocked)",
            "Action: up\nReason: left and right are walls.",
            "Action: move up to reach the potion on the left",
            "Final answer: \\boxed{up}",
            "Left is bad. <action>up</action> Right is worse.",
            '{"thought": "left is a wall", "action": "up", "next": "right"}',
            "<think>left? Action: right</think>\nup",
            "Left is a wall and right is a trap, so I go up.",
            "Left is a wall. I’ll go up because right is a trap.",  # noqa: RUF001
            "Wait, the hound is 2 east and 1 south. Let's go up.",
            "I will not go left. I will go up.",
            "I can't go left, only up",
            "Up instead of down.",
            "I will go up right now.",
            "All right, up.",
            "Up is the right move.",
            "I have 3 health left and go up",
            "With no more enemies left I go up",
            "Left and right are walls.\nup",
            "up\n\nLeft and right are walls.",
            "Of left and up, **up** is safer.",
            "The best move is up, as down is a dead end.",
            "My action is based on the map. I will go up.",
            "Action: Attack the hound (up)",
            "Action: up\n\nThis action is safe since left is a wall.",
            "Action: up\nMy next move: right",
            "Next action: Up\nExplanation: the answer is simple, left is blocked.",
            "Sure! Here's my move:\n\nUp",
            "That's right. Up.",
        ],
        "right": ["I go right now.", "east", "Move 1 east.", "Go right and pick up the potion."],
    },
    "Depths": {
        "pick up": [
            "pick up",
            "I will pick it up.",
            "PICK_UP",
            "Action: pick-up",
            "Pick up the key",
            "I pick up the potion.",
        ],
        "up": ["up", "I go up to buy a potion."],
        "use 3": ["use 3", "Use slot 3.", "Action: **use 3**", "use(3)", "use3"],
        "use 13": ["I'll use 13."],
        "aim 2 left": ["aim 2 left", "Aim slot 2 to the left.", "Action: aim 2 west"],
        "wait": ["I will wait."],
    },
    "Arena": {
        "up, fire left": [
            "Up, fire left.",
            "Action: up, fire left",
            "I will move up and fire left.",
            "Fire left while moving up",
            "Go north and shoot west.",
            "Ghouls are left and down.\nup, fire left",
        ],
        "wait, fire up": ["fire up", "I will stand still and shoot up", "Action: wait, fire up"],
        "up": ["Action: up"],
        "up, fire up": ["UP, FIRE UP"],
    },
    "Mission": {"act": ["Action: act", "I am on the key, so I will act."]},
}
REFUSED = {
    "Maze": {
        "names no action": [
            "",
            "42",
            "I give up.",
            "There is no potion left.",
            "Upset, I take the leftovers.",
            "Do not go up.",
            "The exit is 2 east.",
            "Left is a wall. Action: jump",
            "I pick up the potion.",
            "<think>I could go left, but",
            "Action: jump, because left is a wall",
            "You are right, I made a mistake.",
            "Let me sum up the situation.",
            "Sorry, I can't help with that.",
        ],
        "ambiguous": [
            "up or down",
            "up, left",
            "up\ndown",
            "Action: up or left",
            "I could go up. I could go down.",
            "I will go up, then left.",
            "I will go up. Then I will go left.",
            "Actions: up; down; left; right",
        ],
    },
    "Depths": {
        "names no action": ["use", "use 99", "aim left", "Wait, let me think."],
        "ambiguous": ["use 3 and drop 3", "aim 99 left"],
    },
    "Arena": {"ambiguous": ["fire left and fire up", "up and left, fire down"]},
}


def cases(table):
    return [
        (name, key, reply)
        for name, groups in table.items()
        for key, replies in groups.items()
        for reply in replies
    ]


@pytest.mark.parametrize(("name", "action", "reply"), cases(UNDERSTOOD))
def test_a_reply_is_understood(name, action, reply):
    env = env_of(name)
    assert env.layout.actions[env.parse_action(reply)] == action


@pytest.mark.parametrize(("name", "problem", "reply"), cases(REFUSED))
def test_a_reply_is_refused(name, problem, reply):
    with pytest.raises(SettingError, match=f"{problem}.*one of 'up"):
        env_of(name).parse_action(reply)


@pytest.mark.parametrize("env_id", IDS)
def test_every_action_is_found_by_its_name(env_id):
    env = env_of(env_id)
    for action, name in enumerate(env.layout.actions):
        for reply in (name, f"I choose {name}.", f"Up is bad.\nAction: {name.upper()}"):
            assert env.parse_action(reply) == action


OWN = (
    "öffnen",
    "开门",
    "+",
    "cast_spell",
    "go to bed",
    "north",
    "do not move",
    "a",
    "A",
    "so long",
    "give up",
)


@pytest.mark.parametrize(
    ("reply", "action"),
    [
        *((name, name) for name in OWN),
        *((f"Hmm.\nAction: {name}", name) for name in OWN if name.lower() != "a"),
        ("Ich will ÖFFNEN.", "öffnen"),
        ("我要开门了", "开门"),
        ("I will cast spell.", "cast_spell"),
        ("I will go north.", "north"),
    ],
)
def test_a_users_names_are_found(reply, action):
    assert OWN[action_in(reply, OWN)] == action


@pytest.mark.parametrize("reply", [None, 3, b"up", ["up"]])
def test_only_text_is_read(reply):
    with pytest.raises(SettingError, match="as a str"):
        env_of("Maze").parse_action(reply)


WORDS = ["up", "fire", "aim", "2", "Action:", "\n", "not", "**", "I will", ",", ".", "east"]


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3)), st.sampled_from(list(UNDERSTOOD)))
def test_any_text_gives_an_action_or_our_error(words, name):
    env = env_of(name)
    try:
        action = env.parse_action(" ".join(words))
    except SettingError:
        return
    assert action in env.action_space
