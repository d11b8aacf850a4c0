# `bake` and `test` need only Rust, a C++ compiler and make. The other targets install their tools under target/.

CARGO ?= cargo
PYTHON ?= python3
TARGET := $(or $(CARGO_TARGET_DIR),target)
BIN := $(TARGET)/release
VENV := $(TARGET)/scripts
BENCHES ?= rays $(filter-out measure,$(basename $(notdir $(sort $(wildcard tests/bench/*.py)))))
NODE_TOOLS := tests/conformance/node_modules/.package-lock.json
# A `+` shares the jobserver, but also runs its line under `make -n`, when the tools may not be built yet.
SHARE_JOBS := $(if $(findstring n,$(firstword -$(MAKEFLAGS))),,+)

.PHONY: bake tools test lint conformance studio bench fuzz dist

bake: tools
	$(SHARE_JOBS)$(BIN)/bake
	$(BIN)/bake-check bake-rules/budgets.toml

tools:
	$(CARGO) build --release --locked

test:
	$(CARGO) test --release --locked

lint: $(VENV)/installed $(NODE_TOOLS)
	$(CARGO) fmt --all --check
	$(CARGO) clippy --release --locked --workspace --all-targets -- -D warnings
	$(CARGO) fmt --manifest-path tests/fuzz/Cargo.toml --check
	$(CARGO) clippy --manifest-path tests/fuzz/Cargo.toml --target-dir $(TARGET)/fuzz/lint --locked -- -D warnings
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	cd tests/conformance && npm run --silent lint

conformance: bake $(VENV)/installed $(NODE_TOOLS)
	tests/conformance/install-browser
	$(VENV)/bin/python tests/conformance/textures.py $(BIN) $(TARGET)/conformance/textures
	node tests/conformance/run.js $(BIN) baked $(TARGET)/conformance/textures $(TARGET)/conformance

# The servers get a network of their own, which needs root.
studio: tools
	tests/conformance/install-servers $(abspath $(TARGET))/seaweedfs
	$(if $(filter 0,$(shell id -u)),,sudo) unshare -n $(PYTHON) -B tests/conformance/studio.py $(BIN) $(TARGET)/seaweedfs/bin/weed

bench: tools $(VENV)/installed $(NODE_TOOLS)
	$(VENV)/bin/pip install --quiet py-dem-bones==0.13.1
	$(if $(filter rays,$(BENCHES)),$(VENV)/bin/python tests/bench/rays/run.py)
	for name in $(filter-out rays,$(BENCHES)); do $(VENV)/bin/python -B tests/bench/$$name.py $(BIN) || exit; done

fuzz: tools $(VENV)/installed
	$(VENV)/bin/python -B tests/fuzz/run.py $(BIN) $(FUZZ)

dist: tools
	$(PYTHON) -B packaging/archive.py $(BIN) $(TARGET)/dist

$(VENV)/installed: requirements.txt
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r requirements.txt
	touch $@

$(NODE_TOOLS): tests/conformance/package-lock.json
	cd tests/conformance && npm ci --no-audit --no-fund
