"""What a game declares for shared code: symmetries, item slots, wording and training defaults."""

import json
import pickle
from dataclasses import asdict, replace

import numpy as np
import pytest
import safetensors.numpy
import torch
from stable_baselines3 import PPO

import ninja_agents
from ninja_agents.trained import Weights, pretrained_path
from ninja_agents.training import TrainConfig, resume, train
from ninja_agents.training.plan import RunPlan
from ninja_env import SettingError, register_game
from ninja_env.engine import ExitTile, Game, Keyword
from ninja_env.envs import PRESETS, NinjaEnv, bindings_of, migrated
from ninja_env.envs.symmetries import parts_of
from ninja_env.games.arena import ArenaGame
from ninja_env.games.depths import DepthsGame
from ninja_env.games.maze import FogGame, MazeGame
from tiny_runs import OPTIONS

ID = "Test/Declared-v0"
OUR_IDS = [env_id for env_id in PRESETS if env_id.startswith("Ninja/")]
OLD_FIELDS = ("actions", "planes", "stats", "view", "height", "width", "hide")
DASHES = ("dash n", "dash s", "dash w", "dash e")
EATS = ("eat a", "eat b")
POCKETS = [{"kind": f"pocket_{x}", "actions": {f"eat {x}": "eat X"}} for x in "ab"]


class Room(Game):
    pieces = (ExitTile,)
    keywords = {"size": Keyword(7, 5, 9)}

    def draw(self, level):
        room = level.room(1, 1, 5, 5)
        level.put_player(room)
        level.put(ExitTile(), room)

    def report(self, sheet):
        player, (gate,) = self.dungeon.player, self.dungeon.find(ExitTile)
        sheet.put("gate_east", (gate.x - player.x) / 7)
        sheet.put("gate_south", (gate.y - player.y) / 7)
        sheet.put("pocket_a", 3 / 64)
        sheet.put("pocket_b", self.steps % 3 / 64)


def declare(*actions, base=Room, **declared):
    game = type("Mine", (base,), {"actions": (*base.actions, *actions), **declared})
    register_game(ID, game, max_episode_steps=12)
    return NinjaEnv(ID)


def kind_of_network():
    return RunPlan.of(TrainConfig(env=ID)).network.kind


def trained(folder, **options):
    return train(TrainConfig(env=ID, **{**OPTIONS, **options}), folder, quiet=True)


def test_the_moves_and_waiting_need_no_declaration():
    layout = declare("wait").layout
    assert layout.mirrored == ("up", "down", "right", "left", "wait")
    assert layout.transposed == ("left", "right", "up", "down", "wait")
    assert kind_of_network() == "symmetric"


@pytest.mark.parametrize("name", ["pickup", "pick up", "act", "use 0", "up, fire up"])
def test_an_actions_name_makes_no_difference(name):
    declare(name)
    assert kind_of_network() == "plain"
    assert declare(name, symmetries={"actions": [name]}).layout.mirrored[-1] == name
    assert kind_of_network() == "symmetric"


def test_groups_turn_as_the_moves_do_and_pairs_swap():
    layout = declare(
        *DASHES, "veer", "sheer", symmetries={"actions": [DASHES, ("veer", "sheer")]}
    ).layout
    assert layout.mirrored[4:] == ("dash n", "dash s", "dash e", "dash w", "sheer", "veer")
    assert layout.transposed[4:] == ("dash w", "dash e", "dash n", "dash s", "sheer", "veer")


def test_a_key_steers_if_its_action_is_declared_to_have_a_direction():
    controls = {"w": "dash n", "q": "give up"}
    symmetries = {"actions": [DASHES, "give up"]}
    bindings = bindings_of(declare(*DASHES, "give up", symmetries=symmetries).game, controls)
    assert [bindings[key].steers for key in ("up", "w", "q")] == [True, True, False]


def test_parts_have_keys_whatever_the_action_is_called():
    parts = {"hop": ("wait", "jump"), "leap": ("up", "jump")}
    env = declare("wait", *parts, action_parts=parts, tick_ms=100, controls={"j": "jump"})
    keys = {action: keys for keys, action in env.get_keys_to_action().items()}
    assert (keys[5], keys[6]) == ((ord("j"),), (ord("j"), *keys[0]))


def test_new_parts_keep_the_inherited_ones_even_if_those_actions_are_dropped():
    parts = {"flail": ("fire up", "fire down")}
    game = declare("flail", base=ArenaGame, action_parts=parts).game
    assert parts_of(game) == {**parts_of(NinjaEnv("Ninja/Arena-v0").game), **parts}
    few = ("wait", "wait, fire left", "wait, fire right", "flail")
    register_game(ID, type("Few", (ArenaGame,), {"actions": few, "action_parts": parts}))
    assert NinjaEnv(ID).layout.actions == few


def test_a_trained_network_follows_a_users_goal_groups_and_slots(tmp_path):
    symmetries = {"goal": "gate", "actions": [DASHES, *EATS]}
    env = declare(*DASHES, *EATS, symmetries=symmetries, item_slots=POCKETS)
    run = trained(tmp_path / "run")
    obs = {"grid": env.reset(seed=0)[0]["grid"], "stats": np.float32([0.4, 0.1, 3 / 64, 1 / 64])}
    policy = PPO.load(run.model).policy

    def odds(grid, stats):
        given = policy.obs_to_tensor({"grid": grid.copy(), "stats": stats})[0]
        with torch.no_grad():
            return policy.get_distribution(given).distribution.probs[0].numpy()

    in_numpy = ninja_agents.load(run.last_weights, env).appraise(obs).probabilities
    assert in_numpy == pytest.approx(odds(**obs), abs=1e-6)
    policy.features_extractor.symmetry_bias.data.zero_()
    usual = odds(**obs)
    assert len(set(usual)) == len(usual)
    mirrored = odds(obs["grid"][:, :, ::-1], obs["stats"] * np.float32([-1, 1, 1, 1]))
    assert mirrored == pytest.approx(usual[[0, 1, 3, 2, 4, 5, 7, 6, 8, 9]], abs=1e-7)
    swapped = odds(obs["grid"], obs["stats"][[0, 1, 3, 2]])
    assert swapped == pytest.approx(usual[[*range(8), 9, 8]], abs=1e-7)
    assert "dash e; eat X\n" in env.instructions()


@pytest.mark.parametrize(
    "slots", [[{"kind": "pocket_a"}], [{"kind": "gate_east", "place": "shop", "worn": "pocket_a"}]]
)
def test_slots_need_no_actions_and_bear_any_value(slots, tmp_path):
    env = declare(item_slots=slots)
    agent = ninja_agents.load(trained(tmp_path / "run").last_weights, env)
    assert agent.appraise(env.reset(seed=0)[0]).probabilities.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("declared", "words"),
    [
        ({"symmetries": ["eat a"]}, "use a dict"),
        ({"symmetries": {"gaol": "gate"}}, "Did you mean 'goal'"),
        ({"symmetries": {"goal": "exit"}}, "NAME_east.* 'exit'.*Choose from: gate"),
        ({"symmetries": {"heading": "gate_east"}}, "Did you mean 'gate'"),
        ({"symmetries": {"actions": "eat a"}}, "Expected `array`"),
        ({"symmetries": {"actions": ["eat a", "eat c"]}}, "Unknown action 'eat c'"),
        ({"symmetries": {"actions": ["eat a"]}}, "'eat b' has no mirror image"),
        ({"symmetries": {"actions": [EATS, "eat a"]}}, "list each action once"),
        ({"symmetries": {"actions": [*EATS, "up"]}}, "not the moves"),
        ({"symmetries": {"actions": [[], *EATS]}}, "group of four"),
        ({"action_parts": {"eat c": ["up"]}}, "Unknown action 'eat c'"),
        ({"action_parts": {"eat a": "up"}}, "Expected `array`"),
        ({"item_slots": POCKETS[0]}, "Expected `array`"),
        ({"item_slots": [{}]}, "missing required field `kind`"),
        ({"item_slots": [{"kind": "pocket"}]}, "Unknown stat 'pocket'"),
        ({"item_slots": [{"kind": "pocket_a", "wron": "x"}]}, "Did you mean 'worn'"),
        ({"item_slots": [{"kind": "pocket_a", "place": "hat"}]}, "'hat'"),
        ({"item_slots": [{"kind": "pocket_a", "actions": ["eat a"]}]}, "Expected `object`"),
        ({"item_slots": [POCKETS[0], POCKETS[0]]}, "earlier slot: 'eat a'"),
        ({"item_slots": [{"kind": "pocket_a", "actions": dict.fromkeys(EATS, "x")}]}, "a verb"),
    ],
)
def test_a_wrong_declaration_is_refused(declared, words):
    with pytest.raises(SettingError, match=rf"Mine\.{next(iter(declared))}.*{words}"):
        declare(*EATS, **declared)


def test_a_subclass_inherits_and_may_drop_what_ours_declares():
    assert declare(base=ArenaGame).layout == NinjaEnv("Ninja/Arena-v0").layout
    more = {"actions": [*DepthsGame.symmetries["actions"], "pray"]}
    layout = declare("pray", base=DepthsGame, symmetries=more).layout
    assert (layout.heading, layout.mirrored[-1], len(layout.item_slots)) == ("heading", "pray", 23)
    assert declare("pray", base=DepthsGame).layout.mirrored == ()
    assert declare(base=MazeGame, symmetries={"goal": None}).layout.goal == ""
    declare(base=MazeGame, report=lambda self, sheet: sheet.put("luck", 0.5))
    assert kind_of_network() == "symmetric"


@pytest.mark.parametrize("env_id", [x for x in OUR_IDS if pretrained_path(x).exists()])
def test_older_layouts_get_just_what_our_games_declare(env_id):
    layout = NinjaEnv(env_id).layout
    assert Weights.load(pretrained_path(env_id)).record.network.layout == layout
    old = replace(layout)
    for name in vars(layout).keys() - OLD_FIELDS:
        del vars(old)[name]
    assert pickle.loads(pickle.dumps(old)) == layout
    assert migrated(asdict(layout)) == asdict(layout)


class Old(Room):
    actions = (*Room.actions, "pick up")
    symmetries = {"goal": "exit", "actions": ["pick up"]}

    def report(self, sheet):
        sheet.put("exit_east", -0.5)
        sheet.put("exit_south", 0.7)


def test_an_older_run_keeps_the_symmetries_that_its_names_gave_it(tmp_path, monkeypatch):
    register_game(ID, Old, max_episode_steps=12)
    env = NinjaEnv(ID)
    run = trained(tmp_path / "run")
    obs = env.reset(seed=0)[0]
    before = ninja_agents.load(run.last_weights, env).appraise(obs).probabilities
    for path in (run.last_weights, run.checkpoint):
        weights = Weights.load(path)
        header = json.loads(weights.record.to_json()) | {"version": 3}
        header["network"]["layout"] = {x: header["network"]["layout"][x] for x in OLD_FIELDS}
        safetensors.numpy.save_file(weights.tensors, path, {"ninja-env": json.dumps(header)})

    monkeypatch.setattr(Old, "symmetries", {})
    undeclared = NinjaEnv(ID)
    assert (undeclared.layout.goal, undeclared.layout.mirrored) == ("", ())
    after = ninja_agents.load(run.last_weights, undeclared).appraise(obs).probabilities
    assert np.array_equal(before, after)
    network = Weights.load(
        resume(run, quiet=True, trust=True, steps=448).last_weights
    ).record.network
    assert (network.kind, network.layout) == ("symmetric", env.layout)


def test_training_defaults_are_inherited_but_not_our_rewards():
    declare(base=FogGame, training={"gamma": 0.9})
    config = TrainConfig(env=ID)
    assert (config.gamma, config.gae_lambda, config.vf_coef) == (0.9, 0.85, 2)
    assert "rewards" in TrainConfig(env="Ninja/Fog-v0").settings.keys() - config.settings.keys()
    declare(base=FogGame, training={"settings": {"rewards": {"step": -0.5}}})
    register_game(ID, PRESETS[ID].game, training={"settings": {"view": 5}})
    settings = TrainConfig(env=ID).settings
    assert (settings["rewards"]["step"], settings["view"]) == (-0.5, 5)


def test_a_games_own_words_replace_its_stats_and_are_hidden_with_them():
    def report_text(self, sheet):
        sheet.lists_zeros = False
        sheet.put(sheet.bearing(2, -1), "gate_east", line="Gate", implied=["gate_south"])

    declare(report_text=report_text, explain_actions=lambda self: "Mind the gap.")
    env = NinjaEnv(ID, obs_mode="text")
    assert "\nStats: pocket_a 0.0469\nGate: 2 east and 1 north\n" in env.reset(seed=0)[0]
    assert "left; right\nMind the gap.\n" in env.instructions()
    assert "Gate" not in NinjaEnv(ID, obs_mode="text", hide="gate_east").reset(seed=0)[0]
