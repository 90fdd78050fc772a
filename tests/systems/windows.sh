#!/usr/bin/env bash
# Installs the package with pip in a Windows Python under Wine, and tests it there.
# Needs micromamba, and Debian's wine, wine64 and binutils-mingw-w64-x86-64.
set -euo pipefail
home=$(realpath -m "$1")/windows
export WINEPREFIX=$home/wine WINEDEBUG=-all
# NumPy needs Microsoft's own C runtime, which this Python brings.
export WINEDLLOVERRIDES="mscoree,mshtml=;ucrtbase=n,b"
export WINEPATH="Z:$home/python;Z:$home/python/Scripts"
export KMP_AFFINITY=disabled  # OpenMP, which torch uses, would otherwise ask what Wine cannot answer.
# Wine gives Python no handle for output that goes to a file.
python() { wine "$home/python/python.exe" "$@" < /dev/null 2>&1 | cat; }
trap 'wineserver --kill || true' EXIT

if [ ! -e "$home/ready" ]; then
    micromamba create --quiet --yes --prefix "$home/python" --platform win-64 --channel conda-forge python=3.11
    wine winecfg -v win10
    # Libraries written in Rust need this function, which Wine 8 has only under its older name.
    printf 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n' > "$home/random.def"
    x86_64-w64-mingw32-ld --shared --entry 0 "$home/random.def" -o "$home/python/bcryptprimitives.dll"
    python -m ensurepip
    touch "$home/ready"
fi

# Zig's Windows program needs file locks that Wine 8 lacks, so its Linux twin does the compiling.
"$2" -m pip install --quiet --upgrade --target "$home/zig" --constraint constraints.txt ziglang
unset PYTHONDONTWRITEBYTECODE  # pip leaves that to the first import, since most files are never imported.
export NINJA_ENV_COMPILE=1 LINUX_ZIG=$home/zig/ziglang/zig
install=(-m pip install --quiet --no-compile --constraint constraints.txt)
python "${install[@]}" setuptools mypy pytest hypothesis
rm -rf build
PYTHONPATH=tests/systems/wine python "${install[@]}" --no-build-isolation ".[train]"

cd tests
python -m pytest -q -m "slow or not slow" systems/test_{anywhere,commands,windows}.py \
    test_build.py::test_the_build_says_that_it_is_compiled \
    test_catalogue.py::test_every_trajectory_is_as_recorded engine/test_kernels.py
