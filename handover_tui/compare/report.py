"""A chain's findings as JSON, as rows for a table or the screen, and as Markdown for a pull request."""

from collections import Counter, defaultdict
from typing import NamedTuple

from handover_tui.compare.chain import Chain, rank
from handover_tui.compare.findings import Finding, judged_by, mark_of
from handover_tui.compare.hops import Hop
from handover_tui.record.canonical import Json
from handover_tui.text.display import counted, one_line
from handover_tui.text.markup import without_bold

HOP_COLUMNS = ("hop", "name", "state", "by", "time", "b_act", "b_ext", "b_tot")
_NOUNS = ("broken link", "gap", "fork")
_FOLDED_FROM = 3
_MOST_IN_MARKDOWN = 100


class Group(NamedTuple):
    """One finding, or the losses of one section at one hop."""

    findings: list[Finding]
    section: str = ""


def grouped(findings: list[Finding]) -> list[Group]:
    by_place: defaultdict[object, list[Finding]] = defaultdict(list)
    for finding in findings:
        section = finding.thread.section if finding.thread and finding.problem == "dropped" else ""
        by_place[
            (finding.hop, section, finding.acknowledged, finding.severity) if section else id(finding)
        ].append(finding)
    groups = []
    for members in by_place.values():
        if len(members) >= _FOLDED_FROM and members[0].thread:
            groups.append(Group(members, members[0].thread.section))
        else:
            groups += [Group([finding]) for finding in members]
    return sorted(groups, key=lambda group: rank(group.findings[0]))


def verdict(chain: Chain, width: int = 200) -> str:
    """One line: what was found and, if it fits or nothing was, what was checked."""
    red = Counter(finding.word for finding in chain.findings if finding.blocking)
    listed = ", ".join(counted(count, word, "" if word in _NOUNS else word) for word, count in red.items())
    acknowledged = sum(finding.acknowledged for finding in chain.findings)
    warnings = len(chain.findings) - red.total() - acknowledged - len(chain.unsure)
    parts = [
        listed if len(listed) <= width else counted(red.total(), "problem"),
        counted(warnings, "warning") if warnings else "",
        f"{len(chain.unsure):,} unsure" if chain.unsure else "",
        f"{acknowledged:,} acknowledged" if acknowledged else "",
    ]
    found = "; ".join(filter(None, parts))
    if not chain.checked and not found:
        why = "there is only one hop" if len(chain.hops) < 2 else "no rule was handed on"
        return f"– nothing to check: {why}"
    how = "by id" if all(hop.record for hop in chain.hops) else judged_by(chain.judge)
    checked = f"checked {counted(chain.checked, 'entry', 'entries')} from hop to hop, {how}"
    if not found:
        whole = f"✓ no rule is lost; {checked}"
        return whole if len(whole) <= width else f"✓ {chain.checked:,} checked, none lost"
    short = f"{mark_of(chain.findings)} {found}"
    return f"{short}; {checked}" if len(short) + len(checked) + 2 <= width else short


def safe(text: str, width: int | None = None) -> str:
    """One line without secrets: reports end up in CI logs and pull requests."""
    from handover_tui.text.secrets import mask

    return one_line(without_bold(mask(text)), width)


def hop_row(place: int, hop: Hop) -> list[str]:
    sizes = [f"{size:,}" for size in hop.sizes[:3]] if hop.sizes else [""] * 3
    if hop.sizes and hop.sizes.unit != "bytes":
        sizes = [f"{size} {hop.sizes.unit}" for size in sizes]
    by = hop.reviewer or ("unreviewed" if hop.record else "")
    time = one_line(hop.time[:16].replace("T", " "))
    return [str(place), one_line(hop.name, 60), hop.validity, one_line(by, 30), time, *sizes]


def as_json(chain: Chain, *, strict: bool = False) -> Json:
    certain = [finding for finding in chain.findings if finding.problem not in ("unsure", "unread")]
    return {
        "metric": "M1",
        "hops": len(chain.hops),
        "preserved": min(chain.per_hop, default=1.0),
        "per_hop": chain.per_hop,
        "ok": chain.passes(strict=strict),
        "chain": [{"name": hop.name, "state": hop.validity} for hop in chain.hops],
        "findings": [_finding_json(finding) for finding in certain],
        "coverage": {
            "judge": chain.judge.name,
            "statements": chain.checked,
            "unsure": [_finding_json(finding) for finding in chain.unsure],
            "unread": [_finding_json(finding) for finding in chain.findings if finding.problem == "unread"],
        },
    }


def _finding_json(finding: Finding) -> Json:
    return {
        "hop": finding.hop,
        "change": finding.problem,
        "statement": finding.text,
        "now": finding.now or None,
        "why": finding.why,
        "ref": finding.ref or None,
        **finding.standing_json(),
    }


def as_markdown(chain: Chain) -> str:
    from handover_tui.outputs.escaping import markdown_text

    title = f"## Handoff chain {markdown_text(one_line(chain.name))}: {counted(len(chain.hops), 'hop')}"
    lines = [title, "", f"**{verdict(chain)}**", ""]
    groups = grouped(chain.findings)
    for group in groups[:_MOST_IN_MARKDOWN]:
        first = group.findings[0]
        state = " (acknowledged)" if first.acknowledged else ""
        place = f"hop {first.hop} ({markdown_text(one_line(chain.hops[first.hop].name))})"
        judged = f", by {markdown_text(one_line(chain.judge.name))}" if first.by == "model" else ""
        head = f"- {first.mark} **{first.word}**{state} at {place}{judged}"
        if group.section:
            lines.append(f"{head}: {len(group.findings)} entries of “{markdown_text(safe(group.section))}”")
            lines += [f"  - was: {markdown_text(safe(one.text, 400))}" for one in group.findings]
        elif first.problem == "unsure":
            lines.append(f"{head}: {markdown_text(safe(first.why))} (key `{first.key}`)")
            lines.append(f"  - was: {markdown_text(safe(first.text, 400))}")
            lines += [f"  - nearest: {markdown_text(safe(one.text, 400))}" for one in first.nearest]
        elif first.now:
            lines.append(f"{head}: {markdown_text(safe(first.why))}")
            lines.append(f"  - was: {markdown_text(safe(first.text, 400))}")
            lines.append(f"  - now: {markdown_text(safe(first.now, 400))}")
        else:
            why = f" ({markdown_text(safe(first.why))})" if first.why else ""
            lines.append(f"{head}: {markdown_text(safe(first.text, 400))}{why}")
    if len(groups) > _MOST_IN_MARKDOWN:
        lines.append(f"- and {len(groups) - _MOST_IN_MARKDOWN:,} more: see `check-hops --json`")
    rows = [[markdown_text(cell) for cell in hop_row(place, hop)] for place, hop in enumerate(chain.hops)]
    table = [HOP_COLUMNS, ["---"] * 5 + ["--:"] * 3, *rows]
    return "\n".join([*lines, *[""] * bool(groups), *(f"| {' | '.join(row)} |" for row in table)])
