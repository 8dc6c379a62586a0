PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv/lowest
OLDEST := .venv/python3.10
PYTEST := pytest -q -n auto --maxprocesses 4 --dist worksteal

.PHONY: demo test test-lowest test-3.10 lint package bench models gpu-check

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

test-3.10: $(OLDEST)/installed
	$(OLDEST)/bin/$(PYTEST) tests/test_python_3_10.py tests/pipeline/test_reproducibility.py \
		tests/formats tests/preview/test_pictures.py -k 'not zarr and not avx2'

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
else ifneq ($(filter poses shipped,$(ONLY)),)
	$(BIN)/python -m benchmarks.transfer.$(ONLY) "$(SCANS)" $(UNIT:%=--unit %) $(OPTIONS)
else
	$(BIN)/python -m benchmarks $(ONLY)
endif

models: .venv/train.installed
	$(BIN)/python -m benchmarks.models $(ONLY)

# In the environment at hand, since a GPU's node may have no network to install from.
gpu-check:
	$(PYTHON) -m benchmarks.gpu_check $(ONLY) $(OPTIONS)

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

# What most detection codebases are held at. There is no PyTorch, for the same reason.
$(OLDEST)/installed: .venv/dev.installed
	PYENV_VERSION=3.10 $(BIN)/uv venv --quiet --clear --python 3.10 $(OLDEST)
	$(BIN)/uv pip install --quiet --python $(OLDEST) --editable '.[detect,e57,preview,remote,ros]' \
		'numpy==1.26.*' pytest pytest-xdist
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv
