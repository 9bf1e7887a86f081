"""Record the README's animation and the guide's pictures: `python -m scripts.screenshot docs`."""

import asyncio
import contextlib
import os
import re
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from handover_tui.app import HandoverApp
from handover_tui.screens.demos import demo_screen
from handover_tui.system.config import Config
from handover_tui.themes import THEMES

SIZE = (120, 32)


class Step(NamedTuple):
    keys: str
    caption: str
    shows: str = ""
    """Words that the frame must have, or its caption would be untrue."""
    seconds: float = 3


REVIEW = (
    Step("", "A note on its second day: + marks what changed, and it leaks a password", "secret on line", 4),
    Step("R", "R redacts it everywhere", "REDACTED"),
    Step("n", "n: this step is reported as done further up", "may be done"),
    Step("delete", "Delete takes it out", "deleted"),
    Step("n", "n: is this a decision? The offline judge is unsure", "asks a model"),
    Step("d", "d says that it is", "✓"),
    Step("n", "n: what else is new since you signed it", "ready to sign"),
    Step("W", "W writes your edits back into the note, diff first", "Write your edits", 4),
    Step("enter s", "s shows the prompt that the next agent gets, and Enter signs", "Handover record", 5),
)
PICTURES = {
    "review.svg": ("coding", REVIEW),
    "audit.svg": (
        "audit",
        [Step("R 0 slash r o u t i n g enter escape 4 home", "handover-tui demo audit", "unsupported")],
    ),
    "chat.svg": ("support", [Step("5 j", "handover-tui demo support")]),
}


async def frames(demo: str, steps: list[Step] | tuple[Step, ...]) -> list[str]:
    app = HandoverApp(lambda: demo_screen(demo, Path.cwd(), Config(), "Ines"), Config())
    shots = []
    async with app.run_test(size=SIZE) as pilot:
        for step in (Step("", ""), *steps):
            await pilot.press(*step.keys.split())
            await pilot.pause()
            while app.workers:
                await app.workers.wait_for_complete()
                await pilot.pause()
            shots.append(app.export_screenshot(title=step.caption, simplify=True))
            if step.shows not in re.sub("<[^>]*>", "", shots[-1]).replace("&#160;", " "):
                sys.exit(f"the {demo} demo no longer shows {step.shows!r} after {step.keys!r}")
    return [compact(svg, f"s{number}") for number, svg in enumerate(shots[1:])]


def compact(svg: str, name: str) -> str:
    """Without web fonts, so that it fetches nothing, and without what makes a frame large."""
    svg = re.sub(r"\s*@font-face \{[^}]*\}", "", svg)
    svg = re.sub(
        r'(?s)<clipPath id="[^"]*-line-\d+">.*?</clipPath>\s*| clip-path="url\([^)]*-line-\d+\)"', "", svg
    )
    svg = re.sub(r"<text[^>]*>(?:&#160;|\s)*</text>", "", svg)
    ground = THEMES[0].background
    svg = re.sub(f'<rect fill="{ground}"[^>]*/>', "", svg).replace(' shape-rendering="crispEdges"', "")
    svg = re.sub(r'<rect fill="#\w+" stroke=', f'<rect fill="{ground}" stroke=', svg, count=1)
    # Some viewers need telling to keep spaces.
    svg = svg.replace("<svg ", '<svg xml:space="preserve" shape-rendering="crispEdges" ', 1)
    return re.sub(r"terminal-\d+", name, svg).replace("&#160;", "\u00a0")


def animated(shots: list[str], seconds: list[float]) -> str:
    """Each frame in its turn. A viewer that plays no animation shows the first."""
    if len(shots) == 1:
        return shots[0]
    total, start, rules, groups = sum(seconds), 0.0, [], []
    for number, (shot, lasts) in enumerate(zip(shots, seconds, strict=True)):
        shown, hidden = 100 * start / total, 100 * (start + lasts) / total
        rules.append(
            f"@keyframes f{number} {{ 0% {{ opacity: 0 }} {shown:.2f}% {{ opacity: 1 }} "
            f"{hidden:.2f}%, 100% {{ opacity: 0 }} }}\n"
            f"#f{number} {{ opacity: {int(number == 0)}; animation: f{number} {total}s step-end infinite }}"
        )
        groups.append(f'<g id="f{number}">{shot}</g>')
        start += lasts
    box = re.findall(r'viewBox="[^"]*"', shots[0])[0]
    return "\n".join(
        [f'<svg {box} xmlns="http://www.w3.org/2000/svg"><style>', *rules, "</style>", *groups, "</svg>\n"]
    )


def main(folder: Path) -> None:
    for name, (demo, steps) in PICTURES.items():
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            os.environ.update(HANDOVER_OFFLINE="1", HANDOVER_HOME=f"{scratch}/home")
            shots = asyncio.run(frames(demo, steps))
        (folder / name).write_text(animated(shots, [step.seconds for step in steps]), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
