"""The manual: its commands run and print what it says, its links lead somewhere, and it is current."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from handover_tui.cli.main import cli
from scripts import command_page, key_table
from tests.support import BIN, ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# An example, and the block of text right under it, if there is one: that is what it prints.
FENCE = re.compile(
    r"^```(sh|python)\n((?:(?!```).*\n)*)```(?:\n\n```text\n((?:(?!```).*\n)*)```)?", re.MULTILINE
)


def read(page):
    return page.read_text(encoding="utf-8")


def expecting_exit_codes(script):
    """A line that ends in `# exit N` must exit with N."""
    return re.sub(r"(?m)^(.*\S)\s+# exit (\d+)\b.*$", r'code=0; \1 || code=$?; test "$code" = \2', script)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if FENCE.search(read(page))], ids=lambda page: page.name
)
def test_the_commands_that_need_no_terminal_run(page):
    shutil.copytree(ROOT / "handover_tui" / "examples", ".", dirs_exist_ok=True)
    identity = {f"GIT_{who}_{what}": "ines" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
    environment = os.environ | identity | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    start = ("sh", "git init -q; git add -A; git commit -qm examples", "")
    for language, script, output in [start, *FENCE.findall(read(page))]:
        command = (
            ["bash", "-exc", expecting_exit_codes(script)]
            if language == "sh"
            else [sys.executable, "-c", script]
        )
        done = subprocess.run(
            command, env=environment, input="", capture_output=True, encoding="utf-8", timeout=120
        )
        assert done.returncode == 0, done.stderr[-2000:]
        if output:
            # A line that is only `…` stands for any number of lines.
            shown = ".*".join(re.escape(" ".join(part.split())) for part in re.split(r"(?m)^…$", output))
            assert re.fullmatch(shown, " ".join(done.stdout.split())), done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)", read(page)):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", read(path))
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in read(PAGES[0])] == []


@pytest.mark.parametrize(("name", "script"), [("keys.md", key_table), ("commands.md", command_page)])
def test_the_generated_pages_are_current(name, script):
    assert read(Path(ROOT, "docs", name)) == script.page(), "run `make generated`"


@pytest.mark.parametrize("name", cli.list_commands(None))
def test_every_command_has_help_with_an_example(name):
    assert re.search(rf"(?m)^\s+{name}\s", run("--help").out)
    assert re.search(rf"(?s)Examples?:.*handover-tui {name}", run(name, "--help").out)
