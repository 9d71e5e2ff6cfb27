# Every target installs what it needs into this folder; only Python and make are assumed.
PYTHON ?= python3
UV := .tools/bin/uv
RUN := $(UV) run --quiet --python $(PYTHON)

# Outside build/, which each reinstall wipes.
export NUMBA_CACHE_DIR := $(CURDIR)/.cache/numba

.PHONY: demo test lint

demo: $(UV)
	$(RUN) --no-dev graphcert demo

# One BLAS thread for each test process, or they fight over the cores.
test: lint
	OPENBLAS_NUM_THREADS=1 $(RUN) pytest -q -n auto

lint: $(UV)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv
