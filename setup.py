"""Compiles the engine and the games with mypyc when building a wheel.

NINJA_ENV_COMPILE=0 skips compiling; NINJA_ENV_COMPILE=1 makes a failure fatal. Otherwise a failure
is a warning, and the package installs interpreted.
"""

import ast
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

WANTED = os.environ.get("NINJA_ENV_COMPILE", "")
COMPILED_FOLDERS = ("ninja_env/engine", "ninja_env/games")
# Editable installs stay interpreted, because their extensions would shadow later edits.
COMPILING_COMMANDS = {"bdist_wheel", "build", "build_ext"}
# In mypyc's C: a function's or a class's name, and the literal that holds only its signature.
DOC_SLOT = re.compile(
    r"(?P<head>(?:\(PyCFunction\)CPyPy_(?P<function>\w+),|CPyType_(?P<class>\w+)_template_ = \{)"
    r'[^}"]*?(?:\.tp_name = "\w+",[^}"]*?)?PyDoc_STR\()(?:NULL|(?P<signature>".*"))\)'
)
# Setting a vec field by name counts its buffer twice, so no copy of a game would ever be freed.
SURPLUS_REFERENCE = re.compile(r"(tmp = Vec\w+Api\.unbox\(value[^}]*\}\s*)VEC_\w+_INCREF\(tmp\);")
# A quarter of the C runs once, on import, in huge functions that take most of the optimiser's time.
RUNS_ONCE = re.compile(
    r"^(?=char CPyDef_\w+__top_level__\(void\) \{|CPyDef_\w+_vtable_setup)", re.M
)
UNOPTIMISED = """
#if defined(__clang__)
#define RUNS_ONCE __attribute__((optnone))
#elif defined(__GNUC__)
#define RUNS_ONCE __attribute__((optimize("O0")))
#else
#define RUNS_ONCE
#endif
"""


def fall_back(error: BaseException) -> None:
    if WANTED == "1":
        raise error
    print(
        f"warning: ninja-env could not be compiled ({error}). It will run interpreted, with the "
        "same results but slower. Install a C compiler and reinstall for full speed.",
        file=sys.stderr,
    )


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


def mend(c_file: Path, texts: dict[str, str]) -> None:
    """Put back the docstrings that mypyc drops, take out the leaks, and mark what runs once."""
    from mypyc.codegen.cstring import c_string_initializer

    def filled(slot: re.Match[str]) -> str:
        text = texts.get(slot["function"] or slot["class"])
        if text is None:
            return slot[0]
        return f"{slot['head']}{slot['signature'] or ''} {c_string_initializer(text.encode())})"

    code = DOC_SLOT.sub(filled, c_file.read_text("utf-8"))
    code = RUNS_ONCE.sub("RUNS_ONCE ", SURPLUS_REFERENCE.sub(r"\1", code))
    c_file.write_text(UNOPTIMISED + code, "utf-8")


def extensions() -> list[Extension]:
    if WANTED == "0" or COMPILING_COMMANDS.isdisjoint(sys.argv):
        return []
    sources = sorted(
        path.as_posix()
        for folder in COMPILED_FOLDERS
        for path in Path(folder).rglob("*.py")
        if path.name != "__init__.py"
    )
    # The rest of the package imports libraries that the build environment lacks.
    options = ["--config-file=", "--ignore-missing-imports", "--follow-imports=silent"]
    try:
        from mypyc.build import mypycify

        modules = mypycify(
            [*options, "--no-site-packages", *sources],
            opt_level="3",
            debug_level="0",
            multi_file=False,
            group_name="ninja_env_engine",
        )
        mend(Path(modules[0].sources[0]), docstrings(sources))
    except (Exception, SystemExit) as error:
        fall_back(error)
        return []
    for module in modules:
        # A newer compiler's new warning must not cost a user the fast build.
        module.extra_compile_args = [arg for arg in module.extra_compile_args if arg != "-Werror"]
    return modules


class AllOrNothing(build_ext):
    """Builds every extension or none, since a half-compiled package fails on import."""

    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()

    def build_extensions(self) -> None:
        # setuptools runs extensions in parallel, but nearly all the work is in one of them.
        compile_serially = self.compiler.compile

        def compile_in_parallel(sources: list[str], **options: object) -> list[str]:
            with ThreadPoolExecutor(self.parallel) as pool:
                objects = pool.map(lambda source: compile_serially([source], **options), sources)
                return [path for paths in objects for path in paths]

        if self.compiler.compiler_type == "unix":
            self.compiler.compile = compile_in_parallel
            for module in self.extensions:
                # On Arm, GCC would fuse a * b + c, which then rounds differently from Python's.
                module.extra_compile_args.append("-ffp-contract=off")
        super().build_extensions()

    def run(self) -> None:
        try:
            super().run()
        except Exception as error:
            for module in self.extensions:
                Path(self.get_ext_fullpath(module.name)).unlink(missing_ok=True)
            self.extensions = []
            fall_back(error)


setup(ext_modules=extensions(), cmdclass={"build_ext": AllOrNothing})
