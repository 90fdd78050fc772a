"""What setup.py changes in mypyc's input and output. Each patch fails if it finds nothing."""

import ast
import re
from collections.abc import Callable
from pathlib import Path

# Where the pieces and the games are, which users subclass.
OPEN_FOLDERS = ("ninja_env/games/", "ninja_env/engine/elements/")
# A function's or a class's name, and the literal that holds only its signature.
DOC_SLOT = (
    r"(?P<head>(?:\(PyCFunction\)CPyPy_(?P<function>\w+),|CPyType_(?P<class>\w+)_template_ = \{)"
    r'[^}"]*?(?:\.tp_name = "\w+",[^}"]*?)?PyDoc_STR\()(?:NULL|(?P<signature>".*"))\)'
)
# Setting a vec field by name counts its buffer twice, so no unpickled game would ever be freed.
SURPLUS_REFERENCE = r"(tmp = Vec\w+Api\.unbox\(value[^}]*\}\s*)VEC_\w+_INCREF\(tmp\);"
# A quarter of the C runs once, on import, in huge functions that take most of the optimiser's time.
RUNS_ONCE = (
    r"(?m)^(?=char CPyDef_\w+__top_level__\(void\) \{|CPyDef_\w+_vtable_setup"
    r"|(?:static int (?:CPyExec|exec)|PyObject \*CPyInit)_\w+\(.*\)$)"
)
# The rest of a function, from its opening brace.
BODY = r" \{\n(?:(?!\}\n).*\n)*\}\n"
# Only compiled code calls a method's glue, so nothing uses the wrapper that lets Python do so.
UNUSED_WRAPPER = rf"(?m)^PyObject \*CPyPy_\w+_glue\(.*\){BODY}"
# On a user's object that glue calls each method through Python, even one that is not overridden.
GLUE = (
    r"(?m)^(?P<result>\w+ \**)CPyDef_(?P<owner>\w+?___(?P<class>[A-Z]\w*?))___"
    r"(?P<method>_?[a-z]\w*?)__(?P=class)_glue"
    r"\((?P<parameters>PyObject \*cpy_r_(?:self|__mypyc_self__)\b.*)\) \{\n"
    r"(?=(?:(?!\}\n).*\n)*?.* = (?P<name>CPyStatics\[\d+\]); /\* '(?P=method)' \*/)"
)
# A function of our source that uses nothing static, and so can be compiled in a file apart.
OWN_FUNCTION = (
    rf"(?m)^\w+ \**CPyDef_\w+(?<!__top_level__)(?<!_glue)(?<!_generator_helper__)\(.*\){BODY}"
)
# Each read of a number field checks that it was ever set, which keeps small methods from being
# inlined. Ours are all set in `__init__`, except the place of a piece that is on no map yet.
UNSET_CHECK = (
    r"if \(unlikely\((cpy_r_\w+) == -113(?:\.0)?\) && !\(.*->bitmap\w* & \d+\)\) \{\n"
    r"""\s*PyErr_SetString\(PyExc_AttributeError, "attribute '(?!(?:x|y|cell)')\w+' .*\n"""
    r"\s*\}\n((?:\s*CPy_DECREF\(\w+\);\n)*\s*cpy_r_\w+) = \1 == -113(?:\.0)?;"
)
# Their error paths make these look too large to inline, though each does a few instructions' work.
SMALL_AND_HOT = (
    *("StatSheet.put", "Ledger.earn", "NearbySearch.is_within", "StatSheet.put_zeros"),
    *("Grid.has", "Grid.add", "Grid.clear", "Grid.replace", "Grid.neighbour", "Grid.row"),
    *("Grid.fill", "scheduler._take_turn", "paths._reach", "carving._offer"),
    *("Grid.copy_window", "SpatialIndex.follow", "stats._put_item"),
    *("StatSheet.put_clipped", "dice._advance", "stats._number", "hero.hero_of", "Dungeon._locate"),
    *("Dungeon.is_free", "Dungeon.is_visible", "Dungeon.in_sight", "Dungeon.is_hazardous"),
    *("Dungeon.is_floor", "Dungeon.is_vacant", "Dungeon.is_solid", "enemy._is_open"),
)
DEFINITION = r"(?m)^(?=\w+ \*?CPyDef_(?:\w+___)?%s\(.*\) \{$)"
# A store into a field's vec of numbers holds a reference to the vec, though no other code runs.
HELD_FOR_A_STORE = (
    r"VEC_(?!T_)\w+_INCREF\((cpy_r_r\d+)\);\n(?:CPyL\d+: ;\n)?"
    r" +(\w+) = \(int64_t\)\1\.len;\n +\w+ = \(uint64_t\)\w+ < \(uint64_t\)\2;\n"
    r"(?:(?!.*(?:CPyDef_|INCREF|DECREF)).*\n){1,30}?"
    r" +\*\(\w+ \*\)\w+ = \w+;\n +VEC_\w+_DECREF\(\1\);"
)
# Without a hint, the compiler lays out a loop as if its indexes were out of range.
BOUNDS_CHECK = r"(\.len;\n +\w+ = )(\(uint64_t\)\w+ < \(uint64_t\)\w+);"
# float() of a native integer first makes a Python integer of it.
FLOAT_BY_WAY_OF_INT = (
    r"(?P<slow>cpy_r_r\d+ = (?P<number>\w+) <= 4611686018427387903LL;\n"
    r"(?:(?!.*4611686018427387903LL).*\n){1,40}? +(\w+) = (?P=number) << 1;\n +(\w+) = \3;\n"
    r"(?P<label>CPyL\d+): ;\n +(?P<float>\w+) = CPyFloat_FromTagged\(\4\);\n"
    r" +CPyTagged_DECREF\(\4\);)"
)
DIRECT_FLOAT = r"\g<float> = (double)\g<number>; goto \g<label>_done;\n\g<slow>\n\g<label>_done: ;"
# A cast checks an object's class. That is nearly always a near subclass, which needs no search.
TYPE_CHECK = r"PyObject_TypeCheck\("
INSTANCE_CHECK = r"CPy_TypeCheck\("
# With a class in a variable, each object that is no instance would be asked for its `__class__`.
GENERIC_INSTANCE_CHECK = r"PyObject_IsInstance\("
# Tasks build these classes, and the shortcut would skip the checks on their `__init__`. They must
# all allow interpreted subclasses, or nothing else would call that.
CONSTRUCTOR_SHORTCUT = r"\.tp_vectorcall = \w*(?:events|locks|geometry|dice)___\w+,"
# The functions of runtime/kernels.py, whose bodies are in the C files beside this one.
KERNEL = rf"(?m)^\w+ \*?CPyDef_kernels___[a-z]\w+\(.*\){BODY}"

FIELD_KINDS = {
    "PyObject": "OBJECT",
    "CPyTagged": "TAGGED",
    "VecI64": "I64S",
    "VecI32": "I32S",
    "VecU8": "U8S",
    "VecFloat": "FLOATS",
    "VecT": "OBJECTS",
}
PLAIN_FIELDS = {"CPyVTableItem", "char", "double", "int64_t", "uint32_t", "uint64_t"}


class PatchError(Exception):
    """mypyc's output is not what a patch expects."""


def shadow_options(sources: list[str], folder: Path) -> list[str]:
    """Options that make mypyc read copies of the sources, with their classes open to subclassing.

    A class with a decorator, such as ``@final``, is left as it is. Every line keeps its number.
    """
    options = []
    for source in sources:
        text = Path(source).read_text("utf-8")
        classes = [node for node in ast.parse(text).body if isinstance(node, ast.ClassDef)]
        plain = [node for node in classes if not node.decorator_list]
        if plain and source.startswith(OPEN_FOLDERS):
            future = "(?m)^from __future__ .*"
            imports = r"\g<0>; from mypy_extensions import mypyc_attr"
            lines = replace(f"the classes of {source}", future, imports, text).split("\n")
            for node in plain:
                if lines[node.lineno - 2].partition("#")[0].strip():
                    raise PatchError(f"{source} needs a blank line above the class {node.name}")
                lines[node.lineno - 2] = "@mypyc_attr(allow_interpreted_subclasses=True)"
            shadow = folder / source
            shadow.parent.mkdir(parents=True, exist_ok=True)
            shadow.write_text("\n".join(lines), "utf-8")
            options += ["--shadow-file", source, str(shadow)]
    return options


def patched(code: str, header: str, sources: list[str], runtime: list[str]) -> dict[str, str]:
    """The generated C with every patch applied, as files by name that can be compiled at once."""
    from mypyc.codegen.cstring import c_string_initializer

    texts = docstrings(sources)

    def with_docstring(slot: re.Match[str]) -> str:
        text = texts.get(slot["function"] or slot["class"])
        if text is None:
            return slot[0]
        return f"{slot['head']}{slot['signature'] or ''} {c_string_initializer(text.encode())})"

    table = layouts(code, header)
    code = replace("unused wrappers", UNUSED_WRAPPER, "", code)
    code = replace("kernels", KERNEL, "", code)
    code = replace("checks of number fields", UNSET_CHECK, r"\2 = 0;", code)
    code = replace("casts", TYPE_CHECK, "IS_A(", code)
    code = replace("isinstance", INSTANCE_CHECK, "is_instance(", code)
    code = replace("generic isinstance", GENERIC_INSTANCE_CHECK, "is_any_instance(", code)
    rules = "".join(re.findall(OWN_FUNCTION, code))
    code = replace("our own functions", OWN_FUNCTION, "", code)

    code = replace("docstrings", DOC_SLOT, with_docstring, code)
    code = replace("surplus references", SURPLUS_REFERENCE, r"\1", code)
    code = with_direct_calls(code)
    code = replace("constructors", CONSTRUCTOR_SHORTCUT, "", code)
    code = replace("code that runs once", RUNS_ONCE, "RUNS_ONCE ", code)

    rules = replace("stores", OWN_FUNCTION, with_borrowed_vecs, rules)
    rules = replace("bounds checks", BOUNDS_CHECK, r"\1likely(\2);", rules)
    rules = replace("floats", FLOAT_BY_WAY_OF_INT, DIRECT_FLOAT, rules)
    for name in SMALL_AND_HOT:
        rules = replace(name, DEFINITION % name.replace(".", "___"), "INLINED ", rules)
    prelude = '#include "prelude.h"\n'
    # mypyc's runtime goes with the rules, so that it can be inlined into them.
    includes = "".join(f'#include "{name}"\n' for name in runtime)
    return {
        "rules.c": prelude + includes + rules,
        "classes.c": prelude + code,
        "layouts.h": table,
    }


def joined_shims(shims: list[str]) -> str:
    """One C file with the entries of several modules' shims."""
    return replace("shims", r"(?m)^PyMODINIT_FUNC PyInit___init__.*", "", "\n".join(shims))


def replace(name: str, pattern: str, new: str | Callable[[re.Match[str]], str], code: str) -> str:
    """Apply one patch."""
    changed = re.sub(pattern, new, code)
    if changed == code:
        raise PatchError(f"the patch for {name} no longer applies to mypyc's C")
    return changed


def with_borrowed_vecs(function: re.Match[str]) -> str:
    """A function without the references that it holds only for a store."""
    code = function[0]
    for register, _ in re.findall(HELD_FOR_A_STORE, code):
        code = re.sub(rf"VEC_\w+_(?:IN|DE)CREF\({register}\);", ";", code)
    return code


def with_direct_calls(code: str) -> str:
    """Make each method's glue call our own version of it, where Python would find just that."""

    def signature(glue: re.Match[str]) -> tuple[str, str, str]:
        return glue["method"], glue["result"], re.sub(r"cpy_r_\w+", "", glue["parameters"])

    owners: dict[tuple[str, str, str], list[str]] = {}
    for glue in re.finditer(GLUE, code):
        owners.setdefault(signature(glue), []).append(glue["owner"])

    def with_direct_call(glue: re.Match[str]) -> str:
        method, result, types = signature(glue)
        names = re.findall(r"cpy_r_\w+", glue["parameters"])
        ours = "".join(
            f"{{&CPyType_{owner}, (AnyFunction)CPyDef_{owner}___{method}}}, "
            for owner in owners[signature(glue)]
        )
        return (
            f"{glue[0]}    static const OurMethod ours[] = {{{ours}{{0}}}};\n"
            "    static FoundMethod found[FOUND_METHODS];\n"
            f"    AnyFunction direct = inherited({names[0]}, {glue['name']}, ours, found);\n"
            f"    if (direct) return (({result}(*)({types}))direct)({', '.join(names)});\n"
        )

    return replace("inherited methods", GLUE, with_direct_call, code)


def docstrings(sources: list[str]) -> dict[str, str]:
    """Each docstring by its C name, which starts with as much of the module as sets it apart."""
    found = {}
    for source in map(Path, sources):
        scopes = [(source.with_suffix("").parts, ast.parse(source.read_text("utf-8")))]
        for path, scope in scopes:
            for node in scope.body:
                if isinstance(node, (ast.ClassDef, ast.FunctionDef)):
                    scopes.append(((*path, node.name), node))
            if text := ast.get_docstring(scope):
                found.update({"___".join(path[start:]): text for start in range(len(source.parts))})
    return found


def layouts(code: str, header: str) -> str:
    """A C table that says where each `Copyable` class keeps its references."""
    types = r"(CPyType_\w+)_template_ = \{[^}]*?\.tp_basicsize = sizeof\((\w+)\)"
    type_of = {struct: name for name, struct in re.findall(types, code)}
    lines, rows = [], []
    for body, struct in re.findall(
        r"typedef struct \{\n    PyObject_HEAD\n([^}]*)\} (\w+);", header
    ):
        if struct not in type_of:
            continue
        fields = re.findall(r"(\w+) \*?(\w+);", body)
        # Closures and generators have fields of other types. They are never part of a game.
        if re.search(r"_(env|gen|obj)(_*\d+)?Object$", struct):
            continue
        if unknown := {kind for kind, _ in fields} - {*FIELD_KINDS, *PLAIN_FIELDS}:
            raise PatchError(f"copying.c cannot copy the {unknown.pop()} in {struct}")
        listed = "".join(
            f"{{offsetof({struct}, {name}), {FIELD_KINDS[kind]}}}, "
            for kind, name in fields
            if kind in FIELD_KINDS
        )
        lines.append(f"static const NativeField fields_{len(rows)}[] = {{{listed}{{0, END}}}};")
        rows.append(f"{{&{type_of[struct]}, sizeof({struct}), fields_{len(rows)}}}, ")
    if not rows:
        raise PatchError("found no class in mypyc's C")
    return "\n".join(
        [*lines, f"static const NativeLayout native_layouts[] = {{{''.join(rows)}{{0}}}};"]
    )
