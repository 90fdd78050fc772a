"""Compiles the engine and the games with mypyc when building a wheel.

NINJA_ENV_COMPILE=0 skips compiling; NINJA_ENV_COMPILE=1 makes a failure fatal. Otherwise a failure
is a warning, and the package installs interpreted.
"""

import os
import runpy
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

WANTED = os.environ.get("NINJA_ENV_COMPILE", "")
COMPILED_FOLDERS = ("ninja_env/engine", "ninja_env/games")
# Editable installs stay interpreted, because their extensions would shadow later edits.
COMPILING_COMMANDS = {"bdist_wheel", "build", "build_ext"}


def fall_back(error: BaseException) -> None:
    if WANTED == "1":
        raise error
    print(
        f"warning: ninja-env could not be compiled ({error}). It will run interpreted, with the "
        "same results but slower. Install a C compiler and reinstall for full speed.",
        file=sys.stderr,
    )


def extensions() -> list[Extension]:
    if WANTED == "0" or COMPILING_COMMANDS.isdisjoint(sys.argv):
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

        modules = mypycify(
            [*options, "--no-site-packages", *sources],
            opt_level="3",
            debug_level="0",
            multi_file=False,
            group_name="ninja_env_engine",
        )
        c_file = Path(modules[0].sources[0])
        header = c_file.with_suffix(".h").read_text("utf-8")
        patched = runpy.run_path("native/patches.py")["patched"]
        c_file.write_text(patched(c_file.read_text("utf-8"), header, sources), "utf-8")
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
            # pyenv and conda name a folder of this machine, where a wheel must not seek libraries.
            linker = self.compiler.linker_so
            linker[:] = [
                arg for arg in linker if not arg.startswith(("-Wl,-rpath,", "-Wl,-rpath="))
            ]
            for module in self.extensions:
                # On Arm, GCC would fuse a * b + c, which then rounds differently from Python's.
                module.extra_compile_args.append("-ffp-contract=off")
                if sys.platform == "linux":  # Each call into Python saves a jump.
                    module.extra_compile_args.append("-fno-plt")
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
