"""These tests run the real hosts, so they are collected only inside `isolate.sh`: see `make test-hosts`."""

import os
import socket
import sys
from pathlib import Path

import pytest

from tests.hosts.mock_model import Model
from tests.support import ROOT, save

if "HANDOVER_TEST_HOSTS" not in os.environ:
    collect_ignore_glob = ["test_*.py"]


@pytest.fixture
def model(isolated, tmp_path_factory, monkeypatch):
    """The mock model, with a new home folder and made-up keys that lead the hosts to it."""
    interfaces = [name for _, name in socket.if_nameindex()]
    assert not Path("/proc/net/route").read_text(encoding="utf-8").splitlines()[1:], interfaces
    home = tmp_path_factory.mktemp("user")
    # Codex gives a server almost no environment, so the program itself says where the package is.
    start = f"import sys\nsys.path.insert(0, {str(ROOT)!r})\nfrom handover_tui.cli.main import main\nmain()\n"
    save(home / "bin/handover-tui", f"#!{sys.executable}\n{start}").chmod(0o755)
    with Model() as model:
        for name, value in {
            "HOME": home,
            "PATH": f"{home / 'bin'}:{os.environ['PATH']}",
            "PYTHONPATH": ROOT,
            "SHELL": "/bin/bash",
            "CLAUDE_CONFIG_DIR": home / ".claude",
            "CODEX_HOME": home / ".codex",
            "ANTHROPIC_BASE_URL": model.url,
            "ANTHROPIC_API_KEY": "made-up",
            "MOCK_KEY": "made-up",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }.items():
            monkeypatch.setenv(name, str(value))
        yield model
