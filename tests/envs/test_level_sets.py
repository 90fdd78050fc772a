"""``level_set``: a folder or a list of levels, from the env to the commands."""

import csv
import json
import shlex
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from maps import KEYS
from ninja_agents import make_vec_env
from ninja_agents.evaluation import evaluate
from ninja_agents.training import RunFolder, TrainConfig, resume, train
from ninja_env import SettingError, register_game
from ninja_env.cli import main
from ninja_env.cli.train import read_toml
from ninja_env.envs import DEFAULT_ID, NinjaEnv
from ninja_env.envs.levels import reading
from ninja_env.games.maze import MazeGame
from ninja_env.replays import Replay
from tiny_runs import OPTIONS, ROLLOUT
from trajectories import COPIERS, MAZE_IDS, assert_same, batches, rollout
from ui.typing_ahead import type_ahead

MAPS = ["@>", "@.\n#.\n>.", "@^^^^^>"]
FILES = {"Level-1.txt": "@>", "level-2.csv": "@,0\n1,0\n>,0", "level-10.txt": "@^^^^^>"}


@pytest.fixture(autouse=True)
def _beside_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("maps/old.txt").mkdir(parents=True)
    clutter = dict.fromkeys(["README.md", ".DS_Store", "._a.txt", "~$a.csv", "a.map.scen"], "?")
    for name, text in (FILES | clutter).items():
        Path("maps", name).write_text(text)


def picks(env, seeds):
    return [(env.reset(seed=seed)[1]["level"], env.unwrapped.to_text()) for seed in seeds]


@pytest.mark.parametrize("env_id", MAZE_IDS)
def test_the_seeds_take_a_folders_levels_in_turn(env_id):
    assert picks(gym.make(env_id, level_set="maps"), range(6)) == [*enumerate(MAPS)] * 2


def test_the_files_that_are_skipped_are_named_once(capsys):
    folder = Path("maps").absolute()
    NinjaEnv(level_set=folder), NinjaEnv(level_set=folder)
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith(f"Skipped 2 of the files in {folder}: ['README.md', 'a.map.scen']")


def test_a_list_holds_levels_of_any_form():
    levels = [Path("maps/Level-1.txt"), ["S.", "#.", "G."], "S^^^^^G"]
    env = NinjaEnv(level_set=levels, legend={"S": "@", "G": ">"})
    assert picks(env, range(3)) == [*enumerate(MAPS)]
    stack = NinjaEnv(level_set=np.array([[[0, 0, 1]], [[1, 0, 0]]]), scatter=True)
    assert [text.index("#") for _, text in picks(stack, range(2))] == [2, 0]


def test_num_levels_keeps_the_first_levels():
    assert [index for index, _ in picks(NinjaEnv(level_set=MAPS, num_levels=2), range(4))] == [
        *(0, 1, 0, 1)
    ]


@pytest.mark.parametrize("obs_mode", ["grid", "flat"])
def test_the_full_view_fits_every_level(obs_mode):
    env = NinjaEnv(level_set=MAPS, view="full", obs_mode=obs_mode, render_mode="rgb_array")
    assert (env.layout.width, env.layout.height) == (7, 3)
    shapes = set()
    for seed in range(3):
        assert env.observation_space.contains(env.reset(seed=seed)[0])
        shapes.add(env.render().shape)
    assert len(shapes) == 1


@pytest.mark.parametrize("workers", [1, 2])
def test_a_vector_env_reports_the_level_as_single_envs_do(workers):
    keywords = {"level_set": "maps", "max_episode_steps": 4}
    native = gym.make_vec(DEFAULT_ID, 4, workers=workers, **keywords)
    plain = gym.make_vec(DEFAULT_ID, 4, vectorization_mode="sync", **keywords)
    shutil.rmtree("maps")
    first = native.reset(seed=0)
    assert first[1]["level"].tolist() == [0, 1, 2, 0]
    assert_same(first, plain.reset(seed=0))
    for actions in batches(native, 20):
        assert_same(native.step(actions), plain.step(actions))
    native.close()


def test_the_sb3_env_and_a_game_that_adds_info_report_the_level():
    class Chatty(MazeGame):
        def add_info(self, info):
            info["mood"] = 1

    register_game("Mine/Chatty-v0", Chatty)
    envs = make_vec_env("Mine/Chatty-v0", 3, seed=0, level_set=MAPS)
    envs.reset()
    infos = envs.step(np.zeros(3, int))[3]
    assert [(info["level"], info["mood"]) for info in infos] == [(0, 1), (1, 1), (2, 1)]


def test_configure_swaps_a_level_for_a_set_and_reads_it_once(monkeypatch):
    envs, reads, read = gym.make_vec(DEFAULT_ID, 5, level="@.>"), [], reading.read_limited
    monkeypatch.setattr(reading, "read_limited", lambda *args: reads.append(1) or read(*args))
    envs.configure(level_set="maps")
    assert len(reads) == len(FILES)
    assert envs.reset(seed=0)[1]["level"].tolist() == [0, 1, 2, 0, 1]
    envs.configure(level="@..>")
    assert "level" not in envs.reset(seed=0)[1]
    assert set(envs.call("to_text")) == {"@..>"}


@pytest.mark.parametrize("copier", COPIERS.values(), ids=COPIERS)
def test_copies_and_settings_need_no_folder(copier):
    env = NinjaEnv(level_set="maps", scatter=True)
    shutil.rmtree("maps")
    twin = NinjaEnv(**json.loads(json.dumps(env.settings)))
    assert_same(twin.reset(seed=4), env.reset(seed=4))
    assert_same(rollout(copier(env), 60), rollout(twin, 60))


def test_the_settings_of_a_released_env_have_no_new_keyword():
    assert NinjaEnv().settings.keys().isdisjoint(["level_set", "legend", "scatter"])


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"level_set": "gone"}, "level_set='gone': give a folder.*No such file"),
        ({"level_set": "maps/Level-1.txt"}, "For one level, use level"),
        ({"level_set": "maps/old.txt"}, "has no levels: put files in it that end in .txt"),
        ({"level_set": []}, r"level_set=\[\]: give a folder, or a list"),
        ({"level_set": {"@>"}}, "give a folder, or a list"),
        ({"level_set": ["@>", "@?>"]}, r"level_set\[1\], line 1, column 2: unknown sign"),
        ({"level_set": ["@>", None]}, r"level_set\[1\]=None"),
        ({"level_set": ["maps/README.md"]}, "README.md, line 1, column 1: unknown sign"),
        ({"level_set": range(10**9)}, "1,000,000,000 levels: use at most 10,000"),
        ({"level_set": MAPS, "level": "@>"}, "leave one out"),
        ({"level_set": MAPS, "size": 9}, "size=9 has no effect"),
        ({"level": "maps"}, "pass a folder of levels as level_set"),
    ],
)
def test_a_mistake_is_named(keywords, message):
    with pytest.raises(SettingError, match=message):
        NinjaEnv(**keywords)


def test_a_set_with_too_many_cells_is_refused_before_the_rest_is_read(monkeypatch):
    monkeypatch.setattr(reading, "MAX_SET_CELLS", 7)
    with pytest.raises(
        SettingError, match="may have 7 cells in all, and its first 2 levels have 8"
    ):
        NinjaEnv(level_set=[*MAPS[:2], "gone.txt"])


@pytest.mark.parametrize("num_levels", [None, 2])
def test_a_replay_holds_only_the_level_of_its_seed(num_levels):
    keywords = {"level_set": [np.zeros((side, 9)) for side in (2, 3, 4)], "scatter": True}
    env = NinjaEnv(**keywords, num_levels=num_levels)
    Replay.record(DEFAULT_ID, env.settings, 5, [KEYS["R"]]).save("run.json")
    replay = Replay.load("run.json")
    assert "level_set" not in replay.setup.settings
    assert replay.verify().steps == 1
    twin = replay.setup.make_env()
    assert_same(twin.reset(seed=5)[0], env.reset(seed=5)[0])
    assert_same(twin.step(KEYS["R"])[:2], env.step(KEYS["R"])[:2])


@pytest.mark.parametrize("value", ["maps", ["maps/Level-1.txt"], [["@>"]]])
def test_a_replay_cannot_name_a_folder(value):
    fields = json.loads(Replay.record(DEFAULT_ID, {}, 0, []).to_json())
    fields["settings"]["level_set"] = value
    Path("run.json").write_text(json.dumps(fields))
    with pytest.raises(SettingError, match="can never name a file"):
        Replay.load("run.json")


def test_a_switch_that_is_on_differs_from_its_real_default():
    replay = Replay.record("Ninja/Maze-v0", {"level": "@..>", "scatter": True}, 3, [])
    assert replay.setup.changes()["scatter"] == (True, False)


def test_an_ids_own_set_is_no_change_and_can_be_switched_off():
    register_game("Mine/Course-v0", MazeGame, level_set="maps")
    own = Replay.record("Mine/Course-v0", {}, 3, [KEYS["R"]])
    assert (own.setup.changes(), own.verify().outcome) == ({}, "won")
    for keywords, width in ({"level_set": None}, 15), ({"level_set": ["@..>"]}, 4):
        env = Replay.record("Mine/Course-v0", keywords, 3, []).setup.make_env().unwrapped
        env.reset(seed=3)
        assert env.dungeon.width == width


@pytest.mark.parametrize("again", ["--level maps", ""])
def test_play_takes_a_folder_and_continues_its_save(again, capsys):
    type_ahead("right escape")
    assert main(shlex.split("play --level maps --seed 4 --save game.json")) == 0
    assert Replay.load("game.json").setup.settings["level"].split() == MAPS[1].split()
    if not again:
        shutil.rmtree("maps")
    type_ahead("down escape")
    assert main(shlex.split(f"play --save game.json {again}")) == 0
    assert "after step 1" in capsys.readouterr().out
    assert Replay.load("game.json").actions == (KEYS["R"], KEYS["D"])


def test_a_save_with_a_legend_is_not_translated_twice(capsys):
    options = ["play", "--save=game.json", "--set=level=P  .", """--set=legend={" ": "."}"""]
    options += ["--set=legend.P=@", "--set=legend..=>"]
    for _ in range(2):
        type_ahead("right escape")
        assert main(options) == 0
    saved = Replay.load("game.json")
    assert (saved.setup.settings["level"], len(saved.actions)) == ("@..>\n", 2)


def test_evaluate_gives_the_results_of_each_level(capsys):
    Path("maps/level-10.txt").rename("maps/level-10 <b>[red].txt")
    command = "evaluate planner random --level maps --seeds 0:7 --out out --replays"
    assert main(command.split()) == 0
    printed = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert "Level Episodes planner random" in printed
    assert "2 level-10 <b>[red].txt 2 0.0% 0.0%" in printed
    assert "level-10 &lt;b&gt;[red].txt" in Path("out/report.html").read_text("utf-8")
    levels = json.loads(Path("out/summary.json").read_text())["levels"]
    assert [(x["index"], x["episodes"], x["win_rate"]["planner"]) for x in levels] == [
        *((0, 3, 1), (1, 2, 1), (2, 2, 0))
    ]
    assert (levels[1]["name"], levels[1]["mean_steps"]["planner"]) == ("level-2.csv", 4)
    with Path("out/episodes.csv").open() as file:
        assert [row["level"] for row in csv.DictReader(file)] == list("0120120" * 2)
    shutil.rmtree("maps")
    assert Replay.load("out/replays/1-planner-seed-4.json").verify()[:2] == ("won", 4)


def test_a_large_set_shows_its_hardest_levels(capsys):
    settings = {"level_set": ["@>"] * 35 + [np.array([list(MAPS[2])])], "legend": {np.int8(1): "#"}}
    evaluation = evaluate("beeline", seeds=range(36), settings=settings)
    evaluation.show()
    evaluation.save("out")
    printed = capsys.readouterr().out
    assert "the hardest 30 of 36" in printed
    assert printed.partition("each level")[2].splitlines()[3].split() == ["35", "1", "0.0%"]
    assert len(evaluation.summary.levels) == 36


def test_the_jobs_of_an_evaluation_need_no_folder():
    conditions = evaluate("random", seeds=[0], settings={"level_set": "maps"}).conditions
    shutil.rmtree("maps")
    assert picks(COPIERS["pickle"](conditions).make_env(), range(3)) == [*enumerate(MAPS)]


def test_a_run_resumes_without_its_folder_however_large_the_set():
    Path("maps/wide.txt").write_text("@>".ljust(400, "#") + ("\n" + "#" * 400) * 300)
    settings = {"level_set": "maps", "view": 5, "max_episode_steps": 12}
    options = {**OPTIONS, "steps": ROLLOUT, "validate_every": ROLLOUT}
    train(TrainConfig(**options, settings=settings), "run", quiet=True)
    shutil.rmtree("maps")
    folder = resume("run", steps=2 * ROLLOUT, quiet=True)
    assert [steps for steps, _ in folder.read_curve()] == [ROLLOUT, 2 * ROLLOUT]
    assert [text.strip() for text in folder.read_config().settings["level_set"][:3]] == MAPS


@pytest.mark.parametrize("stages", [None, 2])
def test_a_runs_maps_keep_their_names_in_an_evaluation(stages):
    names = {"Level-1.txt", "level-2.csv", "level-10.txt"}
    maps = {"curriculum": {"level_set": ["maps"] * stages}} if stages else {}
    settings = {"view": 5, "max_episode_steps": 12} | ({} if stages else {"level_set": "maps"})
    train(
        TrainConfig(**{**OPTIONS, "steps": ROLLOUT}, settings=settings, **maps), "run", quiet=True
    )
    shutil.rmtree("maps")
    resume("run", steps=2 * ROLLOUT, quiet=True)
    held_out, seen = (
        [level.name for level in evaluate("run", seeds=range(3), split=split).summary.levels]
        for split in ("test", "train")
    )
    assert (len(held_out), {*held_out, *seen}) == (1, names)


def test_train_reads_a_folder_of_maps(capsys):
    options = "--steps 32 --num-envs 2 --n-steps 16 --batch-size 32 --validation-episodes 1"
    assert main(f"train --set level_set=maps --cores 1 --out run {options}".split()) == 0
    printed = capsys.readouterr().out
    assert printed.endswith("evaluate run planner\n")
    assert len(RunFolder("run").read_config().settings["level_set"]) == 3


@pytest.mark.parametrize(
    ("toml", "expected"),
    [
        ("settings.level_set = 'maps'", MAPS),
        ("settings.level_set = ['maps/level-2.csv', ['@.', '.>']]", [MAPS[1], "@.\n.>"]),
        ("[settings]\nlevel_set = [[[2, 0], [1, 3]]]\nlegend = {2 = '@', 3 = '>'}", ["@.\n#>"]),
    ],
)
def test_paths_in_toml_start_from_the_file(toml, expected, tmp_path, monkeypatch):
    Path("run.toml").write_text(toml)
    monkeypatch.chdir(tmp_path.parent)
    config = TrainConfig.from_mapping(read_toml(tmp_path / "run.toml"))
    assert [text.strip() for text in config.settings["level_set"]] == expected


def test_a_curriculum_reads_its_maps_with_the_runs_legend():
    settings = {"legend": {".": "^", " ": "."}, "scatter": True}
    config = TrainConfig(settings=settings, curriculum={"level": [["  ."], ["   ."]]})
    assert [stage["level"] for (stage,) in config.tasks()] == ["..^\n", "...^\n"]
    assert TrainConfig.from_mapping(config.to_mapping()) == config
