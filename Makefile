PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint package bench

demo: .venv/preview.installed
	$(BIN)/fractaldb-gen build --preset demo --out demo
	$(BIN)/fractaldb-gen verify demo
	$(BIN)/fractaldb-gen preview demo --to demo.png

test: .venv/dev.installed
	$(BIN)/pytest -q -n auto --maxprocesses 4

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

package: .venv/dev.installed
	bash .ci/check-package

bench: .venv/dev.installed
	$(BIN)/python -m benchmarks $(ONLY)

.venv/%.installed: pyproject.toml setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv
