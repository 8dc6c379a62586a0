PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv/lowest
PYTEST := pytest -q -n auto --maxprocesses 4

.PHONY: demo test test-lowest lint package bench gpu-check

demo: .venv/preview.installed
	$(BIN)/fractaldb-gen build --preset demo --out demo
	$(BIN)/fractaldb-gen verify demo
	$(BIN)/fractaldb-gen preview demo --to demo.png
	$(BIN)/fractaldb-gen build --preset depth --set scenes.n=200 scenes.val=50 --out demo-depth
	$(BIN)/fractaldb-gen preview demo-depth --scene 3 --to demo-depth.png

test: .venv/dev.installed
	$(BIN)/$(PYTEST)

test-lowest: $(LOWEST)/installed
	$(LOWEST)/bin/$(PYTEST)

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

package: .venv/dev.installed
	bash .ci/check-package

bench: .venv/bench.installed
ifeq ($(ONLY),transfer)
	$(BIN)/python -m benchmarks.transfer "$(SCANS)" $(UNIT:%=--unit %) $(PRESETS:%=--preset %) $(OPTIONS)
else
	$(BIN)/python -m benchmarks $(ONLY)
endif

gpu-check: .venv/dev.installed
	$(BIN)/python -m benchmarks.gpu_check

.venv/%.installed: pyproject.toml setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@

# Each direct dependency at the lowest version that pyproject.toml admits. PyTorch alone is not:
# the `dev` extra pins it, because its old builds come with several GB of CUDA libraries.
$(LOWEST)/installed: .venv/dev.installed
	$(BIN)/python -m venv --clear $(LOWEST)
	$(BIN)/uv pip compile pyproject.toml --all-extras --resolution lowest-direct --no-deps \
		--python $(BIN)/python --quiet --output-file $(LOWEST)/versions.txt
	$(LOWEST)/bin/pip install --quiet --constraint $(LOWEST)/versions.txt --editable '.[dev]'
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv
