PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test test-hosts lint conformance wheel-check bench generated constraints

demo: .venv/app.installed
	$(BIN)/handover-tui demo

test: .venv/dev.installed
	$(BIN)/pytest --quiet --numprocesses auto

# The real Claude Code and Codex against a mock model. Needs Linux (user namespaces, ip) and npm; not in CI.
test-hosts: .venv/dev.installed
	npm install --silent --prefix build/hosts @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3
	tests/hosts/isolate.sh build/hosts $(abspath $(BIN))/python -m pytest --quiet tests/hosts

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

conformance: .venv/dev.installed
	HANDOVER_OFFLINE=1 $(BIN)/python conformance/runner.py

wheel-check: .venv/dev.installed
	$(BIN)/python -m scripts.check_package

bench: .venv/dev.installed
	HANDOVER_OFFLINE=1 $(BIN)/python -m benchmarks

# The files that are made from the code: schemas, the pages of commands and keys, and the pictures.
generated: .venv/dev.installed
	$(BIN)/handover-tui schema > handover_tui/record/record.schema.json
	$(BIN)/handover-tui schema --draft > handover_tui/record/draft.schema.json
	$(BIN)/python -m scripts.command_page > docs/commands.md
	$(BIN)/python -m scripts.key_table > docs/keys.md
	$(BIN)/python -m scripts.screenshot docs

constraints: .venv/dev.installed
	$(BIN)/python -m pip install --quiet --upgrade --upgrade-strategy eager --editable '.[dev]'
	{ echo '# The versions that CI tests. To renew them: make constraints'; \
	  $(BIN)/python -m pip freeze --exclude-editable; } > constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/app.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	$(BIN)/python -m compileall -q handover_tui
	touch $@

.venv/dev.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	touch $@ .venv/app.installed
