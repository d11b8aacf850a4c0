# `bake` and `test` need only Rust, a C++ compiler and make. The other targets install their tools under target/.

CARGO ?= cargo
PYTHON ?= python3
TARGET := $(or $(CARGO_TARGET_DIR),target)
BIN := $(TARGET)/release
VENV := $(TARGET)/scripts
BENCHES ?= rays $(filter-out measure sectors,$(basename $(notdir $(sort $(wildcard tests/bench/*.py)))))
NODE_TOOLS := tests/conformance/node_modules/.package-lock.json
EXTENSION := --manifest-path engines/godot/extension/Cargo.toml
ENGINES := $(TARGET)/engines
GODOT ?= $(ENGINES)/debian/godot
ASAM := $(TARGET)/conformance/asam
WINDOWS := $(TARGET)/windows
# A `+` shares the jobserver, but also runs its line under `make -n`, when the tools may not be built yet.
SHARE_JOBS := $(if $(findstring n,$(firstword -$(MAKEFLAGS))),,+)

.PHONY: bake tools test lint conformance demo godot-extension engines studio windows bench fuzz dist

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
	$(CARGO) fmt $(EXTENSION) --check
	$(CARGO) clippy $(EXTENSION) --target-dir $(ENGINES)/extension --release --locked -- -D warnings
	$(VENV)/bin/gdlint engines/godot tests/engines
	$(VENV)/bin/gdformat --check --line-length 120 engines/godot tests/engines
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	cd tests/conformance && npm run --silent lint

conformance: bake $(VENV)/installed $(NODE_TOOLS) $(ASAM)/installed
	tests/conformance/install-browser
	$(VENV)/bin/python tests/conformance/textures.py $(BIN) $(TARGET)/conformance/textures
	packaging/apt-install librecast-dev
	$(VENV)/bin/python -B tests/conformance/navmeshes.py $(BIN) $(TARGET)/conformance/navmeshes
	$(VENV)/bin/python -B tests/conformance/opendrive.py $(BIN) $(ASAM)/bin/qc_opendrive $(TARGET)/conformance/opendrive
	node tests/conformance/run.js $(BIN) baked $(TARGET)/conformance/textures $(TARGET)/conformance

godot-extension:
	$(CARGO) build $(EXTENSION) --target-dir $(ENGINES)/extension --release --locked
	mkdir -p engines/godot/addons/bakehouse/bin
	find $(ENGINES)/extension/release -maxdepth 1 \( -name '*.so' -o -name '*.dylib' -o -name '*.dll' \) \
		-exec cp {} engines/godot/addons/bakehouse/bin \;

demo: tools godot-extension
	$(SHARE_JOBS)$(BIN)/bake --profile godot
	for model in assets-src/*/*.glb; do \
		copy=engines/godot/samples/sources/$${model#assets-src/}; mkdir -p $$(dirname $$copy) && cp -p $$model $$copy || exit; \
	done

engines: bake demo $(VENV)/installed $(GODOT) $(ENGINES)/blender/installed
	$(VENV)/bin/python -B tests/engines/godot.py $(BIN) $(GODOT) $(ENGINES)/godot
	$(ENGINES)/blender/bin/python -B tests/engines/blender.py $(BIN) baked $(ENGINES)/blender-results

# The servers get a network of their own, which needs root.
studio: tools
	tests/conformance/install-servers $(abspath $(TARGET))/seaweedfs
	$(if $(filter 0,$(shell id -u)),,sudo) unshare -n $(PYTHON) -B tests/conformance/studio.py $(BIN) $(TARGET)/seaweedfs/bin/weed

# The tests kill bakes, which may leave a job that was being started suspended for ever.
windows: WINDOWS_CARGO := $(CARGO) --config $(WINDOWS)/cargo.toml
windows: tools
	packaging/windows/prepare $(WINDOWS)
	trap '$(WINDOWS)/wine wineboot --kill' EXIT; $(WINDOWS_CARGO) test --release --locked
	$(WINDOWS_CARGO) clippy --release --locked --workspace -- -D warnings
	$(WINDOWS_CARGO) build --release --locked
	$(WINDOWS_CARGO) build $(EXTENSION) --release --locked
	$(PYTHON) -B packaging/windows_archive.py $(WINDOWS) $(BIN) $(TARGET)/dist

bench: tools $(VENV)/installed $(NODE_TOOLS) $(if $(filter demo,$(BENCHES)),demo $(GODOT))
	$(VENV)/bin/pip install --quiet py-dem-bones==0.13.1 $(if $(filter city,$(BENCHES)),eclipse-sumo==1.29.0 osmium==4.4.0) \
		$(if $(filter spaces,$(BENCHES)),mitsuba==3.9.1 pyroomacoustics==0.11.0)
	$(if $(filter rays,$(BENCHES)),$(VENV)/bin/python tests/bench/rays/run.py)
	for name in $(filter-out rays,$(BENCHES)); do GODOT=$(GODOT) $(VENV)/bin/python -B tests/bench/$$name.py $(BIN) || exit; done

fuzz: tools $(VENV)/installed
	$(VENV)/bin/python -B tests/fuzz/run.py $(BIN) $(FUZZ)

dist: tools godot-extension
	$(PYTHON) -B packaging/archive.py $(BIN) $(ENGINES)/extension/release $(TARGET)/dist

$(VENV)/installed: requirements.txt
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r requirements.txt
	touch $@

# It needs an older NumPy than the scripts.
$(ASAM)/installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check asam-qc-opendrive==1.0.0
	touch $@

$(ENGINES)/debian/godot:
	tests/engines/install-godot $(@D)

$(ENGINES)/blender/installed:
	packaging/apt-install libgl1 libsm6 libxfixes3 libxi6 libxkbcommon0 libxrender1 libxxf86vm1
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check bpy==4.5.18
	touch $@

$(NODE_TOOLS): tests/conformance/package-lock.json
	cd tests/conformance && npm ci --no-audit --no-fund
