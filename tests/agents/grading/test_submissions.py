"""Whose files are whose in a download, and which of them is the agent."""

import tempfile
from pathlib import Path

import pytest

from downloads import moving, notebook, write_files, zipped
from ninja_agents.evaluation.grading.submissions import unpack_class
from ninja_env import SettingError

OLD, NEW = moving(2), moving(3)
MODEL = zipped({"data": "{}", "policy.pth": ""})


@pytest.fixture(params=["zip", "folder"])
def unpack(request, tmp_path):
    """Returns the submissions of a download by their names."""

    def unpack(files, pattern=None):
        place = Path(tempfile.mkdtemp(dir=tmp_path))
        if request.param == "zip":
            download = write_files(place, {"class.zip": zipped(files)}) / "class.zip"
        else:
            download = write_files(place / "class", files)
        return {each.name: each for each in unpack_class(download, place / "out", pattern, [])}

    return unpack


def files_of(submission):
    paths = [path for path in submission.folder.rglob("*") if path.is_file()]
    return {x.relative_to(submission.folder).as_posix(): x.read_text("latin-1") for x in paths}


@pytest.mark.parametrize("around", ["", "submissions/"])
def test_an_export_gives_each_student_once(unpack, around):
    names = {
        "student_123_4567_agent.py": ("student", "123", False),
        "student_123_4568_utils.py": ("student", "123", False),
        "student_124_4569_agent.py": ("student", "124", False),
        "student_b_LATE_125_4570_agent-1.py": ("student_b", "125", True),
        "élève学生_126_4571_2024_10_agent.py": ("élève学生", "126", False),
        "student_c_127_text.html": ("student_c", "127", False),
        "LATE_anon_a1B2c_4572_agent.py": ("", "anon_a1B2c", True),
        "Student D_128_assignsubmission_file/agent.py": ("Student D", "128", None),
        "Student D_128_assignsubmission_onlinetext/onlinetext.html": ("Student D", "128", None),
        "Student D_129_assignsubmission_file_/agent.py": ("Student D", "129", None),
        "Student E_130_assignsubmission_file_my_agent.py": ("Student E", "130", None),
        "Student F_131_assignsubmission_onlinetext_onlinetext.html": ("Student F", "131", None),
    }
    found = unpack({around + name: NEW * ("utils" not in name) for name in names}).values()
    assert sorted((x.student, x.student_id, x.late) for x in found) == sorted({*names.values()})
    assert {x.student_id: x.file for x in found if x.file != "agent.py"} == {
        **{"126": "2024_10_agent.py", "130": "my_agent.py", "127": "", "131": ""}
    }


def test_a_name_is_read_as_utf8_though_the_zip_does_not_say_so(tmp_path):
    raw = zipped({"XXXX_1_2_agent.py": NEW}).replace(b"XXXX", "e\u0301a".encode())
    (found,) = unpack_class(write_files(tmp_path, {"a.zip": raw}) / "a.zip", tmp_path, None, [])
    assert found.student == "éa"


def test_canvas_files_have_their_own_names_again(unpack):
    agent = "# It opens 'layer.npy' and 'layer-1.npy'.\n" + NEW
    files = {
        "s_1_9_agent.py": OLD,
        "s_LATE_1_10_agent-2.py": agent,
        "s_LATE_1_11_utils (1)-1.py": "u",
        "s_LATE_1_12_q-0a1b2c3d-0a1b-0a1b-0a1b-0a1b2c3d4e5f.npy": "q",
        "s_LATE_1_13_layer.npy": "0",
        "s_LATE_1_14_layer-1.npy": "1",
    }
    (found,) = unpack(files).values()
    wanted = {
        "agent.py": agent,
        "utils.py": "u",
        "q.npy": "q",
        "layer.npy": "0",
        "layer-1.npy": "1",
    }
    assert wanted.items() <= files_of(found).items()
    assert (found.file, found.late) == ("agent.py", True)
    assert found.notes == ["agent-2.py was uploaded after another agent.py, and takes its place."]
    assert unpack({"s_1_9_part-1.py": OLD}, "part-1.py")["s_1"].file == "part-1.py"


def test_an_earlier_attempt_never_plays_unnoticed(unpack):
    files = {"a_1_1_hw.zip": zipped({"agent.py": OLD}), "a_LATE_1_2_hw.ipynb": notebook(NEW)}
    files |= {"b_2_3_agent.py": "'q.npy'\n" + NEW, "b_2_4_q.npy": "1", "b_LATE_2_5_q (1).npy": "2"}
    files |= {"d_LATE_4_7_agent.py": NEW, "d_LATE_4_8_train.py": "agent = learn()"}
    files |= {"e/agent.py": NEW, "e/baselines/left.py": OLD}
    found = unpack(files | {"c_3_6_agent.py": OLD + "agent = table"})
    assert "unclear which file is the agent: agent.py, hw.ipynb" in found["a_1"].refusal
    assert (files_of(found["b_2"])["q.npy"], len(found["b_2"].notes)) == ("2", 1)
    assert found["d_4"].file == found["e"].file == "agent.py"
    assert "train.py has an agent too" in found["d_4"].notes[0]
    assert "both act and agent" in found["c_3"].notes[0]


AGENTS = [
    ({"mine.py": NEW, "utils.py": "def helper(x): ..."}, "mine.py"),
    ({"agent.py": NEW, "baseline.py": OLD, "agent.ipynb": notebook(OLD)}, "agent.py"),
    ({"agent.py": "from lib.mine import act", "lib/mine.py": NEW}, "agent.py"),
    ({"agent.py": NEW, "pyvenv.cfg": "", "grading.json": ""}, "agent.py"),
    ({"a.py": "*_, (agent, _) = learn()", "plots.py": "show(agent, size=2)"}, "a.py"),
    ({"agent.py": NEW, "src/train.py": "from agent import act\nagent = act"}, "agent.py"),
    ({"agent.py": NEW, "lab_1_2_plots.py": "", "lab_2_1_plots.py": ""}, "agent.py"),
    ({"sol.py": NEW, "x.py": "'''\nThe agent has gamma = 1\n'''\nassert f(agent, n=3)"}, "sol.py"),
    ({"agent.py": "from pkg import policy\n" + NEW, "pkg/policy.py": NEW}, "agent.py"),
    ({"broken.py": "def act(obs) return", "x.py": ""}, "broken.py"),
    ({"agent (1).py": NEW, "report.pdf": ""}, "agent (1).py"),
    ({"a.ipynb": notebook(NEW), ".ipynb_checkpoints/a.ipynb": notebook(OLD)}, "a.ipynb"),
    ({"a.ipynb": notebook(NEW), "b.ipynb": notebook((OLD, "skip-grading"))}, "a.ipynb"),
    ({"mine.py": "\ufeff" + NEW.replace("\n", "\r\n"), "model.zip": MODEL}, "mine.py"),
    ({"MINE.PY": "def policy(obs): ..."}, "MINE.PY"),
    ({"model.zip": MODEL}, "model.zip"),
    ({"w.zip": zipped({"w/agent.py": NEW, "__MACOSX/w/._agent.py": "\0"})}, "agent.py"),
    ({"w.zip": zipped({"v.zip": zipped({"src\\agent.py": NEW, "a.txt": ""})})}, "src/agent.py"),
    ({"policy.safetensors": "", "best.safetensors": "", "model.zip": MODEL}, "policy.safetensors"),
    ({"q.npy": "", "report.pdf": ""}, "q.npy"),
]
REFUSALS = [
    ({"report.pdf": ""}, "only report.pdf"),
    ({"a.py": OLD, "b.py": NEW}, "unclear which file is the agent: a.py, b.py"),
    ({"agent.py": OLD, "agent (1).py": NEW}, "unclear"),
    ({"v1/agent.py": OLD, "v2/agent.py": NEW}, "unclear"),
    ({"agent.py": "class Agent: ...", "main.py": NEW}, "unclear"),
    ({"a/agent.py": OLD, "b.py": NEW, "c/solution.py": NEW}, "If this folder is a whole class"),
    ({f"s_{n}_{n}_agent.py": NEW for n in range(3)}, "If this folder is a whole class"),
    ({"train.py": "", "model.zip": MODEL}, "unclear"),
    ({"a.npy": "", "b.npy": ""}, "unclear"),
    ({"agent.py": OLD, "w.zip": zipped({"agent.py": NEW})}, "two versions of agent.py"),
    ({"w.zip": zipped({"agent.py": NEW, "../../x.py": ""})}, "../../x.py leads out"),
    ({"w.zip": zipped({"agent.py": NEW, "/x.py": ""})}, "/x.py leads out"),
    ({"w.zip": zipped({"agent.py": NEW, "x": bytes(10**6)})}, "unpacks to more than 1 MB"),
    ({"w.zip": zipped({"agent.py": NEW})[:-30]}, "w.zip is damaged"),
    ({"w.zip": zipped({"agent.py": NEW, "agent.py/x": ""})}, "cannot be unpacked"),
]


def test_the_agent_is_found_or_only_that_submission_is_refused(unpack, monkeypatch):
    monkeypatch.setattr("ninja_agents.evaluation.grading.submissions._MOST_BYTES", 10**6)
    cases = [*enumerate([*AGENTS, *REFUSALS])]
    found = unpack({f"{n}/{name}": x for n, (files, _) in cases for name, x in files.items()})
    for number, (_, wanted) in cases:
        each = found[str(number)]
        assert each.file == (wanted if number < len(AGENTS) else ""), each
        assert each.file or wanted in each.refusal
        assert bool(each.notes) == (wanted == "MINE.PY" or number == 1), each


def test_the_teacher_can_name_the_agents_file(unpack):
    files = {"a/agent.py": OLD, "a/Work (1).ipynb": notebook(NEW), "b/agent.py": OLD}
    for pattern in ("work.ipynb", "*.ipynb"):
        found = unpack(files, pattern)
        assert found["a"].file == "Work (1).ipynb"
        assert found["b"].refusal == f"It has no {pattern}, only agent.py."


def test_loose_files_go_only_to_the_scripts_that_they_belong_to(unpack):
    files = {
        "a.py": "open('table.txt'), open('data/x.txt'), 'b_q.npy', 'c.safetensors', 'b.py'",
        "b.py": "open('b_q.npy')",
        **dict.fromkeys(["table.txt", "data/x.txt", "b_q.npy", "b.safetensors"], ""),
        **dict.fromkeys(["c.safetensors", "c.pdf", "d.npy", "e.pdf", ".DS_Store"], ""),
    }
    found = unpack(files)
    assert {name: {*files_of(each)} for name, each in found.items()} == {
        "a.py": {"a.py", "table.txt", "data/x.txt"},
        "b.py": {"b.py", "b_q.npy", "b.safetensors"},
        "b.safetensors": {"b.safetensors"},
        "c.safetensors": {"c.safetensors", "c.pdf"},
        "d.npy": {"d.npy"},
        "e.pdf": set(),
    }
    assert [*unpack({"lab_1_2_a.py": OLD, "lab_1_2_b.py": NEW})] == ["lab_1_2_a.py", "lab_1_2_b.py"]


def test_a_loose_script_gets_what_is_named_after_it_and_takes_nobodys_row(tmp_path):
    files = {
        "a.py": "'b.npy', 'c', 'm.zip', 'a_net.safetensors'",
        "b.npy": "",
        "c/report.pdf": "",
        "m.zip": MODEL,
    }
    files |= {"a_q.npy": "", "a_net.safetensors": "", "a.ipynb": notebook(NEW)}
    files |= {"a_lee/q.npy": "", "a_wei.zip": zipped({"agent.py": NEW})}
    found = unpack_class(write_files(tmp_path / "class", files), tmp_path / "out", None, [], True)
    assert {x.name for x in found} == {name.partition("/")[0] for name in files}
    (script,) = (x for x in found if x.name == "a.py")
    assert {*files_of(script)} == {"a.py", "a_q.npy", "a_net.safetensors", "b.npy", "c/report.pdf"}
    for words in ("It gets b.npy", "It does not get m.zip", "the same student_id"):
        assert words in " ".join(script.notes)


def test_names_that_only_resemble_canvass_merge_nobody(unpack):
    files = {f"rl_2026_{number}_agent.py": NEW for number in (1001, 1002)}
    assert unpack(files).keys() == files.keys()


def test_a_student_with_nothing_in_their_folder_has_a_row(unpack):
    found = unpack({"a/agent.py": NEW, "a/.git/HEAD": "", "b/.DS_Store": "", "__MACOSX/a/x": ""})
    assert {name: each.file for name, each in found.items()} == {"a": "agent.py", "b": ""}
    assert unpack({"a/src/agent.py": NEW, "b/x": ""}, "src/agent.py")["a"].file == "src/agent.py"


def test_a_name_that_leads_out_of_the_download_is_refused(tmp_path):
    files = {"a/agent.py": NEW, "a/../../x": "", "b/agent.py": NEW, "../c.py": NEW}
    write_files(tmp_path, {"class.zip": zipped(files)})
    found = unpack_class(tmp_path / "class.zip", tmp_path / "out", None, [])
    assert {x.name: "leads out" in x.refusal for x in found} == {"..": True, "a": True, "b": False}


@pytest.mark.posix
def test_the_teachers_files_are_no_part_of_any_submission(tmp_path):
    files = {"a.py": "'seeds.txt', 'old/episodes.csv'", "seeds.txt": "7", "b/agent.py": NEW}
    folder = write_files(
        tmp_path / "class", files | {"old/grading.json": "", "old/episodes.csv": ""}
    )
    (folder / "b" / "link.py").symlink_to(folder / "a.py")
    (folder / "c").mkdir()
    found = unpack_class(folder, tmp_path / "out", None, [folder / "seeds.txt"])
    assert {x.name: [*files_of(x)] for x in found} == {"a.py": ["a.py"], "b": ["agent.py"], "c": []}


@pytest.mark.parametrize("content", [b"", zipped({"a.py": NEW})[:-30]])
def test_a_broken_download_is_explained(content, tmp_path):
    with pytest.raises(SettingError, match="is not a whole zip"):
        unpack_class(write_files(tmp_path, {"a.zip": content}) / "a.zip", tmp_path, None, [])
