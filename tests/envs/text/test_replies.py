"""`parse_action`, on replies as models write them."""

import functools
import random
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ninja_env import SettingError
from ninja_env.envs import NinjaEnv
from ninja_env.envs.text import TEXT_VERSION, action_in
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
            "I’ll go up",  # noqa: RUF001
            "Let's move up!",
            "**Up**",
            "`up`",
            "Ｕｐ",  # noqa: RUF001
            "Go north!",
            "I move upwards",
            "I can't go left, so I go up.",
            "I will go up because right is a trap.",
            "Action: up",
            "action:up",
            "ACTION : UP.",
            "Action: [up]",
            'Action: "up"',
            "**Action:** Up",
            "**Action**: `up`",
            "**Action: up.**",
            "- Action: move_up",
            "### Action\nup",
            "**Action:**\n\nup",
            "Action:\n```text\nup\n```",
            "```\nAction: up\n```",
            "Action: up<|im_end|>",
            "Left is a wall.\r\n\r\nAction: up\r\n",
            "Left is a trap. **Action:** north",
            "Up: floor\nDown: wall\nLeft: a trap\nAction: up",
            "Thought: left is a wall. Action: up",
            "Analysis: left is a wall.\nAction: up",
            "Previous action: left\nAction: up",
            "The move is risky.\nAction: up",
            "Action: up\nFinal answer: up",
            "Action: up\nReason: I go there because left is a wall.",
            "Left is bad because it is a wall. Action: up. Reason: it is free.",
            "Action: up, because left is a wall.",
            "Action: up\nReason: Left is a wall. Up is free.",
            "Action: <up>",
            "Action: up\nReason: The exit is 2 north and 3 east.",
            '{"step":3,"action":"up"}',
            "Left is not safe. Here is my move:\nAction: up",
            "Next action: Up\n**Explanation:** the answer is simple, left is blocked.",
            "Final answer: \\boxed{up}",
            "Left is bad.\n$$\n\\boxed{\\text{up}}\n$$",
            "Left is bad.\n\\[\n\\boxed{up}\n\\]",
            "Left is bad. Therefore, the answer is \\(\\boxed{up}\\).",
            "I choose <action>up</action>",
            "<|begin_of_box|>up<|end_of_box|>",
            '{"action": "up", "confidence": 0.9}',
            "**Next move:** Head toward the exit.\n\nAction: up\n---",
            "I am at <x, y>.\nAction: up",
            "The answer is up.",
            "Left is bad. The answer is $\\boxed{\\text{up}}$.",
            "Left is bad. <action>up</action>",
            "<think>Left?</think>\n<answer>\nup\n</answer>",
            '{"reason": "left is a wall", "action": "up"}',
            'Here it is:\n```json\n{\n  "thought": "Not \\"left\\".",\n  "action": "up"\n}\n```',
            "<think>left? Action: right</think>\nup",
            "Action: left\nNo, a trap.\n</think>\n\nAction: up",
            "<think>Left.</think><think>\nAction: right\n</think>Up.",
            "<thinking><plan>\nAction: left\n</plan>\nAction: down\n</thinking>up",
        ],
        "down": [
            "Action: down\nPrevious action: up",
            '{"action": "down", "reason": "My last action: up hit a wall"}',
            "Action: down\n<reasoning>Up is a wall.</reasoning>",
            "[THINK]Maybe I should go left. No, a trap.[/THINK]Down",
            "analysisMaybe Action: left. No, a trap.assistantfinalAction: down",
        ],
        "right": [
            "Action: right\n\nReason for this action: left is a wall.",
            '{"reasoning": "Up is a wall, so left is the long way.", "next_action": "right"}',
            "{'action': 'move', 'direction': 'right'}",
            "Action: →",
            "Action: MoveRight",
            "Move to the right.",
            "east",
            "A wall is below me, so I will go right.",
        ],
    },
    "Timed": {"wait": ["Wait.", "I wait.", "Up is deadly.\nAction: wait"]},
    "Tabular": {"left": ["West", "Action: ←"], "up": ["I will go up."]},
    "Depths": {
        "pick up": ["I will pick it up.", "PICK_UP", "Action: pick-up", "Action: PickUp", "pickup"],
        "use 3": [
            "Use slot 3.",
            "- Slot 0: sword\n- Slot 3: 2 potions\nAction: use 3",
            "Action: **use 3**",
            "use(3)",
            "use3",
        ],
        "use 13": ["I'll use 13.", '{"action": "use", "slot": 13}'],
        "aim 2 left": ["Action: aim 2 west", '{"action": "aim", "slot": 2, "direction": "left"}'],
        "wait": ["I will wait."],
    },
    "Arena": {
        "up, fire left": [
            "Up, fire left.",
            "Action: up fire left",
            "Action: up (fire left)",
            "Action: up, fire left\nReason: a ghoul is on the left.",
            "Move: up\nFire: left\nAction: up, fire left",
            "I will move up. I will fire left.\nAction: up, fire left",
            "I will move up and fire left.",
            "Action: fire left, and go up",
            "Go north and shoot west.",
            "Ghouls are left and down.\nAction: up, fire left",
            '{"action": "up", "fire": "left"}',
            '{"move": "up", "action": "fire", "direction": "left"}',
        ],
        "wait, fire up": ["fire up", "Action: wait, fire up"],
        "up": ["Action: up", "Action: up\nPrevious action: fire left"],
        "wait": ["Action: wait"],
        "up, fire up": ["UP, FIRE UP"],
    },
    "Mission": {"act": ["Action: act", "I am on the key, so I will act."]},
}
REFUSED = {
    "Maze": {
        "no action": [
            *("", "42", "Action:", "Action: 0", "**", "{}", '{"action": 3}', '{"action": null}'),
            "I give up.",
            "I left.",
            "There is no potion left.",
            "The exit is 2 east.",
            "Left is a wall. Action: jump",
            "I pick up the potion.",
            "Action: jump, because left is a wall.",
            "Right, let me think about this.",
            "You are right, I made a mistake.",
            "Sorry, I can't help with that.",
            "thought: I should go up, but it is shut.\nmove: jump",
            "Previous action: up",
            "Bad action: up",
            "Reaction: up",
            '{"reason": "Action: up"}',
            '{"last_action": "up"}',
            "Action: turn left",
            "Action: up-left",
            "Action: northeast",
            "Action: ↗",
        ],
        "not meant": [
            "Do not go up.",
            "Here is what I must not do:\nAction: up",
            "**Never this:**\n<action>up</action>",
            "Action: up\nReason: Oops, that is a trap, so I go down.",
            "Action: up\nReason: That is a trap, so I go down.",
            "Action: up\nReason: south is better.",
            "Action: up, because that is a trap and I should go down.",
            "I won't go up.",
            "Action: not up",
            "Action: ~~up~~",
            "Action: up?",
            "Action: up ❌",
            "Should I go up?",
            "If it is free, I will go up.",
            "I would go up.",
            "I must not answer Action: up",
            "I need a line, e.g. Action: up",
            "Never <action>up</action>",
            "Action: left\nNo, that is a trap.",
            "Action: left\nCorrection: right",
            "Action: left\nReason: sorry, I meant right.",
            "Action: left\nThought: That is a wall, I should go right.",
            "Action: west\nReason: I choose east.",
            "Action: up because it is near. That is a trap. Action: left.",
            "I will go up because it is near. That is a trap.",
            "Action: up\nReason: it is near. That is a trap. I will go left.",
            "Action: up\nReason: it is near. That is a trap. Action: left.",
            "Action: left\nReason: it is near. Actually, right is better.",
            "There is a wall, so up is blocked. Moving down.",
        ],
        "several": [
            *(
                "up or down",
                "up, left",
                "up\ndown",
                "up up",
                "Action: up/left",
                "Action: up (or left)",
            ),
            "I will go up, then left.",
            "It is free. I will go up.\nNext move: left",
            "up\n\nStep 2\nWhich action do you take?\nAction: left",
            "I will go up. Then I will go left.",
            "Actions: up; down; left; right",
            "Action: up\nAction: left",
            "Action: left\nNo, that is a wall.\nAction: up",
            "Action: up\nMy next move: right",
            "Action: up\n\nStep 2\nWhich action do you take?\nAction: left",
            '{"action": "up", "action": "left"}',
            '{"action": "up", "step": "left"}',
            "Action: <up> <left>",
            '{"action": "up", "direction": "left"}',
            '{"action": ["up", "left"]}',
            '{"action": "up"}\n{"action": "left"}',
            '{"options": [\n{"action": "up"}',
        ],
        "cut off": [
            "Okay, the exit is south of me. So I should go down. But that cell might be a",
            "Okay, the exit is south of me. I will go down.",
            "Let me list them.\nUp",
            "Okay, the exit is south. My next move is down",
            "Reasoning: Hmm. The answer is up.",
            "The hound is near, so I will go right",
            "I will go up because the",
            "I will go up,",
            "Up...",
            "Action: up\nReason: the exit is to the",
            "Action: up\n<think>But",
            '{"action": "up", "reason": "the',
            "<action>up",
        ],
        "a thought": [
            "<think>I could go left, but",
            "<think>up</think>",
            "Action: up</think>",
            "Thought: it is free, so I will go up.",
            "> Action: up",
            "(Action: up)",
            "(thinking: maybe. Action: up)",
            *(
                f"{mark}\nAction: up"
                for mark in ("<思考>", "【思考】", "< think >", "&lt;think&gt;")
            ),
            "<musing>\nAction: up",
            "<musing>\nAction: up\n</musing>",
            '<think effort="high">\nAction: up',
            "<!--\nAction: up",
            "```thinking\nAction: up\n```",
            "thought\nAction: up",
        ],
    },
    "Timed": {"no action": ["Wait, let me think.", "Wait,", "Wait...", "Wait, up", "Wait. Left"]},
    "Depths": {
        "no action": ["use", "use 99", "use -1", "use 1.5", "use 1 2", "aim left", "aim 99 left"],
        "in halves": ["Slot: 2\nAction: left", "Aim: 2\nAction: left", "Action: throw\nMove: left"],
        "with an item": ["Throw: 2\nAction: left", "Item: 2\nAction: left"],
        "another verb": ["Action: throw 2 left", "Action: zap left", "Action: pick up 2"],
        "several": ["use 3 and drop 3", '{"action": "left", "slot": 2}', "Action: left\nSlot: 2"],
    },
    "Arena": {
        "several": ["fire left and fire up", "up and left, fire down", "up, left", "Action: fire"],
        "in halves": [
            "Action: up\nFire: left",
            "Fire: left\nAction: up",
            "- **Shoot:** west\n- **Action:** up",
            "Movement: up\nAction: fire left",
            "Move - up\nAction: fire left",
            "Move up and fire left.\nAction: up",
            "Action: fire up and left",
            "Move: up\nAction: fire left",
            "<action>up</action><fire>left</fire>",
            '{"action": "fire", "move": "left"}',
            "I fire left, so I go up.",
            "Action: fire up left",
            "Action: up\nReason: it is safe, and I fire left.",
            "I move up.\nAction: fire left",
            "Shoot direction: left\nAction: up",
            "Action: up\nReason: it is safe. Fire left.",
            "Right, I will fire left.",
        ],
    },
    "Mission": {"no action": ["Action", "I will act on it later.", "Action: activate"]},
}
THOUGHT_MARKS = [
    ("<think>", "</think>"),
    ("<Thinking>", "</Thinking>"),
    ("<seed:think>", "</seed:think>"),
    ("<scratchpad>", "</scratchpad>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|channel>thought\n", "<channel|>"),
    ("analysis", "assistantfinal"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("Thinking...\n", "\n...done thinking.\n"),
]


def cases(table):
    return [(key, reply) for key, replies in table.items() for reply in replies]


def read(name, reply):
    """The name of the action, or ``None`` for a refusal that says how to reply."""
    env = env_of(name)
    try:
        return env.layout.actions[env.parse_action(reply)]
    except SettingError as error:
        assert 'only "Action:" and one of' in str(error)  # noqa: PT017
        return None


@pytest.mark.parametrize("name", UNDERSTOOD)
def test_clear_replies_are_understood(name):
    assert [x for x in cases(UNDERSTOOD[name]) if read(name, x[1]) != x[0]] == []


@pytest.mark.parametrize("name", REFUSED)
def test_the_rest_are_refused(name):
    assert [reply for _, reply in cases(REFUSED[name]) if read(name, reply)] == []


@pytest.mark.parametrize("env_id", IDS)
def test_every_action_is_found_by_its_name_and_none_in_an_echo_of_the_prompt(env_id):
    env = env_of(env_id)
    for name in env.layout.actions:
        for reply in (name, f"I choose {name}.", f"Up is bad.\nAction: {name.upper()}"):
            assert read(env_id, reply) == name
    assert read(env_id, env.instructions()) is None


def musing(rng, actions):
    """A few sentences about moves that are not made."""
    forms = ["I will go {}.", "Action: {}", "Maybe {}?", "**{}**", "{}", '{{"action": "{}"}}']
    chosen = (rng.choice(forms).format(rng.choice(actions)) for _ in range(3))
    return "Let me see. " + rng.choice([" ", "\n"]).join(chosen) + "\nNo, that is a trap."


@pytest.mark.parametrize("name", ["Timed", "Arena", "Depths"])
def test_a_thought_is_never_the_answer_wherever_it_is_cut_off(name):
    rng, actions = random.Random(0), env_of(name).layout.actions
    for start, end in THOUGHT_MARKS:
        thought, answer = musing(rng, actions), rng.choice(actions)
        for opening in (start, ""):
            assert read(name, f"{opening}{thought}{end}Action: {answer}") == answer
            assert read(name, f"{opening}{thought}{end}") is None
        whole = start + thought + end
        assert [cut for cut in range(len(whole)) if read(name, whole[:cut])] == []


def test_an_unmarked_thought_is_read_only_if_it_is_cut_just_after_a_labelled_answer():
    rng, actions = random.Random(1), env_of("Maze").layout.actions
    for thought in (musing(rng, actions) for _ in range(20)):
        for cut in (thought[:end] for end in range(len(thought) + 1)):
            if action := read("Maze", cut):
                assert cut.rstrip().endswith((f"Action: {action}", f'"action": "{action}"}}'))


@pytest.mark.parametrize("name", ["Maze", "Arena", "Depths"])
def test_a_stray_word_in_an_answer_never_changes_the_move(name):
    rng, actions = random.Random(2), env_of(name).layout.actions
    for _ in range(300):
        words = rng.choice(actions).split()
        stray = rng.choice(["not", "or", "then", "maybe", "throw", "99", "?", "never", "¬", "/"])
        words.insert(rng.randint(0, len(words)), stray)
        assert read(name, f"Action: {' '.join(words)}") is None


@pytest.mark.parametrize(
    "part",
    [
        "\n",
        " ",
        "*",
        "<",
        "a",
        "{\n",
        '{"a": "',
        "Action: ",
        "Action\n",
        "<action>",
        "a, so I ",
        " because a",
    ],
)
def test_a_flood_is_refused(part):
    for size in (40_000, 1_000_000):  # A pattern that backtracks would hang on the first.
        assert read("Arena", part * (size // len(part)) + "x") is None


def test_new_instructions_come_with_a_new_version():
    text = "".join(env_of(name).instructions() for name in ("Maze", "Tiny", "Arena", "Depths"))
    assert (TEXT_VERSION, zlib.crc32(text.encode())) == (2, 1146191568)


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
        *((f"Hmm.\nAction: {name}", name) for name in OWN),
        ("Action: ÖFFNEN.", "öffnen"),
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
