PYTHON ?= python3
BIN := .venv/bin

.PHONY: docs demo test lint test-browser test-packaging test-clients constraints

demo: .venv/installed
	$(BIN)/shadowclone demo

test: .venv/installed
	$(BIN)/pytest -q -n auto --maxprocesses 4

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs `chromium` on the PATH.
test-browser: .venv/installed
	$(BIN)/pytest -q -m browser

# Installs the last commit, and needs a package index.
test-packaging: .venv/installed
	$(BIN)/pytest -q -m packaging

# The real Claude Code and Codex, in a network namespace with only loopback. Needs Linux, npm,
# unshare, ip, bubblewrap and socat.
test-clients: .venv/installed .clients/installed
	tests/clients/isolated $(BIN)/pytest -q -n 2 -m clients

.clients/installed: Makefile
	npm install --silent --ignore-scripts --no-package-lock --prefix .clients \
		@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3
	node .clients/node_modules/@anthropic-ai/claude-code/install.cjs
	touch $@

docs: .venv/installed
	$(BIN)/python -m tests.test_docs

constraints: .venv/installed
	$(BIN)/uv pip compile -q pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-annotate --no-header -o constraints.txt

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
