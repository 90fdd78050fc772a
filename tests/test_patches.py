"""A patch of mypyc's C either applies or stops the build, so that none is lost in silence."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

from processes import TESTS

patches = SimpleNamespace(**runpy.run_path(str(TESTS.parent / "native" / "patches.py")))

SOURCE = 'class Piece:\n    """Stands on a cell."""\n'
HEADER = """typedef struct {
    PyObject_HEAD
    CPyVTableItem *vtable;
    PyObject *_name;
    int64_t _speed;
    VecI64 _masks;
} PieceObject;
"""
PIECE = """static PyTypeObject CPyType_piece___Piece_template_ = {
    .tp_name = "Piece",
    .tp_basicsize = sizeof(PieceObject),
"""
UNSET_CHECK = """
    if (unlikely(cpy_r_r0 == -113) && !(((PieceObject *)cpy_r_self)->bitmap & 1)) {
        PyErr_SetString(PyExc_AttributeError, "attribute 'speed' of 'Piece' undefined");
    }
    cpy_r_r1 = cpy_r_r0 == -113;
"""
STORE = """char CPyDef_piece___Piece___store(PyObject *cpy_r_self) {
    VEC_I64_INCREF(cpy_r_r0);
    cpy_r_r1 = (int64_t)cpy_r_r0.len;
    cpy_r_r2 = (uint64_t)cpy_r_cell < (uint64_t)cpy_r_r1;
    cpy_r_r3 = (CPyPtr)cpy_r_r0.items;
    *(int64_t *)cpy_r_r3 = cpy_r_bits;
    VEC_I64_DECREF(cpy_r_r0);
CPyL9: ;
    VEC_I64_DECREF(cpy_r_r0);
}"""
TO_FLOAT = """double CPyDef_piece___Piece___east(int64_t cpy_r_east) {
    cpy_r_r1 = cpy_r_east <= 4611686018427387903LL;
    if (cpy_r_r1) goto CPyL2;
    cpy_r_r2 = cpy_r_east << 1;
    cpy_r_r3 = cpy_r_r2;
CPyL3: ;
    cpy_r_r4 = CPyFloat_FromTagged(cpy_r_r3);
    CPyTagged_DECREF(cpy_r_r3);
}"""
# For each patch, a sample of what mypyc writes, and what it must become.
SAMPLES = {
    "docstrings": ("    .tp_doc = PyDoc_STR(NULL),\n};", 'PyDoc_STR( "Stands on a cell.")'),
    "surplus references": (
        "tmp = VecI64Api.unbox(value);\nif (VEC_IS_ERROR(tmp)) {\nreturn -1;\n}\n"
        "VEC_I64_INCREF(tmp);self->_masks = tmp;",
        "}\nself->_masks = tmp;",
    ),
    "constructors": ("{\n    .tp_vectorcall = events___Noted_vectorcall,\n}", "{\n    \n}"),
    "code that runs once": (
        "char CPyDef_piece_____top_level__(void) {\n}",
        "RUNS_ONCE char CPyDef_piece_____top_level__",
    ),
    "checks of number fields": (UNSET_CHECK, "cpy_r_r1 = 0;"),
    "stores": (STORE, "cpy_r_bits;\n    ;\nCPyL9: ;\n    ;\n}"),
    "floats": (TO_FLOAT, "cpy_r_r4 = (double)cpy_r_east; goto CPyL3_done;"),
    **{
        name: (f"char {c_name}(PyObject *cpy_r_self) {{\n}}", f"INLINED char {c_name}(")
        for name in patches.SMALL_AND_HOT
        for c_name in [f"CPyDef_module___{name.replace('.', '___')}"]
    },
    "casts": ("if (PyObject_TypeCheck(cpy_r_r0, CPyType_x))", "if (IS_A(cpy_r_r0, CPyType_x))"),
    "isinstance": ("cpy_r_r1 = CPy_TypeCheck(cpy_r_r0, x);", "= is_instance(cpy_r_r0, x);"),
    "generic isinstance": ("r2 = PyObject_IsInstance(r0, r1);", "r2 = is_any_instance(r0, r1);"),
    "kernels": (
        "/* a */\nchar CPyDef_kernels___allow_avx2(char cpy_r_allowed) {\n}\n/* b */",
        "/* a */\n/* b */",
    ),
    "inherited methods": (
        "char CPyDef_piece___Piece___go__Piece_glue(PyObject *cpy_r_self, int64_t cpy_r_way) {\n"
        "    cpy_r_r0 = CPyStatics[7]; /* 'go' */\n}",
        "if (direct) return ((char (*)(PyObject *, int64_t ))direct)(cpy_r_self, cpy_r_way);",
    ),
    "unused wrappers": (
        "/* c */\nPyObject *CPyPy_piece___Piece___go__Piece_glue(PyObject *self) {\n}\n/* d */",
        "/* c */\n/* d */",
    ),
}


@pytest.fixture(autouse=True)
def _source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("piece.py").write_text(SOURCE, "utf-8")


def files(without=None, header=HEADER, extra=""):
    samples = [sample for name, (sample, _) in SAMPLES.items() if name != without]
    code = PIECE + "\n".join([*samples, extra, ""])
    return patches.patched(code, header, ["piece.py"], ["init.c"])


def patched(**keywords):
    return "".join(files(**keywords).values())


def test_only_functions_that_need_nothing_static_leave_the_classes():
    helper = "PyObject *CPyDef_piece___walk_gen_____mypyc_generator_helper__(PyObject *self) {\n}"
    split = files(extra=helper)
    staying = {"_generator_helper__(": True, "__top_level__(": True, "___store(": False}
    for name, stays in staying.items():
        assert (name in split["classes.c"], name in split["rules.c"]) == (stays, not stays)
    assert '#include "init.c"' in split["rules.c"]


def test_joined_shims_define_no_entry_twice():
    shims = [f"PyInit_{name}() {{}}\nPyMODINIT_FUNC PyInit___init__() {{}}" for name in "ab"]
    assert patches.joined_shims(shims).split() == ["PyInit_a()", "{}", "PyInit_b()", "{}"]


@pytest.mark.parametrize("name", SAMPLES)
def test_a_patch_changes_what_it_is_meant_for(name):
    assert SAMPLES[name][1] in patched()


@pytest.mark.parametrize("name", SAMPLES)
def test_a_patch_that_finds_nothing_raises(name):
    with pytest.raises(patches.PatchError, match=f"the patch for {name} no longer applies"):
        patched(without=name)


@pytest.mark.parametrize("field", ["x", "y", "cell"])
def test_the_place_of_a_piece_keeps_its_check(field):
    check = UNSET_CHECK.replace("speed", field)
    assert check in patched(extra=check)


def test_a_check_is_removed_without_the_release_that_follows_it():
    check = UNSET_CHECK.replace("    }\n", "    }\n    CPy_DECREF(cpy_r_piece);\n")
    code = patched(extra=check)
    assert "CPy_DECREF(cpy_r_piece);\n    cpy_r_r1 = 0;" in code
    assert "attribute 'speed'" not in code


def test_a_vec_is_still_held_while_other_code_runs():
    store = STORE.replace("    cpy_r_r3 =", "    CPyDef_piece___other();\n    cpy_r_r3 =")
    assert patched(extra=store).count("VEC_I64_DECREF(cpy_r_r0);") == 2
    assert patched(extra=store).count("VEC_I64_INCREF(cpy_r_r0);") == 1


def test_an_index_is_expected_to_be_in_range():
    assert "cpy_r_r2 = likely((uint64_t)cpy_r_cell < (uint64_t)cpy_r_r1);" in patched()


def test_the_copier_is_told_of_each_field_that_holds_a_reference():
    fields = "{offsetof(PieceObject, _name), OBJECT}, {offsetof(PieceObject, _masks), I64S}"
    assert f"fields_0[] = {{{fields}, {{0, END}}}};" in patched()
    assert "{&CPyType_piece___Piece, sizeof(PieceObject), fields_0}" in patched()


def test_a_field_that_the_copier_does_not_know_raises():
    with pytest.raises(patches.PatchError, match="cannot copy the tuple_T2OO in PieceObject"):
        patched(header=HEADER.replace("int64_t", "tuple_T2OO"))


def test_a_header_with_no_class_raises():
    with pytest.raises(patches.PatchError, match="found no class"):
        patched(header="")


def test_only_the_plain_classes_of_games_are_opened_and_no_line_moves():
    game = "ninja_env/games/game.py"
    text = "from __future__ import annotations\n\nclass Rat: ...\n\n@final\nclass Bag: ...\n"
    Path(game).parent.mkdir(parents=True)
    Path(game).write_text(text, "utf-8")
    option, source, shadow = patches.shadow_options(["piece.py", game], Path("shadows"))
    assert (option, source) == ("--shadow-file", game)
    first, decorator, *rest = Path(shadow).read_text("utf-8").splitlines()
    assert first.endswith("; from mypy_extensions import mypyc_attr")
    assert decorator == "@mypyc_attr(allow_interpreted_subclasses=True)"
    assert rest == text.splitlines()[2:]


def test_no_code_is_lost_to_make_room_for_the_decorator():
    game = Path("ninja_env/games/game.py")
    game.parent.mkdir(parents=True)
    game.write_text("from __future__ import annotations\nSIZE = 1\nclass Rat: ...\n", "utf-8")
    with pytest.raises(patches.PatchError, match="blank line above the class Rat"):
        patches.shadow_options([game.as_posix()], Path("shadows"))
