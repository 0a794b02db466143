PYTHON ?= python3
BIN := .venv/bin
# Putting pip into the venv takes five seconds, so a pip that is at hand fetches uv if it can.
HAS_PIP = $(shell $(PYTHON) -m pip --help 2>/dev/null | grep -o -e '--python ')
PIP = $(if $(HAS_PIP),$(PYTHON) -m pip --python .venv,$(BIN)/python -m pip)
# uv does not read pip's settings, so it is told of a mirror that pip has been given.
MIRROR = $(or $(UV_DEFAULT_INDEX),$(UV_INDEX_URL),$(PIP_INDEX_URL),$(shell $(PIP) config get global.index-url 2>/dev/null))
INSTALL = $(BIN)/uv pip install --quiet --python .venv --compile-bytecode --constraint constraints.txt $(addprefix --default-index ,$(MIRROR))

.PHONY: docs demo test lint test-browser test-packaging test-clients constraints prefect-schema

demo: .venv/product
	$(BIN)/shadowclone demo

test: .venv/test
	$(BIN)/pytest -q -n auto --maxprocesses 4

lint: .venv/lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs `chromium` on the PATH.
test-browser: .venv/test
	$(BIN)/pytest -q -n 2 -m browser

# Installs the last commit, and needs a package index.
test-packaging: .venv/test
	$(BIN)/pytest -q -n 2 -m packaging

# The real clients, in a network namespace with only loopback. Needs Linux, npm, unshare, ip,
# bubblewrap and socat, and either Node 22.19 or micromamba.
test-clients: .venv/test .clients/installed
	tests/clients/isolated $(BIN)/pytest -q -n 2 -m clients

.clients/installed: Makefile .clients/node/bin/node
	npm install --silent --ignore-scripts --no-package-lock --prefix .clients \
		@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 \
		@github/copilot@1.0.102 opencode-ai@1.19.5 @earendil-works/pi-coding-agent@1.10.0
	node .clients/node_modules/@anthropic-ai/claude-code/install.cjs
	home=$$(mktemp -d) && env -i HOME=$$home PATH="$$PATH" \
		node .clients/node_modules/opencode-ai/postinstall.mjs && rm -r $$home
	touch $@

# Pi needs a newer Node than Debian has.
.clients/node/bin/node:
	if printf 'v22.19\n%s\n' "$$(node --version)" | sort -V -C; \
	then mkdir -p $(@D) && ln -s "$$(command -v node)" $@; \
	else micromamba create -q -y -p .clients/node -c conda-forge nodejs=22; fi

docs: .venv/test
	$(BIN)/python -m tests.test_docs

prefect-schema: .venv/test
	$(BIN)/python -m tests.flows.test_schema

constraints: $(BIN)/uv
	$(BIN)/uv pip compile -q pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-annotate --no-header -o constraints.txt

$(BIN)/uv:
	$(PYTHON) -m venv $(if $(HAS_PIP),--without-pip) .venv
	$(PIP) install --quiet --disable-pip-version-check --constraint constraints.txt uv

.venv/product: pyproject.toml constraints.txt | $(BIN)/uv
	@$(INSTALL) --editable .
	touch $@

.venv/lint .venv/test: .venv/%: pyproject.toml constraints.txt | $(BIN)/uv
	@$(INSTALL) --editable '.[$*]'
	touch $@
