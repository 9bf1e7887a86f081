import pytest


@pytest.fixture(autouse=True)
def no_real_logs(tmp_path_factory, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME", "HOME"):
        monkeypatch.setenv(name, str(tmp_path_factory.mktemp("host")))
    monkeypatch.delenv("CLAUDE_PLUGIN_ROOT", raising=False)
