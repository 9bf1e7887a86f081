import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", derandomize=True, max_examples=40, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", max_examples=5000, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(autouse=True)
def isolated(tmp_path, tmp_path_factory, monkeypatch):
    """Each test runs offline, in its own folder, with its own config, cache and state."""
    monkeypatch.setenv("HANDOVER_OFFLINE", "1")
    monkeypatch.setenv("HANDOVER_HOME", str(tmp_path_factory.mktemp("home")))
    for name in (
        "NO_COLOR",
        "TEXTUAL_THEME",
        "TIKTOKEN_CACHE_DIR",
        "HANDOVER_VOCAB_URL",
        "VISUAL",
        "EDITOR",
        "HANDOVER_JUDGE",
        "HANDOVER_JUDGE_MODEL",
        "HANDOVER_JUDGE_KEY",
    ):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)
