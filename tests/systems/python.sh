#!/usr/bin/env bash
# Installs the package with pip in one version of Python, and tests it there. Needs micromamba.
set -euo pipefail
home=$(realpath -m "$1")/python$2
export NINJA_ENV_COMPILE=1

[ -d "$home" ] || micromamba create --quiet --yes --prefix "$home" --channel conda-forge "python=$2" pip
rm -rf build
"$home/bin/python" -m pip --disable-pip-version-check --quiet install . pytest hypothesis
cd tests
"$home/bin/python" -m pytest -q -m "slow or not slow" -k "not sb3" systems/test_commands.py \
    test_build.py test_catalogue.py engine tasks/test_{boundary,rules,state}.py envs/test_{copies,leaks,snapshots}.py
