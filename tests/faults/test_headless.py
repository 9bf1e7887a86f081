"""The headless commands, when the input or the machine lets them down."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from hashlib import sha256
from pathlib import Path

import pytest

import handover_tui as handover
from handover_tui.record.store import Store
from handover_tui.system.limits import MAX_CONTAINERS, MAX_DOCUMENT_BYTES, MAX_ITEMS
from tests.support import PROGRAM, draft, entry, load, observation, run, save, spawn

resource = pytest.importorskip("resource")

RULE = entry("c1", "Keep the vents open.")
LONG = draft(entry("c1", "Keep the vents open. " * 10_000), budget={"limit_tot": 10**6})
BAD_INPUTS = {
    "broken": (b'{"task": {"task_id": "t",\n"goal" "g"}}', "in.json:2:8: broken JSON"),
    "duplicate": (b'{"task": {},\n"task": {}}', "in.json:2: the key `task` appears twice"),
    "empty": (b"", "in.json is empty"),
    "binary": (bytes(range(256)), "in.json is a binary file"),
    "surrogate": (b'{"task": {"task_id": "t", "goal": "\\ud800"}}', "half of a character"),
    "deep": (b'{"task": ' + b"[" * 5000 + b"]" * 5000 + b"}", "nested more than 100"),
    "wrong type": (b'{"task": {"task_id": "t", "goal": []}}', "task.goal: should be text"),
    "escape": (b'{"task": {"task_id": "t", "goal": "g", "\\u001b[2J[/x]": 1}}', "unknown key `␛[2J[/x]`"),
}


def shell(line, limit=None, size=None, **environment):
    """`$0` in the line is our program."""
    return subprocess.run(
        ["bash", "-c", line, PROGRAM],
        capture_output=True,
        encoding="utf-8",
        timeout=120,
        env=os.environ | environment,
        preexec_fn=None if limit is None else lambda: resource.setrlimit(limit, (size, size)),
    )


def assert_one_line(code, error, message):
    assert (code, len(error.splitlines())) == (2, 1) and message in error, error


@pytest.mark.parametrize("kind", BAD_INPUTS)
def test_bad_input_gets_one_line_and_no_file(kind):
    content, message = BAD_INPUTS[kind]
    Path("in.json").write_bytes(content)
    outcome = run("write", "in.json", "--out", "out.json")
    assert_one_line(outcome.code, outcome.err, message)
    for command in ("render", "hop"):
        assert run(command, "in.json", "--out", "out.json").code == 2
    assert not outcome.out and list(Path().iterdir()) == [Path("in.json")]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("$0 write - <&-", "standard input is closed"),
        ("$0 write d.json >&-", "can't write to standard output"),
    ],
)
def test_a_closed_stream_gets_one_line(line, message):
    save("d.json", draft(RULE))
    done = shell(line)
    assert_one_line(done.returncode, done.stderr, message)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("validate .", "is a folder"),
        ("write gone.md", "no such file"),
        ("wirte d.json", "did you mean `write`"),
    ],
)
def test_a_bad_command_line_gets_one_line(line, message):
    outcome = run(*line.split())
    assert_one_line(outcome.code, outcome.err, message)


def test_a_refusal_reaches_the_terminal_with_no_escape_sequence():
    content, message = BAD_INPUTS["escape"]
    outcome = spawn("write", save("in.json", content.decode()))
    assert_one_line(outcome.code, outcome.err, message)


@pytest.mark.parametrize("out", ["/", ".", "d.json/x", "x" * 300], ids=lambda out: out[:8])
def test_an_out_that_can_be_no_file_is_refused(out):
    assert run("write", save("d.json", draft(RULE)), "--out", out).code == 2


def test_warnings_stay_out_of_the_record_when_standard_error_is_closed():
    save("d.json", draft(RULE, observations=[observation("long", "x" * 9000)]))
    assert handover.validate(json.loads(shell("$0 write d.json 2>&-").stdout)).ok


def test_dev_stdout_is_written_to_and_has_no_store_beside_it():
    save("d.json", draft(RULE))
    shell("echo first > log; $0 write d.json --out /dev/stdout >> log")
    first, record = Path("log").read_text(encoding="utf-8").splitlines()
    assert first == "first" and handover.validate(json.loads(record)).ok
    assert Store.beside(Path("/dev/stdout")).folder == Path("handover-store")


def test_a_closed_pipe_ends_quietly():
    save("d.json", LONG)
    done = shell("set -o pipefail; $0 write d.json | head -c 1")
    assert (done.returncode, done.stderr) == (128 + signal.SIGPIPE, "")


def test_a_write_that_is_cut_short_leaves_the_old_record():
    """A limit on file size fails a write halfway, as a full disk does."""
    old = handover.write(draft(RULE), "r.json")
    save("d.json", LONG)
    done = shell("$0 write d.json --out r.json", resource.RLIMIT_FSIZE, 100_000)
    assert_one_line(done.returncode, done.stderr, "can't write r.json")
    assert load("r.json") == old.to_json() and len(list(Path().iterdir())) == 2


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_output_that_is_cut_short_is_an_error(unbuffered):
    save("d.json", LONG)
    done = shell("$0 write d.json > r.json", resource.RLIMIT_FSIZE, 100_000, PYTHONUNBUFFERED=unbuffered)
    assert_one_line(done.returncode, done.stderr, "can't write to standard output")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_device_is_named_with_the_cure():
    outcome = run("write", save("d.json", draft(RULE)), "--out", "/dev/full")
    assert_one_line(outcome.code, outcome.err, "No space left on device; free some space")


def test_a_read_only_folder_is_an_error():
    save("d.json", draft(RULE))
    Path("locked").mkdir(0o555)
    # Root may write anywhere, unless it gives that power up.
    if os.geteuid() == 0 and not shutil.which("setpriv"):
        pytest.skip("as root, this needs setpriv")
    powerless = "setpriv --inh-caps=-dac_override --bounding-set=-dac_override" * (os.geteuid() == 0)
    done = shell(f"{powerless} $0 write d.json --out locked/r.json")
    assert_one_line(done.returncode, done.stderr, "can't write locked/r.json: Permission denied")


def test_a_kill_leaves_the_old_record_or_the_new_one_and_never_a_dangling_pointer():
    handover.write(draft(RULE), "r.json")
    for attempt, stored in enumerate((11, 30)):
        logs = [observation(f"o{n}", f"{attempt} {n} " * 2000, external=True) for n in range(30)]
        save("d.json", draft(RULE, observations=logs, budget={"limit_tot": 10**7}))
        old = Path("r.json").read_bytes()
        # Start-up takes most of the time, so the moment is counted in files stored.
        moment = len(list(Path().glob("handover-store/*.json"))) + stored
        with subprocess.Popen([PROGRAM, "write", "d.json", "--out", "r.json"]) as process:
            while process.poll() is None and len(list(Path().glob("handover-store/*.json"))) < moment:
                time.sleep(0.0005)
            process.kill()
        report = handover.validate("r.json")
        assert report.ok and (
            Path("r.json").read_bytes() == old or len(report.record.S_residual.external) == 30
        )
        for path in Path().glob("handover-store/*.json"):
            assert sha256(load(path)["content"].encode()).hexdigest() == path.stem


def changed_bytes(data, start, end):
    for at in range(start, end):
        yield data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :]


def is_valid(path):
    try:
        return handover.validate(path).ok
    except handover.HandoverError:
        return False


def test_any_one_changed_byte_is_caught():
    handover.write(
        draft(RULE, observations=[observation("log", "cone 6 fell — 本", external=True)]), "r.json"
    )
    record, (stored,) = Path("r.json"), Path("handover-store").iterdir()
    data, content = record.read_bytes(), stored.read_bytes()
    # The names in checks_passed are not content: nothing trusts them, and no hash covers them.
    names = data.index(b'["schema"'), data.index(b'"round_trip"]') + 12
    for changed in (*changed_bytes(data, 0, names[0] + 2), *changed_bytes(data, names[1], len(data) - 1)):
        record.write_bytes(changed)
        assert not is_valid(record), changed
    record.write_bytes(data)
    for changed in changed_bytes(content, 0, content.index(b',"id"')):
        stored.write_bytes(changed)
        assert not is_valid(record), changed
    stored.write_bytes(content)
    assert is_valid(record)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space")
@pytest.mark.parametrize(
    ("item", "count", "message"),
    [
        ('{"kind": "goal", "statement": "Fire."},', MAX_ITEMS + 1, "more than 200,000 entries"),
        ("{},", 5 * MAX_CONTAINERS, "more than 2,000,000 objects"),
        (" ", MAX_DOCUMENT_BYTES, "larger than the limit of 64 MB"),
    ],
)
def test_input_past_a_limit_is_refused_in_little_memory(item, count, message):
    save("d.json", '{"task": {"task_id": "t", "goal": "g"}, "exact": [' + item * count + "{}]}")
    done = shell("$0 write d.json", resource.RLIMIT_AS, 400 << 20)
    assert_one_line(done.returncode, done.stderr, message)
    Path("d.json").unlink()
