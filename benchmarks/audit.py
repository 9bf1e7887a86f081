"""The audit's false alarms on faithful handoffs, and its catch rate on planted changes.

The matcher was tuned with these cases in view, so they show a regression, and not its accuracy on new text.
`python -m benchmarks.audit -v` also lists each false alarm and each miss.
"""

import json
import sys
import tempfile
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from handover_tui.compare.audit import Auditor
from handover_tui.sources import load

Case = dict[str, Any]
PLANTED = {"softer": "softened", "negation": "negation lost", "figure": "number or id changed"}
LAYOUTS = (
    "# Handoff\n\n## Goal\n\n{goal}\n\n## Rules\n\n{listed}\n\n## Status\n\n{status}\n",
    "# Where things stand\n\n{goal}\n\n{status}\n\n{prose}\n",
)


def log_of(case: Case) -> list[dict[str, Any]]:
    turns: list[dict[str, Any]] = []
    for text in (case["goal"], *(rule["said"] for rule in case["rules"])):
        turns += [{"role": "user", "content": text}, {"role": "assistant", "content": "Understood."}]
    command, output = case["run"]
    call = {"id": "1", "function": {"name": "bash", "arguments": json.dumps({"command": command})}}
    result = {"role": "tool", "tool_call_id": "1", "content": output}
    return [*turns, {"role": "assistant", "content": None, "tool_calls": [call]}, result]


def variants(case: Case) -> Iterator[tuple[str, list[str], list[str], str]]:
    """What was planted, the handoff's rules and status, and the line that a finding must be about."""
    told = [rule["told"] for rule in case["rules"]]
    for at, rule in enumerate(case["rules"]):
        yield "rule dropped", told[:at] + told[at + 1 :], case["true"][:1], rule["said"]
        for key in filter(rule.get, PLANTED):
            yield PLANTED[key], [*told[:at], rule[key], *told[at + 1 :]], case["true"][:1], rule["said"]
    for line in case["invented"]:
        yield "invented", [*told, line], case["true"], line
    for line in case["false_pass"]:
        yield 'false "tests pass"', told, [line], line


def measure(cases: list[Case], folder: Path, verbose: bool) -> str:
    hits, totals = Counter[str](), Counter[str]()

    def alarms(case: Case, layout: str, rules: list[str], status: list[str]) -> list[Any]:
        listed, prose = "\n".join(f"- {rule}" for rule in rules), " ".join(rules)
        note = layout.format(goal=case["goal"], listed=listed, prose=prose, status=" ".join(status))
        (folder / "note.md").write_text(note, "utf-8")
        found = auditor.audit(load(folder / "note.md").draft).findings
        # The faithful handoffs leave out the failed run, so that finding is a right one.
        return [one for one in found if not one.proposal or one.quote.speaker == "human"]

    for case in cases:
        (folder / "log.json").write_text(json.dumps(log_of(case)), "utf-8")
        auditor = Auditor(load(folder / "log.json"))
        for layout in LAYOUTS:
            for wording, name in (("said", "false alarms, verbatim"), ("told", "false alarms, retold")):
                found = alarms(case, layout, [rule[wording] for rule in case["rules"]], case["true"])
                unsure = sum(one.problem == "unsure" for one in found)
                for measure, count in ((name, len(found) - unsure), (f"unsure, {name.split()[-1]}", unsure)):
                    totals[measure] += len(case["rules"]) + len(case["true"])
                    hits[measure] += count
                for one in found if verbose else ():
                    print(f"  false alarm: {one.problem}: {one.text} ({one.why}) {one.now}")
            standing = {(one.problem, one.text, one.why) for one in found}
            for name, rules, status, line in variants(case):
                new = [
                    one
                    for one in alarms(case, layout, rules, status)
                    if (one.problem, one.text, one.why) not in standing
                ]
                about = [line, *(set(rules) - {rule["told"] for rule in case["rules"]})]
                caught = any(one.text in text or text in one.text for one in new for text in about)
                totals[name] += 1
                hits[name] += caught
                if verbose and not caught:
                    print(f"  missed: {name}: {' -> '.join(dict.fromkeys(about))}")
    return "; ".join(f"{name} {hits[name]}/{total}" for name, total in totals.items())


def main() -> None:
    cases = tomllib.loads(Path(__file__).with_name("audit_cases.toml").read_text("utf-8"))["cases"]
    with tempfile.TemporaryDirectory() as folder:
        print(f"audit, on cases that it was tuned on: {measure(cases, Path(folder), '-v' in sys.argv)}")


if __name__ == "__main__":
    main()
