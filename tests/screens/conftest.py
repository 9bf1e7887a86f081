import pytest

from handover_tui.screens.review import monitor as review_monitor


@pytest.fixture(autouse=True)
def saves_at_once(monkeypatch):
    monkeypatch.setattr(review_monitor, "SAVE_AFTER_SECONDS", 0)
