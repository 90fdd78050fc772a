# Each target sets up what it needs in .venv. Only Python 3.11 or later and make must be there.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check --quiet
INSTALL := $(PIP) install --constraint constraints.txt
WHEEL = $$(ls $(VENV)/wheel/*.whl)
SOURCES := $(shell find ninja_env agents/ninja_agents native -type f ! -name '*.pyc') setup.py pyproject.toml

DEMO_STEPS ?= 5000000
# EnvPool 1.2.7 needs Python 3.12 or later.
PEER_PYTHON ?= python3.12
PEERS ?= .venv-peers
# The commit of 0.2.0, which some rows of the benchmark are compared with.
RELEASE_COMMIT ?= 373ed38
RELEASE ?= .venv-release
LOWEST ?= .venv-lowest
SYSTEMS ?= .venv-systems
PYTHONS ?= 3.11 3.15
SITE = -c "import sysconfig; print(sysconfig.get_path('purelib'))"

.PHONY: help demo play test test-full test-lowest test-windows test-arm test-pythons lint wheel bench notebooks clean

help:  ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /make \1: /p' Makefile

demo: $(VENV)/.train  ## Train for about a minute, evaluate beside the baselines, and film the agent
	$(BIN)/ninja-env train --steps $(DEMO_STEPS) --validate-every 1000000 --out runs/demo --overwrite
	$(BIN)/ninja-env evaluate runs/demo random beeline planner --workers 2 --out runs/demo/evaluation
	$(BIN)/ninja-env watch runs/demo --seed 1 --gif runs/demo/agent.gif

play: $(VENV)/.package  ## Play with the keyboard
	$(BIN)/ninja-env play

test: $(VENV)/.dev  ## Run the quick tests on the installed build, then the linters
	$(BIN)/pytest -q --numprocesses auto --dist worksteal
	@$(MAKE) --no-print-directory lint

test-full: test $(VENV)/.ecosystem  ## Also test the notebooks, the real window (needs Xvfb and xdotool), the page and the widget (need chromium), other tools, packaging and the lowest versions
	$(BIN)/pytest -q -m slow
	@$(MAKE) --no-print-directory test-lowest

# The second environment holds only the old versions. It borrows the rest from the first one, so the
# engine is not compiled again, and no other torch is fetched.
test-lowest: $(VENV)/.ecosystem  ## Test with the lowest versions that pyproject.toml allows, apart from torch's
	$(BIN)/python -m venv --clear --without-pip $(LOWEST)
	$(BIN)/python $(SITE) > "$$($(LOWEST)/bin/python $(SITE))/borrowed.pth"
	$(LOWEST)/bin/python -m pip --disable-pip-version-check --quiet install --no-warn-conflicts $$($(BIN)/python tests/lowest.py)
	$(LOWEST)/bin/python -P -m pytest -q --disable-plugin-autoload -m "slow or not slow" -W ignore::DeprecationWarning @tests/lowest.txt

test-windows: $(VENV)/.pip  ## Install with pip in a Windows Python under Wine, and test there. docs/installing.md lists what it needs.
	tests/systems/windows.sh $(SYSTEMS) $(BIN)/python

test-arm: $(VENV)/.pip  ## Build for Arm, and play the recorded trajectories under qemu
	tests/systems/arm.sh $(SYSTEMS) $(BIN)/python

test-pythons:  ## Install in the oldest and the newest Python, and test there. PYTHONS=3.13 picks others.
	for version in $(PYTHONS); do tests/systems/python.sh $(SYSTEMS) $$version || exit; done

wheel: export NINJA_ENV_COMPILE = 1
wheel: $(VENV)/.wheel  ## On Linux, build a compiled manylinux wheel in wheelhouse/
	$(INSTALL) --group wheel
	$(BIN)/auditwheel repair --patcher none --wheel-dir wheelhouse $(WHEEL)

lint: $(VENV)/.dev  ## Run ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=.:agents $(BIN)/lint-imports

bench: $(VENV)/.train $(PEERS)/.ready $(RELEASE)/.ready  ## Measure speed and memory beside MiniGrid, EnvPool and the last release. BENCH=packed picks rows by name. The browser's rows need chromium.
	$(INSTALL) playwright
	$(BIN)/python benchmarks/run.py --peers $(PEERS)/bin/python --release $(RELEASE)/bin/python $(BENCH)

# jupyter-execute has no option to leave out the time of each cell.
notebooks: $(VENV)/.dev  ## Run the notebooks again, and store their pictures
	PATH="$(abspath $(BIN)):$$PATH" python -c "import sys, nbclient, nbformat; \
		[nbformat.write(nbclient.execute(nbformat.read(path, 4), 'notebooks', record_timing=False), path) \
		for path in sys.argv[1:]]" notebooks/*.ipynb

clean:  ## Remove the environments and the build. Training runs stay.
	rm -rf $(VENV) $(PEERS) $(RELEASE) $(LOWEST) $(SYSTEMS) build wheelhouse *.egg-info

$(VENV)/.pip:
	$(PYTHON) -m venv $(VENV)
	$(PIP) install "pip>=25.1"
	@touch $@

# One wheel serves all the extras, so the engine is compiled once.
$(VENV)/.wheel: $(VENV)/.pip $(SOURCES)
	@echo "Compiling the engine, which takes a minute or two."
	rm -rf build $(VENV)/wheel
	$(PIP) wheel --no-deps --wheel-dir $(VENV)/wheel .
	@touch $@

$(VENV)/.package: $(VENV)/.wheel constraints.txt
	$(PIP) install --no-deps --force-reinstall $(WHEEL)
	$(INSTALL) $(WHEEL)
	@touch $@

$(VENV)/.train: $(VENV)/.package
	$(INSTALL) "$(WHEEL)[train]"
	@touch $@

$(VENV)/.dev: $(VENV)/.train
	$(INSTALL) "$(WHEEL)[ray]" --group dev
	@touch $@

$(VENV)/.ecosystem: $(VENV)/.dev
	$(INSTALL) "$(WHEEL)[data,trl,openenv,inspect]" --group ecosystem
	@# Its own bounds would bring NumPy 1, and pygame beside pygame-ce.
	$(INSTALL) --no-deps --ignore-requires-python bettermdptools
	@# It never imports the virtualenv that it asks for, which would bring an older filelock.
	$(INSTALL) --no-deps tianshou
	@touch $@

$(PEERS)/.ready: benchmarks/peers.txt
	$(PEER_PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/python -m pip --disable-pip-version-check --quiet install -r benchmarks/peers.txt
	@touch $@

# It borrows its libraries, so that both versions run on the same ones.
$(RELEASE)/.ready: | $(VENV)/.train
	$(BIN)/python -m venv --clear --without-pip $(RELEASE)
	$(BIN)/python $(SITE) > "$$($(RELEASE)/bin/python $(SITE))/borrowed.pth"
	git archive --output $(RELEASE)/source.tar.gz $(RELEASE_COMMIT)
	NINJA_ENV_COMPILE=1 $(RELEASE)/bin/python -m pip --disable-pip-version-check --quiet install --no-deps --ignore-installed $(RELEASE)/source.tar.gz
	@touch $@
