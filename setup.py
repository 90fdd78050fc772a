"""Compiles the engine and the games with mypyc when building a wheel.

NINJA_ENV_COMPILE=0 skips compiling, 1 makes a failure fatal, and zig also insists on Zig's
compiler. Otherwise a failure installs the package interpreted, with a note for its first import.
"""

import os
import shutil
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build import build
from setuptools.command.build_ext import build_ext

sys.path.insert(0, str(Path("native").resolve()))
import compilers
import patches

COMPILED_FOLDERS = ("ninja_env/engine", "ninja_env/games")
# Editable installs stay interpreted, because their extensions would shadow later edits.
COMPILING_COMMANDS = {"bdist_wheel", "build", "build_ext"}
failures: list[str] = []


def fall_back(error: BaseException, explanation: str) -> None:
    if compilers.WANTED in ("1", "zig"):
        raise error
    print(f"warning: ninja-env could not be compiled. {error}", file=sys.stderr)
    failures.append(explanation)


def extensions() -> list[Extension]:
    """The library that holds all the code, and then each module's shim, which loads it."""
    if compilers.WANTED == "0" or COMPILING_COMMANDS.isdisjoint(sys.argv):
        return []
    sources = sorted(
        path.as_posix()
        for folder in COMPILED_FOLDERS
        for path in Path(folder).rglob("*.py")
        if path.name not in ("__init__.py", "boundary.py")
    )
    # The rest of the package imports libraries that the build environment lacks.
    options = ["--config-file=", "--ignore-missing-imports", "--follow-imports=silent"]
    try:
        from mypyc.build import mypycify

        options += patches.shadow_options(sources, Path("build", "shadows"))
        library, *shims = mypycify(
            [*options, "--no-site-packages", *sources],
            group_name="ninja_env_engine",
            include_runtime_files=False,
        )
        c_file, *others = map(Path, library.sources)
        runtime = [path.relative_to(c_file.parent).as_posix() for path in others]
        code, header = c_file.read_text("utf-8"), c_file.with_suffix(".h").read_text("utf-8")
        for name, text in patches.patched(code, header, sources, runtime).items():
            c_file.with_name(name).write_text(text, "utf-8")
    except (Exception, SystemExit) as error:
        cure = "To see why, set the environment variable NINJA_ENV_COMPILE to 1."
        if isinstance(error, ImportError):
            cure = "Leave out --no-build-isolation, so that pip fetches it."
        fall_back(error, f"mypyc could not turn it into C: {error!r}. {cure}")
        return []
    library.sources = [str(c_file.with_name(name)) for name in ("rules.c", "classes.c")]
    library.sources.append("native/kernels.c")
    library.include_dirs.append("native")
    return [library, *shims]


class AllOrNothing(build_ext):
    """Builds every extension or none, since a half-compiled package fails on import."""

    def build_extensions(self) -> None:
        self.force = True  # File dates do not show a change of compiler.
        self.compiler = compilers.chosen(self.compiler)
        library, *shims = self.extensions
        packages = defaultdict(list)
        for shim in shims:
            packages[shim.name.rpartition(".")[0]].append(shim)

        def compiled(source: str) -> str:
            flags = compilers.flags(self.compiler, source)
            return self.compiler.compile(
                [source], self.build_temp, include_dirs=library.include_dirs, extra_postargs=flags
            )[0]

        # Python picks a library's entry by its file's name, so a package's modules can all be
        # copies of one shim.
        for first, *others in packages.values():
            code = [Path(shim.sources[0]).read_text("utf-8") for shim in (first, *others)]
            Path(first.sources[0]).write_text(patches.joined_shims(code), "utf-8")
        originals = [library, *(first for first, *_ in packages.values())]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            for module, objects in [(each, pool.map(compiled, each.sources)) for each in originals]:
                module.sources, module.extra_objects = [], list(objects)
        for module in originals:
            self.build_extension(module)
        for first, *others in packages.values():
            for shim in others:
                shutil.copy(self.get_ext_fullpath(first.name), self.get_ext_fullpath(shim.name))

    def run(self) -> None:
        try:
            super().run()
        except Exception as error:
            for module in self.extensions:
                Path(self.get_ext_fullpath(module.name)).unlink(missing_ok=True)
            self.extensions = []
            failed = (
                f"The C compiler failed: {str(error)[-300:]}\n{compilers.cure_for(self.compiler)}"
            )
            is_explained = isinstance(error, compilers.MissingToolError)
            fall_back(error, str(error) if is_explained else failed)


class BuildWithNote(build):
    """Leaves the cause of a failure in the package, since pip hides what a build prints."""

    def run(self) -> None:
        super().run()
        note = Path(self.build_lib, "ninja_env", "not_compiled.txt")
        note.unlink(missing_ok=True)
        if failures:
            note.write_text(
                "ninja-env could not be compiled, so it gives the same results many times more "
                f"slowly.\n{failures[0]}\nThen install it again, with pip's options "
                "--force-reinstall --no-deps --no-cache-dir.\n",
                "utf-8",
            )


setup(ext_modules=extensions(), cmdclass={"build": BuildWithNote, "build_ext": AllOrNothing})
