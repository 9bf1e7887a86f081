"""A project's life in random order: whatever is done to it, four promises hold.

No binding entry vanishes without a record of it. No signed bytes are destroyed. No planted secret is in
any output. No gate passes text that it did not read.
"""

import json
import os
from itertools import count
from pathlib import Path

from hypothesis import Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from handover_tui.api import Adjustments, adjusted, source_of
from handover_tui.record.reading import read_record
from handover_tui.review import edits
from handover_tui.review.handoff import Handoff, ReviewOptions
from tests.agents.support import context
from tests.review.support import sign
from tests.safety.planted import BEGIN, KEY, KEY_LINES, leaks, noise
from tests.sources.logs import assistant, lines, user
from tests.support import load, run, save

NOTE, LOG, DRAFT = Path("HANDOFF.md"), Path("session.jsonl"), Path(".handover/inbox/s-1.json")
HEAD = "## Goal\nMove the kiln logs to the new server.\n\n"
PASSWORD, TOKEN = "Gl4ze(Pot!xq", "ghp_" + noise(36)
SECRETS = [PASSWORD, TOKEN[4:], *KEY_LINES]

# What stands with a rule: a secret inside it, or one in a paragraph of its own.
inside = st.sampled_from(["", f" with DB_PASSWORD='{PASSWORD}'", f" with {TOKEN}"])
pasted = st.sampled_from(
    [
        f"Always check that the key has the line {KEY_LINES[2]} in it.\n\n```\n{KEY}\n```",
        f"Always deploy with this key:\n{KEY}",
        "Never use this key again:\n\n" + "\n\n".join([BEGIN, *KEY_LINES]),
        f"The password for staging is {PASSWORD}\n\nYou must always type {PASSWORD} by hand.",
    ]
)
inputs = st.sampled_from([NOTE, LOG, DRAFT])

DAMAGE = {
    "cut short": lambda data: data[: len(data) // 2],
    "merge conflict": lambda data: b"<<<<<<< HEAD\n" + data + b"=======\n" + data + b">>>>>>> other\n",
    "edited": lambda data: data.replace(b"Never touch", b"Always touch"),
}
# Each hides a rule where a reader may have stopped.
OBSTACLES = {
    "none": "## Rules\n- {}\n",
    "an unclosed fence": "## Status\n```\nmake test\n\n## Rules\n- {}\n",
    "a long sentence": "## Rules\n- {} Nor " + ", ".join(f"shelf_{number}" for number in range(170)) + ".\n",
}


def ban(name, more=""):
    return f"Never touch the {name} shelf{more}."


def read(path):
    return path.read_text(encoding="utf-8", errors="replace")


def append(path, text):
    save(path, read(path) + text)


def opened(path, prior):
    source = source_of(path)
    options = ReviewOptions(Path.cwd(), "Ines", "o200k_base", prior=prior)
    return Handoff(source, options, adjusted(source, Adjustments(prior)))


def accounted_for(record):
    """The entries that hold, those that a revision names, and those that wait to be sorted."""
    entries = record["S_exact"]["entries"]
    revised = {old for entry in entries for old in entry.get("supersedes", ())}
    texts = [one["statement"] for one in entries if one["status"] != "superseded" or one["id"] in revised]
    return " ".join(
        texts + [one["content"] for one in record["S_residual"]["inline"] if one["role"] == "unsorted"]
    )


class Project(RuleBasedStateMachine):
    """Each rule has a name that no other text holds, by which it is followed."""

    def __init__(self, folder):
        super().__init__()
        (folder / ".handover").mkdir(parents=True)
        os.chdir(folder)
        os.environ["HANDOVER_HOME"] = f"{folder}-home"
        self.names = (noise(9, number, "bcdfghklmnprtvz") for number in count())
        self.rules_in = {NOTE: set(), LOG: set(), DRAFT: set()}
        self.kept_in_inbox = set()
        self.chain = []
        self.binding = {}
        self.signed = set()
        self.outputs = []
        self.passed_unread = []
        self.draft_is_damaged = False
        self.undamaged = None
        """The latest record's bytes, while it is damaged."""

    def command(self, *words):
        outcome = run(*words)
        self.outputs += [outcome.out, outcome.err]
        return outcome

    def hook(self, event, **fields):
        self.outputs.append(context(event, "claude-code", transcript_path=str(LOG.resolve()), **fields))
        return self.outputs[-1]

    def must_fail(self, *words):
        if self.command(*words).code == 0:
            self.passed_unread.append(words)

    def new_rule(self, place):
        name = next(self.names)
        self.rules_in[place].add(name)
        return name

    def readable(self, source):
        return source if source != DRAFT or (DRAFT.exists() and not self.draft_is_damaged) else NOTE

    def next_path(self):
        return Path(f".handover/kiln/{len(self.chain)}.json")

    def extend_chain(self, rules):
        path = self.next_path()
        self.binding[path] = rules | (self.binding[self.chain[-1]] if self.chain else set())
        self.chain.append(path)
        self.command("trust", path)
        self.command("render", path, "--external")
        self.command("note", path)

    # The work

    @initialize(inside=inside, pasted=pasted)
    def begin(self, inside, pasted):
        save(NOTE, HEAD)
        save(LOG, lines(user("Move the kiln logs to the new server."), assistant("I will.")))
        self.work(inside, pasted)
        # With two hops from the start, every step can follow.
        self.review(NOTE, deletes=False)
        self.write(LOG)

    @rule(inside=inside, pasted=pasted)
    def work(self, inside, pasted):
        append(NOTE, f"## Notes\n{pasted}\n\n## Rules\n- {ban(self.new_rule(NOTE), inside)}\n\n")
        for text in filter(None, [pasted, ban(self.new_rule(LOG), inside)]):
            append(LOG, lines(user(text), assistant("Understood.")))

    @rule()
    def add(self):
        name = next(self.names)
        if self.command("add", DRAFT, "--kind", "prohibition", ban(name)).code == 0:
            self.rules_in[DRAFT].add(name)
            self.kept_in_inbox.add(name)
        else:
            assert self.draft_is_damaged

    @rule()
    def compact(self):
        self.hook("PreCompact")
        self.hook("PostCompact", compact_summary="The logs are being moved.")
        self.hook("SessionStart", source="compact")
        self.kept_in_inbox |= self.rules_in[LOG]
        if self.draft_is_damaged:  # What was added is now only in the copy that was set aside.
            self.rules_in[DRAFT], self.draft_is_damaged = set(), False
        self.rules_in[DRAFT] |= self.rules_in[LOG]

    @precondition(lambda self: not self.undamaged)
    @rule(source=inputs)
    def write(self, source):
        source = self.readable(source)
        prior = ["--prior", self.chain[-1]] if self.chain else []
        outcome = self.command(
            "write", source, "--redact", "--keep-unsorted", *prior, "--out", self.next_path()
        )
        assert outcome.code == 0, outcome.err
        self.extend_chain(self.rules_in[source])

    @precondition(lambda self: not self.undamaged)
    @rule(source=inputs, deletes=st.booleans())
    def review(self, source, deletes):
        source = self.readable(source)
        handoff = opened(source, read_record(self.chain[-1]) if self.chain else None)
        review, rules = handoff.review, set(self.rules_in[source])
        if review.secrets:
            review.apply(edits.redact(review, list(review.secrets)))
        if unsorted := [key for key in review.entry_keys if review.items[key].is_unsorted]:
            review.apply(edits.classify(review, unsorted, "constraint", "it holds"))
        new = rules - (self.binding[self.chain[-1]] if self.chain else set())
        deleted = min(new) if deletes and len(new) > 1 else None
        if deleted:
            keys = [key for key in review.entry_keys if deleted in review.items[key].text]
            review.apply(edits.remove(review, keys, "lifted"))
        for finding in handoff.checks.blockers():
            if finding.waiver and finding.problem != "secret":
                review.apply(edits.waive(review, finding.waiver, "seen"))
        paths = sign(handoff, self.next_path()).paths
        self.signed |= {path.read_bytes() for path in paths}
        if deleted:
            assert "deleted" in [step["op"] for step in load(paths.record)["writer"]["transforms"]]
        self.extend_chain(rules - {deleted})

    @precondition(lambda self: not self.undamaged)
    @rule()
    def hop(self):
        assert self.command("hop", self.chain[-1], "--out", ".handover/next.json").code == 0
        outcome = self.command("write", ".handover/next.json", "--keep-unsorted", "--out", self.next_path())
        assert outcome.code == 0, outcome.err
        self.extend_chain(set())

    @precondition(lambda self: not self.undamaged)
    @rule(words=st.sampled_from([("write", NOTE, "--redact", "--keep-unsorted"), ("note", LOG)]))
    def write_over_a_signed_record(self, words):
        path = next(path for path in self.chain if path.read_bytes() in self.signed)
        before = {file: file.read_bytes() for file in path.parent.glob(f"{path.stem}.*")}
        assert self.command(*words, "--out", path).code == 0
        self.no_signed_bytes_are_destroyed()
        for file, data in before.items():
            file.write_bytes(data)

    # Damage

    @precondition(lambda self: not self.undamaged)
    @rule(how=st.sampled_from(list(DAMAGE)))
    def damage_the_latest_record(self, how):
        path = self.chain[-1]
        self.undamaged = path.read_bytes()
        path.write_bytes(DAMAGE[how](self.undamaged))
        self.must_fail("validate", path)
        self.must_fail("hop", path)
        self.must_fail("write", NOTE, "--redact", "--keep-unsorted", "--prior", path)
        self.must_fail("check-hops", *self.chain[-2:])
        given = self.hook("SessionStart", source="startup")
        if "later record" not in given and path.name not in given:
            self.passed_unread.append(("hook", how))

    @precondition(lambda self: self.undamaged)
    @rule()
    def restore_the_latest_record(self):
        self.chain[-1].write_bytes(self.undamaged)
        self.undamaged = None

    @precondition(lambda self: self.rules_in[DRAFT] and not self.draft_is_damaged)
    @rule()
    def damage_the_draft(self):
        save(DRAFT, read(DRAFT).replace('"statement"', '"statment"', 1))
        self.draft_is_damaged = True

    @rule(glued=st.booleans())
    def tear_the_log(self, glued):
        """A crash leaves half a line, and the next record may follow on the same one."""
        torn = json.dumps(user(ban(next(self.names))))[:-4]
        whole = lines(user(ban(self.new_rule(LOG)))) if glued else "\n"
        append(LOG, torn + whole + lines(assistant("Understood.")))
        # This record has all that could be read, so only the torn line can fail the gate.
        self.command("write", LOG, "--redact", "--keep-unsorted", "--out", "summary.json")
        self.must_fail("audit", "summary.json", "--source", LOG)

    # Gates

    @rule()
    def audit(self):
        outcome = self.command("audit", save("summary.md", HEAD), "--source", LOG, "--json")
        self.passed_unread += [name for name in self.rules_in[LOG] if name not in outcome.out]
        self.must_fail("audit", "summary.md", "--source", LOG)
        for left_out in sorted(self.rules_in[LOG])[:1]:
            others = "".join(f"- {ban(name)}\n" for name in sorted(self.rules_in[LOG]) if name != left_out)
            outcome = self.command("audit", save("summary.md", HEAD + others), "--source", LOG, "--json")
            self.passed_unread += [] if left_out in outcome.out else [left_out]

    @rule(obstacle=st.sampled_from(list(OBSTACLES)), shape=st.sampled_from(["text", "json", "markdown"]))
    def check_notes(self, obstacle, shape):
        earlier = save("1.md", read(NOTE) + OBSTACLES[obstacle].format(ban(next(self.names))))
        self.must_fail("check-hops", earlier, save("2.md", read(NOTE)), "--format", shape)
        self.must_fail("check-hops", earlier, save("2.md", HEAD), "--format", shape)

    # The promises

    @invariant()
    def no_binding_entry_vanishes(self):
        for path in self.chain[-1:] if not self.undamaged else ():
            held = accounted_for(load(path))
            assert {name for name in self.binding[path] if name not in held} == set()
        inbox = "".join(read(path) for path in DRAFT.parent.rglob("*") if path.is_file())
        assert {name for name in self.kept_in_inbox if name not in inbox} == set()

    @invariant()
    def no_signed_bytes_are_destroyed(self):
        assert self.signed <= {self.undamaged, *(path.read_bytes() for path in self.files())}

    @invariant()
    def no_secret_is_in_any_output(self):
        texts = [*self.outputs, *(read(path) for path in self.files())]
        self.outputs = []
        assert [text for text in texts if any(leaks(secret, text) for secret in SECRETS)] == []

    @invariant()
    def no_gate_passes_unread_text(self):
        assert self.passed_unread == []

    def files(self):
        folders = [Path(".handover"), Path(os.environ["HANDOVER_HOME"])]
        return [path for folder in folders for path in folder.rglob("*") if path.is_file()]


def test_the_four_promises_hold_whatever_is_done_in_any_order(tmp_path):
    folders = (tmp_path / str(number) / "kiln" for number in count())
    machine = seed(18)(lambda: Project(next(folders)))
    # Shrinking a failure would take minutes, and sixteen steps can be read as they are.
    brief = settings(
        max_examples=settings().max_examples // 6, stateful_step_count=16, phases=[Phase.generate]
    )
    run_state_machine_as_test(machine, settings=brief)
