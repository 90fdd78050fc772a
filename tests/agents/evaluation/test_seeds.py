"""Seeds from ranges, lists and files."""

import json
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ninja_agents.evaluation.seeds import checked_seeds, format_seeds
from ninja_env import SettingError


@pytest.mark.parametrize(
    ("given_seeds", "expected"),
    [
        ("7", (7,)),
        ("2:5", (2, 3, 4)),
        ("9, 3,20:22", (9, 3, 20, 21)),
        ("11 12 13", (11, 12, 13)),
        ("[11, 12, 13]", (11, 12, 13)),
        ("[11 12 13]", (11, 12, 13)),
        ("array([11, 12])", (11, 12)),
        ("[np.int64(11), np.int64(12)]", (11, 12)),
        (range(2), (0, 1)),
        (np.array([5, 1]), (5, 1)),
    ],
)
def test_ranges_and_lists(given_seeds, expected):
    assert checked_seeds(given_seeds) == expected


@pytest.mark.parametrize(
    ("given_seeds", "message"),
    [
        ("5:5", "range 5:5 is empty"),
        ("-1", "'-1': give a seed"),
        ("0-9", "'0-9': give a seed"),
        ("1,000", "'1,000': give a seed"),
        ("", "give a seed"),
        ("missing.txt", "a file that exists"),
        ("0:5,3", "Seed 3 is listed 2 times"),
        (1000, "give several"),
        ([], "no seeds"),
        ([1.5], "seed=1.5"),
        ([2**64], "seed=18446744073709551616"),
    ],
)
def test_bad_seeds_are_explained(given_seeds, message):
    with pytest.raises(SettingError, match=message):
        checked_seeds(given_seeds)


def test_an_endless_range_is_refused(monkeypatch):
    monkeypatch.setattr("ninja_agents.evaluation.seeds.MAX_SEEDS", 10)
    with pytest.raises(SettingError, match="too many seeds"):
        checked_seeds("0:999999999999")


@pytest.mark.parametrize(
    "content",
    [
        b"3\n8\n1234\n",
        b"3\r\n8\r\n\r\n1234",
        b"3\r8\r1234\r",
        "3\n8\n1234\n".encode("utf-8-sig"),
        "3\r\n8\r\n1234\r\n".encode("utf-16"),
        b"# hard ones\n3  # a trap\n 8 \n1234\n",
        b"3, 8, 1234\n",
        b"3 8 1234\n",
        b"[3, 8, 1234]",
        b"[   3    8\n 1234]\n",
        b"[\n  3,\n  8,\n  1234\n]\n",
        b'"3"\n"8"\n"1234"\n',
        b"3.0\n8.0\n1234.0\n",
        b"Seed\n3\n8\n1234\n",
        b"My seeds\n\nnote;seed\na;3\nb;8\n;\nc;1234\n",
        b"[[   3]\n [   8]\n [1234]]\n",
        b"array([   3,    8,\n       1234], dtype=uint64)\n",
        b"sep=;\r\n3\r\n8\r\n1234\r\n",
        b"sep=;\r\nnote;seed\r\na, b;3\r\nc;8\r\nd;1234\r\n",
        b"# seeds for testing\n3 8 1234\n",
        b"# from seed 0\n3\n8\n1234\n",
        b'# a,"stray quote\nnote,seed\na,3\n# b,"5\nc,8\nd,1234\n',
        b"#,seed\n1,3\n2,8\n3,1234\n",
        b'note,seed\n"two\nlines",3\n"# 5,6\n\n7",8\nc,1234\n',
        b'a;"my\nnote";seed;b\nx;"1;\n2";3;\nx;;8;"\n"\nx;y;1234;z\n',
        b"agent,seed,outcome\na,3,won\na,8,won\na,1234,died\nb,3,won\nb,8,won\nb,1234,won\n",
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    (tmp_path / "seeds.txt").write_bytes(content)
    assert checked_seeds(tmp_path / "seeds.txt") == (3, 8, 1234)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"# none yet\n", "no seeds"),
        (b"3\nfour\n", "line 2: 'four' is not a seed"),
        (b"3\n1,234\n", "line 2: '1,234' is not a seed"),
        (b"seed\n3\n1,234\n", "line 3: '1,234' is not a seed"),
        (b"3\n1.2E+15\n", "line 2: '1.2E.15' may be rounded"),
        (b"3\n2.5\n", "line 2: '2.5' is not a seed"),
        (b"3\n2.000\n", "line 2: write 2.000 without a point"),
        (b"3\nnan\n", "line 2: 'nan' is not a seed"),
        (b"3 4\n5 6\n", "line 1: .* head their column"),
        (b"# seed,steps\n3,40\n", "line 1 may be a heading or not"),
        (b"note,seed\na,3\n8\n", "line 3"),
        (b'seed,note\n3,"open\n8,b\n', "line 2: .* Mend its quotes"),
        (b'note,seed\na,"1\n2"\n', "line 2"),
        (b"name,seed\na,11\nb,12\nc,13\nTotal,3\n", "line 5: 'Total,3'"),
        (b"name;seed\na;11\nb;12\nGrand total:;23\n", "line 4"),
        (b"3\n\xff\xfa\n", "save it as UTF-8"),
    ],
)
def test_bad_files_are_explained(tmp_path, content, message):
    (tmp_path / "seeds.txt").write_bytes(content)
    with pytest.raises(SettingError, match=message):
        checked_seeds(tmp_path / "seeds.txt")


@pytest.mark.parametrize("header", ["", "seed", "seeds", "The hard ones,\nfound with seed 0"])
@pytest.mark.parametrize("fmt", ["%.18e", "%e", "%.3e", "%d", "%6d", "%05d", "%f", "%g", "%s"])
def test_a_list_that_numpy_saved(tmp_path, fmt, header):
    np.savetxt(
        path := tmp_path / "seeds.txt", [0.0, 11.0, 1234.0], fmt, header=header, footer="end"
    )
    assert checked_seeds(path) == (0, 11, 1234)


@pytest.mark.parametrize("delimiter", [" ", ",", ", ", ";", "\t", "|"])
@pytest.mark.parametrize("comments", ["# ", ""])
def test_a_row_or_a_table_that_numpy_saved(tmp_path, delimiter, comments):
    np.savetxt(path := tmp_path / "seeds.txt", [[11, 12, 13]], delimiter=delimiter)
    assert checked_seeds(path) == (11, 12, 13)
    header = delimiter.join(["score", "seed"])
    np.savetxt(path, [[0.5, 11], [1, 12]], delimiter=delimiter, header=header, comments=comments)
    assert checked_seeds(path) == (11, 12)


@pytest.mark.parametrize(
    ("seed", "fmt"), [(2**53 + 1, "%.18e"), (2**53 + 1, "%f"), (1234567, "%g"), (12345678, "%e")]
)
def test_a_float_that_may_be_rounded_is_refused(tmp_path, seed, fmt):
    np.savetxt(path := tmp_path / "seeds.txt", [3, seed], fmt)
    with pytest.raises(SettingError, match=r'line 2: .* may be rounded.*fmt="%d"'):
        checked_seeds(path)
    np.savetxt(path, [3, seed], "%d")
    assert checked_seeds(path) == (3, seed)


@pytest.mark.parametrize(
    "content",
    [
        lambda: "0:999999\n" * 2000,
        lambda: "0:999999," * 2000,
        lambda: "seed\n" + "0:999999\n" * 2000,
        lambda: "1234567\n" * 5_000_000,
        lambda: "note,seed\n" + "a,1234567\n" * 5_000_000,
        lambda: json.dumps([1234567] * 5_000_000),
    ],
)
def test_far_too_many_seeds_are_refused_at_once(tmp_path, content):
    (path := tmp_path / "seeds.txt").write_text(content())
    start = time.process_time()
    with pytest.raises(SettingError, match="too many seeds"):
        checked_seeds(path)
    assert time.process_time() - start < 2  # It takes under a second on an idle machine.


@given(st.lists(st.integers(0, 30), min_size=1, unique=True))
def test_formatted_seeds_read_back(seeds):
    assert checked_seeds(format_seeds(seeds)) == tuple(seeds)


def test_runs_are_formatted_as_ranges():
    assert format_seeds([0, 1, 2, 7, 9, 10]) == "0:3,7,9:11"


def test_a_table_with_tracebacks_gives_its_seeds(tmp_path):
    error = '"Traceback:\n  File ""a.py"", line 1\n\n# 7,8\nKeyError: ""x"""'
    path = tmp_path / "episodes.csv"
    path.write_text(f"agent,seed,error\na,3,{error}\na,4,\na,5,{error}\n")
    assert checked_seeds(path) == (3, 4, 5)
    path.write_text(path.read_text() + "a,oops,\n")
    with pytest.raises(SettingError, match="line 13"):
        checked_seeds(path)


def test_an_array_of_integers_is_read_and_any_other_is_refused(tmp_path):
    np.save(path := tmp_path / "seeds.npy", np.array([7, 2**40, 3]))
    assert checked_seeds(path) == (7, 2**40, 3)
    damaged = [path.read_bytes()[:end] for end in (7, 30, -1)]
    for array in np.ones(2), np.eye(2, dtype=int), np.array([{}]):
        np.save(path, array)
        damaged.append(path.read_bytes())
    for content in damaged:
        path.write_bytes(content)
        with pytest.raises(SettingError, match="is not a 1-D array of integers"):
            checked_seeds(path)
