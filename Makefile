PYTHON ?= python3
BIN := .venv/bin
COMPILED ?= .venv-mmcv

.PHONY: demo test test-gpu test-compiled benchmark

demo: .venv/installed
	$(BIN)/mmbus demo

test: .venv/test-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal

test-gpu: .venv/test-installed
	HF_HUB_OFFLINE=1 $(BIN)/pytest tests/gpu_checks.py
	$(BIN)/python benchmarks/speed.py --quick --jobs train

benchmark: .venv/installed
	$(BIN)/python benchmarks/speed.py

# The README's second route, into conda-forge's compiled mmcv 2.1.0. Needs micromamba.
VERSIONS := $(COMPILED)/bin/pip list --format=freeze | grep -E '^(torch|torchvision|numpy|mmcv|mmcv-lite)=='
test-compiled: | $(COMPILED)
	$(VERSIONS) > $(COMPILED)/versions.txt
	$(COMPILED)/bin/pip install -q -r requirements/beside-mmcv.txt pytest pytest-xdist xlwt
	$(COMPILED)/bin/pip install -q --no-deps -e .
	$(VERSIONS) | diff $(COMPILED)/versions.txt -
	$(COMPILED)/bin/python -c "import mmcv._ext as ops; assert ops.__file__.endswith('.so')"
	OMP_NUM_THREADS=1 $(COMPILED)/bin/pytest -n 2

$(COMPILED):
	micromamba create -y -p $(abspath $@) -c conda-forge python=3.10 mmcv=2.1.0 torchvision pip

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml setup.py mmbus/compat/mmbus.pth $(wildcard requirements/*) | $(BIN)/pip
	$(BIN)/pip install -e .
	touch $@

.venv/test-installed: .venv/installed
	$(BIN)/pip install -q -r requirements/test.txt
	touch $@
