"""What a handoff says of the tests, held against a run of them."""

import re
from pathlib import Path
from typing import NamedTuple

from handover_tui.judge.offline.claims import stated_outcome
from handover_tui.record.reading import CheckedRecord, reopen
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import one_line
from handover_tui.text.secrets import mask

_FAILED_COUNT = re.compile(r"(?i)\b(\d{1,6}) (?:tests? )?fail")
_TAIL_BYTES = 4_000


class Rerun(NamedTuple):
    differs: bool
    line: str


def rerun(command: str, checked: CheckedRecord, root: Path) -> Rerun:
    """Run the user's own command. It never comes from the record."""
    code, tail = _run(command, root)
    states = [item.content for item in reopen(checked).observations if item.role == "test_state"]
    stated = [(text, outcome) for text in states if (outcome := stated_outcome(text))]
    last = next((line for line in reversed(tail.splitlines()) if line.strip()), "")
    now = f"`{one_line(mask(command), 80)}` {f'fails (exit {code})' if code else 'passes'} now"
    now += f": {one_line(mask(last), 160)}" if last else ""
    if not stated:
        return Rerun(code != 0, f"The record gives no test state. {now}")
    text, outcome = next((pair for pair in stated if pair[1] == "fail"), stated[-1])
    counts = [_FAILED_COUNT.findall(told)[-1:] for told in (text, tail)]
    differs = (outcome == "fail") != bool(code) or (bool(code) and all(counts) and counts[0] != counts[1])
    verdict = "differ from" if differs else "agree with"
    return Rerun(differs, f'The tests {verdict} the record ("{one_line(text, 120)}"). {now}')


def _run(command: str, root: Path) -> tuple[int, str]:
    import subprocess
    import tempfile

    try:
        with tempfile.TemporaryFile() as output:
            done = subprocess.run(
                command, shell=True, cwd=root, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
            output.seek(max(0, output.seek(0, 2) - _TAIL_BYTES))
            tail = output.read().decode("utf-8", "replace")
    except (OSError, ValueError) as error:
        raise HandoverError(f"--run could not start: {error}") from None
    if done.returncode in (126, 127):
        raise HandoverError(f"--run could not start: {one_line(tail, 200)}; check the command")
    return done.returncode, tail
