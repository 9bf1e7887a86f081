"""Install the package in a clean environment outside the checkout, and use it there.

python -m scripts.check_package          from a wheel
python -m scripts.check_package --git    with `pip install git+file://…`, from the last commit
"""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

from scripts.terminal import Terminal

ROOT = Path(__file__).resolve().parent.parent
PIP = ["-m", "pip", "--quiet", "--disable-pip-version-check"]


def run(*words: object, cwd: Path) -> str:
    command = [str(word) for word in words]
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def install(folder: Path, *, from_git: bool) -> Path:
    venv.create(folder / "env")
    python, package = folder / "env/bin/python", f"git+{ROOT.as_uri()}"
    if not from_git:
        run(sys.executable, *PIP, "wheel", "--no-deps", ROOT, cwd=folder)
        package = str(next(folder.glob("*.whl")))
    options = ["--no-compile", "--constraint", ROOT / "constraints.txt"]
    run(sys.executable, *PIP, "--python", python, "install", *options, package, cwd=folder)
    return next(folder.glob("env/lib/*/site-packages/handover_tui"))


def missing_files(installed: Path) -> list[str]:
    tracked = run("git", "ls-files", cwd=ROOT / "handover_tui").splitlines()
    return [name for name in tracked if not (installed / name).is_file()]


def use(program: Path, examples: Path, folder: Path) -> None:
    run(program, "write", examples / "HANDOFF.md", "--redact", "--out", "record.json", cwd=folder)
    run(program, "validate", "record.json", cwd=folder)
    if not run(program, "note", examples / "support-chat.json", cwd=folder).startswith("Goal"):
        sys.exit("`note` printed no note")
    with Terminal([str(program), "demo", "support"], cwd=folder) as terminal:
        terminal.wait_for("record checks pass", seconds=60)
        terminal.press("s")
        terminal.wait_for("Reviewer")
        terminal.press("\r")
        if terminal.exit_code() != 0:
            sys.exit("the demo did not sign off")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ.update(HANDOVER_OFFLINE="1", HANDOVER_HOME=str(folder / "home"), TMPDIR=name)
        installed = install(folder, from_git="--git" in sys.argv)
        if missing := missing_files(installed):
            sys.exit(f"the package lacks {', '.join(missing)}")
        use(folder / "env/bin/handover-tui", installed / "examples", folder)
    print("the installed package is whole, and runs demo, write and note")


if __name__ == "__main__":
    main()
