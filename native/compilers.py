"""Which C compiler builds the engine: the machine's own, or else Zig's, which pip can fetch."""

import importlib.util
import os
import platform
import sys
import sysconfig
import tempfile
from pathlib import Path

from setuptools import Distribution, Extension

# Importing setuptools has made this its own copy, which Python 3.12 and later need.
from distutils.ccompiler import CCompiler, new_compiler  # isort: skip

WANTED = os.environ.get("NINJA_ENV_COMPILE", "")
if WANTED not in ("", "0", "1", "zig"):
    sys.exit(f"NINJA_ENV_COMPILE={WANTED}: use 0, 1 or zig, or leave it unset.")
ZIG = "ziglang>=0.17,<0.18"
_ZIGS_MACHINES = ("x86_64", "amd64", "i686", "x86", "aarch64", "arm64", "armv7l", "ppc64le")
_ZIGS_OLDEST_MACOS = 13
HAS_HEADERS = Path(sysconfig.get_path("include"), "Python.h").exists()


class MissingToolError(Exception):
    """The machine lacks something. The message says what, and how to get it."""


def needs_zig() -> bool:
    """Whether the engine is to be compiled, and only Zig can do that."""
    return WANTED != "0" and HAS_HEADERS and (WANTED == "zig" or not builds_extensions())


def zig_has_wheel() -> bool:
    """Where it has none, asking for it would make pip refuse the whole install."""
    if sys.platform == "darwin":
        return int(platform.mac_ver()[0].partition(".")[0] or 0) >= _ZIGS_OLDEST_MACOS
    return sys.platform in ("linux", "win32") and platform.machine().lower() in _ZIGS_MACHINES


def builds_extensions() -> bool:
    """Whether the machine's own compiler works. On a new Mac, `cc` exists and only fails."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        source = Path(folder, "probe.c")
        source.write_text("#include <Python.h>\nPyMODINIT_FUNC PyInit_probe(void) { return 0; }\n")
        project = Distribution({"ext_modules": [Extension("probe", [str(source)])]})
        command = project.get_command_obj("build_ext")
        command.build_lib = command.build_temp = folder
        try:
            project.run_command("build_ext")
        except Exception:
            return False
    return True


def chosen(own: CCompiler) -> CCompiler:
    """The compiler to build with, given the one that setuptools has set up."""
    if not HAS_HEADERS:
        raise MissingToolError(
            f"Python.h is not in {sysconfig.get_path('include')}. Install Python's headers, which "
            "are the package python3-dev on Debian and Ubuntu, and python3-devel on Fedora."
        )
    if needs_zig():
        return zig_like(own)
    if own.compiler_type == "msvc":
        if not own.initialized:  # Each thread would otherwise try to.
            own.initialize()
    else:
        # pyenv and conda name a folder of this machine, where a wheel must not seek libraries.
        rpaths = ("-Wl,-rpath,", "-Wl,-rpath=")
        own.linker_so = [arg for arg in own.linker_so if not arg.startswith(rpaths)]
    return own


def flags(compiler: CCompiler, source: str) -> list[str]:
    """The options with which to compile a file."""
    if compiler.compiler_type == "msvc":
        return ["/w", "/bigobj", "/GL-"]  # Optimising all files as one takes too much memory.
    return [
        "-O1" if Path(source).name == "classes.c" else "-O3",  # A step spends little time there.
        *("-g0", "-fwrapv", "-fvisibility=hidden", "-Werror=implicit-function-declaration"),
        "-Wno-all",  # On files this long, GCC's check for misleading indentation takes minutes.
        "-ffp-contract=off",  # On Arm, a fused a * b + c would round differently from Python's.
        *["-fno-plt"] * (sys.platform == "linux"),  # Each call into Python saves a jump.
    ]


def cure_for(compiler: object) -> str:
    """What to do when a compiler has failed."""
    if "ziglang" in getattr(compiler, "compiler_so", ()):
        return (
            "That was Zig's compiler. Install another: Microsoft's C++ Build Tools on Windows, "
            "`xcode-select --install` on macOS, or gcc on Linux."
        )
    return (
        "Set the environment variable NINJA_ENV_COMPILE to zig, to have pip fetch Zig's compiler."
    )


def zig_like(own: CCompiler) -> CCompiler:
    """Zig's C compiler, with the same folders of headers and libraries."""
    if importlib.util.find_spec("ziglang") is None:
        raise MissingToolError(
            "No C compiler works here, and pip did not fetch Zig's. Install a C compiler, or leave "
            "out --no-build-isolation."
        )
    # Zig would otherwise use every instruction of this CPU, and a cluster's nodes may lack some.
    cc = [sys.executable, "-m", "ziglang", "cc", "-mcpu=baseline", "-O2", "-s"]
    compiling, linking = ["-fPIC", "-DNDEBUG"], ["-shared"]
    if sys.platform == "win32":
        cc += ["-target", "native-windows-gnu"]
        compiling += ["-DMS_WIN64"] * (sys.maxsize > 2**32)  # pyconfig.h sets it only for MSVC.
        linking += ["-Wl,--out-implib,build/unused.lib"]  # It would otherwise land in the wheel.
    elif sys.platform == "darwin":
        linking += ["-undefined", "dynamic_lookup"]
    zig = new_compiler(compiler="unix")
    zig.set_executables(compiler_so=cc + compiling, linker_so=cc + linking)
    zig.set_include_dirs(own.include_dirs)
    zig.set_library_dirs(own.library_dirs)
    return zig
