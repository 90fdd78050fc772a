"""The hand-written C under AddressSanitizer and UBSan, with GNU's extensions and without."""

import shutil
import sys
import sysconfig
from pathlib import Path

import pytest
from mypyc.build import include_dir

from installing import copy_of_checkout, run
from processes import TESTS

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="needs GCC")]

SANITIZE = ["-O1", "-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
LOOPS = ["engine/test_kernels.py", "agents/training/test_sparse.py"]
COPIES = ["envs/test_snapshots.py", "envs/test_copies.py", "tasks/test_state.py"]
# From here on, the compiler takes the branches that MSVC takes, and refuses what is not standard.
STANDARD_C = """#include "prelude.h"
#undef __GNUC__
#define __forceinline inline
#pragma GCC diagnostic error "-Wpedantic"
#pragma GCC diagnostic error "-Wvla"
#include "kernels.c"
"""
OVERRUN = """
import ctypes
from ninja_env.engine.runtime.kernels import expand_planes
short = ctypes.create_string_buffer(500)
expand_planes(bytes(64), (ctypes.c_char * 512).from_address(ctypes.addressof(short)), 8, 64)
"""


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A checkout that has been built without the optimiser, which takes most of a build's time."""
    source = copy_of_checkout(tmp_path_factory.mktemp("sanitizers"))
    (source / "cc.sh").write_text('exec gcc "$@" -O0')
    build = ["setup.py", "build", "--build-lib", "built", "--build-temp", "objects"]
    run(source, sys.executable, *build, CC="sh cc.sh", NINJA_ENV_COMPILE="1")
    return source


def sanitized(source, kernels):
    """Put in these kernels, and return a function that runs Python on the result."""
    folder = shutil.copytree(source / "built", source / f"with-{Path(kernels).stem}")
    (library,) = folder.glob("*.so")
    theirs = (include_dir(), f"{include_dir()}/vecs", sysconfig.get_path("include"))
    headers = [f"-I{each}" for each in ("native", "build", *theirs)]
    rest = (source / "objects" / "build").glob("*.o")
    run(source, "gcc", "-shared", "-fPIC", *SANITIZE, *headers, kernels, *rest, "-o", library)
    # ASan can only follow torch's C++ exceptions if their library is there from the start.
    first = [run(source, "gcc", f"-print-file-name=lib{x}.so").strip() for x in ("asan", "stdc++")]
    environment = {
        "PYTHONPATH": str(folder),
        "LD_PRELOAD": " ".join(first),
        "PYTHONMALLOC": "malloc",  # ASan cannot see into Python's own pools.
        "ASAN_OPTIONS": "detect_leaks=0:malloc_context_size=0",
    }
    return lambda *words, **more: run(TESTS, sys.executable, *words, **more, **environment)


@pytest.fixture(scope="module")
def python(source):
    return sanitized(source, "native/kernels.c")


def test_an_overrun_would_be_noticed(python):
    assert "ERROR: AddressSanitizer" in python("-c", OVERRUN, status=1)


def test_the_kernels_are_clean(python):
    assert " passed" in python("-m", "pytest", "-q", "--capture=sys", *LOOPS, *COPIES)


def test_the_branches_for_msvc_are_standard_c_and_clean(source):
    (source / "standard.c").write_text(STANDARD_C)
    printed = sanitized(source, "standard.c")("-m", "pytest", "-q", "--capture=sys", *LOOPS)
    assert " passed" in printed
    assert " skipped" in printed  # There is no AVX2 in those branches.
