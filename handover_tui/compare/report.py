"""A chain's findings as JSON, as rows for a table or the screen, and as Markdown for a pull request."""

from collections import defaultdict
from typing import NamedTuple

from handover_tui.compare.chain import Chain, rank
from handover_tui.compare.findings import Finding
from handover_tui.compare.hops import Hop
from handover_tui.record.canonical import Json
from handover_tui.text.display import counted, one_line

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
        by_place[(finding.hop, section, finding.acknowledged) if section else id(finding)].append(finding)
    groups = []
    for members in by_place.values():
        if len(members) >= _FOLDED_FROM and members[0].thread:
            groups.append(Group(members, members[0].thread.section))
        else:
            groups += [Group([finding]) for finding in members]
    return sorted(groups, key=lambda group: rank(group.findings[0]))


def verdict(chain: Chain, width: int = 200) -> str:
    red = [finding for finding in chain.findings if finding.blocking]
    counts: dict[str, int] = defaultdict(int)
    for finding in red:
        counts[finding.word] += 1
    told = (counted(count, word, "" if word in _NOUNS else word) for word, count in counts.items())
    listed = ", ".join(told) or "no rule is lost"
    parts = [listed if len(listed) <= width or not red else counted(len(red), "problem")]
    acknowledged = sum(finding.acknowledged for finding in chain.findings)
    if warnings := len(chain.findings) - len(red) - acknowledged:
        parts.append(counted(warnings, "warning"))
    if acknowledged:
        parts.append(f"{acknowledged:,} acknowledged")
    return f"{'✗' if red else '✓'} {'; '.join(parts)}"


def safe(text: str, width: int | None = None) -> str:
    """One line without secrets: reports end up in CI logs and pull requests."""
    from handover_tui.text.secrets import mask

    return one_line(mask(text), width)


def hop_row(place: int, hop: Hop) -> list[str]:
    sizes = [f"{size:,}" for size in hop.sizes[:3]] if hop.sizes else [""] * 3
    if hop.sizes and hop.sizes.unit != "bytes":
        sizes = [f"{size} {hop.sizes.unit}" for size in sizes]
    by = hop.reviewer or ("unreviewed" if hop.record else "")
    time = one_line(hop.time[:16].replace("T", " "))
    return [str(place), one_line(hop.name, 60), hop.validity, one_line(by, 30), time, *sizes]


def as_json(chain: Chain) -> Json:
    return {
        "metric": "M1",
        "hops": len(chain.hops),
        "preserved": min(chain.per_hop, default=1.0),
        "per_hop": chain.per_hop,
        "ok": chain.ok,
        "chain": [{"name": hop.name, "state": hop.validity} for hop in chain.hops],
        "findings": [_finding_json(finding) for finding in chain.findings],
    }


def _finding_json(finding: Finding) -> Json:
    from handover_tui.text.secrets import mask

    return {
        "hop": finding.hop,
        "change": finding.problem,
        "statement": mask(finding.text),
        "now": mask(finding.now) or None,
        "why": mask(finding.why),
        "blocking": finding.blocking,
        "acknowledged": finding.acknowledged,
        "key": finding.key or None,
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
        head = f"- {first.mark} **{first.word}**{state} at {place}"
        if group.section:
            lines.append(f"{head}: {len(group.findings)} entries of “{markdown_text(safe(group.section))}”")
            lines += [f"  - was: {markdown_text(safe(one.text, 400))}" for one in group.findings]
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
