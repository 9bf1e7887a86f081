"""Reviews to test on, and the edits that a reviewer can make."""

from pathlib import Path

from hypothesis import strategies as st

from handover_tui.compare.continuation import continued
from handover_tui.outputs.outline import CarriedNote
from handover_tui.record.draft import NoteChoice, parse_draft
from handover_tui.record.reading import read_record
from handover_tui.record.vocabulary import RULE_KINDS
from handover_tui.review import edits
from handover_tui.review.edits import Wording
from handover_tui.review.handoff import Handoff, ReviewOptions
from handover_tui.review.session import Review
from handover_tui.sources import load
from handover_tui.system.errors import HandoverError
from tests.support import draft, save

TOKEN = "ghp_" + "k7Qz" * 9
"""Shaped like a GitHub token."""


def review_of(*entries, **more):
    return Review(parse_draft(draft(*entries, **more)), "Ines")


def handoff_for(path, *, prior=None, log=None, **options):
    source = load(Path(path))
    prior = prior and read_record(Path(prior))
    start = continued(source.draft, prior, verbatim=source.kind == "draft") if prior else source.draft
    log = log and load(Path(log))
    return Handoff(
        source, ReviewOptions(Path.cwd(), "Ines", "o200k_base", prior=prior, log=log, **options), start
    )


def handoff_of(*entries, **more):
    return handoff_for(save("draft.json", draft(*entries, **more)))


def sign(handoff, path=None):
    return handoff.sign_off(Path(path) if path else handoff.out_path())


def messages(handoff, severity):
    found = handoff.checks.findings(handoff.checks.slow_findings(handoff.checks.inspect()), None)
    return [finding.message for finding in found if finding.severity == severity]


def _some(review, pick):
    keys = sorted(review.items)
    if not keys:
        raise HandoverError("nothing to pick")
    return keys[pick % len(keys)]


def _category(pick):
    return edits.CATEGORIES[pick % len(edits.CATEGORIES)]


def _limits(review, pick, _text):
    values = {
        "limit_act": str(1500 + 40 * pick),
        "limit_tot": "90000",
        "unit": ("bytes", "bits")[pick % 7 == 0],
    }
    return edits.set_limits(review, values, "")


ITEM_EDITS = {
    "classify": lambda review, pick, text: edits.classify(
        review, [_some(review, pick)], _category(pick // 7), "moved on"
    ),
    "confirm": lambda review, pick, text: edits.confirm(review, [_some(review, pick)]),
    "block": lambda review, pick, text: edits.toggle_blocking(review, [_some(review, pick)], "it matters"),
    "store": lambda review, pick, text: edits.toggle_external(review, [_some(review, pick)]),
    "remove": lambda review, pick, text: edits.remove(review, [_some(review, pick)], "done with"),
    "reword": lambda review, pick, text: edits.reword(review, _some(review, pick), Wording(text, "clearer")),
    "add": lambda review, pick, text: edits.add(review, _category(pick), Wording(text, "asked for")),
}
EDITS = ITEM_EDITS | {
    "limits": _limits,
    "redact": lambda review, pick, text: edits.redact(review, list(review.secrets)),
    "waive": lambda review, pick, text: edits.waive(review, "no source", text),
    "pin": lambda review, pick, text: edits.choose_for_note(
        review, _some(review, pick), NoteChoice(show="pin", short=text[:20])
    ),
}

texts = st.one_of(
    st.text(min_size=1, max_size=60), st.sampled_from([f"Use {TOKEN}", "窑" * 400, '"\\\n' * 9])
)
steps = st.lists(
    st.tuples(st.sampled_from([*EDITS, "undo", "redo"]), st.integers(0, 200), texts), max_size=25
)


def perform(review, name, pick, text):
    """A key that can't act is refused, and changes nothing."""
    try:
        if name in ("undo", "redo"):
            getattr(review, name)()
        elif edit := EDITS[name](review, pick, text):
            review.apply(edit)
    except HandoverError:
        pass


NOTE = """\
# Kiln logs

## Goal
Move the kiln logs to the new store.

## Rules
- Never push to main.
- The office closes at six.
- Never delete the **raw** readings,
  even after a copy.

## Notes
The probes report every minute. The second one drifts when it is cold. Ask Dana for the
spare one.

```sh
make copy
```

| probe | state |
|---|---|
| one | fine |

## Next steps
1. Copy the logs for March.
2. Compare the row counts.
"""


def note_handoff(text=NOTE, **options):
    return handoff_for(save("HANDOFF.md", text), **options)


def at(handoff, words):
    """The position of the passage that has these words, as a selection."""
    return [next(n for n, each in enumerate(handoff.document.passages) if words in each.text)]


def act(handoff, edit, words, *more):
    handoff.review.apply(getattr(handoff.document, edit)(at(handoff, words), *more))


def carried(handoff):
    """The note as the successor would get it."""
    return CarriedNote(handoff.checks.inspect().checked).text + "\n"


def rules(handoff):
    return [each.statement for each in handoff.review.draft.exact if each.active and each.kind in RULE_KINDS]
