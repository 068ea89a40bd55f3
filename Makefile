# `make run` and `make test` build .venv when it is missing or older than pyproject.toml.

PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: run test lint speed-gpu wheel browser

run: $(READY)
	$(BIN)/python sim.py $(ARGS)

test: $(READY) browser
	$(BIN)/pytest -n 2 --dist loadgroup $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Every figure of the GPU table in docs/speed.md, on the plain path and then compiled.
speed-gpu: $(READY)
	for compile in false true; do \
		$(BIN)/python -m benchmarks.versus_stock --set data.limit=50000 --actors 1 --actors 4 --precision auto \
			--set training.compile=$$compile $(ARGS) && \
		$(BIN)/python -m benchmarks.commands cifar10 --set training.compile=$$compile $(ARGS) && \
		$(BIN)/python -m benchmarks.commands cifar10 --set training.compile=$$compile $(ARGS) \
			--set 'shadows={central: {count: 6}}' || exit; \
	done

wheel: $(READY)
	$(BIN)/python -m build --wheel --no-isolation

# The report's tests need Chromium: the system's, else Debian's if we may install it, else Playwright's own.
browser: $(READY)
	@command -v chromium || command -v chromium-browser || command -v google-chrome \
		|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq chromium; } \
		|| $(BIN)/playwright install chromium

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
