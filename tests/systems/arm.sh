#!/usr/bin/env bash
# Builds the package in an Arm Python under qemu, and plays the recorded trajectories there.
# Needs micromamba, and Debian's qemu-user, gcc-aarch64-linux-gnu and libc6-dev-arm64-cross.
set -euo pipefail
home=$(realpath -m "$1")/arm
pip=("$2" -m pip --disable-pip-version-check --quiet)
version=3.14
export NINJA_ENV_COMPILE=1
python() { qemu-aarch64 -L /usr/aarch64-linux-gnu "$home/python/bin/python$version" "$@"; }
# Emulated, pip and GCC would be too slow. So this machine's pip installs, and its GCC cross-compiles.
install() {
    "${pip[@]}" install --upgrade --no-compile --only-binary :all: --python-version $version \
        --platform linux_aarch64 --platform manylinux2014_aarch64 --platform manylinux_2_28_aarch64 \
        --target "$home/python/lib/python$version/site-packages" --constraint constraints.txt "$@"
}

[ -d "$home/python" ] ||
    micromamba create --quiet --yes --prefix "$home/python" --platform linux-aarch64 --channel conda-forge python=$version
install setuptools mypy pytest hypothesis
rm -rf build "$home/wheel"
CC=aarch64-linux-gnu-gcc LDSHARED="aarch64-linux-gnu-gcc -shared" python setup.py --quiet bdist_wheel --dist-dir "$home/wheel"
install "$home"/wheel/*.whl

cd tests
python -m pytest -q test_build.py::test_the_build_says_that_it_is_compiled \
    test_catalogue.py::test_every_trajectory_is_as_recorded engine/test_kernels.py
