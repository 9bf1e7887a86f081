import pytest

from tests.review.support import handoff_of
from tests.screens.driving import SIZES, demo_app, pressing, review_app
from tests.support import entry, observation

FLOWS = {
    "second_day": ("coding",),
    "lost_rule": ("audit", "R"),
    "sign_off": ("support", "s"),
    "chat": ("support", "5"),
}


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("flow", FLOWS)
def test_the_demos(snap_compare, flow, size):
    name, *keys = FLOWS[flow]
    assert snap_compare(demo_app(name), run_before=pressing(*keys), terminal_size=SIZES[size])


@pytest.mark.parametrize("theme", ["handover-light", "handover-high-contrast"])
def test_themes_with_wide_scripts_and_hostile_text(snap_compare, theme):
    handoff = handoff_of(
        entry("c1", "本番のデータベースには絶対に書き込まないでください。" * 3, blocking=True),
        entry("u1", "Close [/usr/x] and x[i] \x1b]52;c;aGk=\x07 \u202egnp.exe", kind=None),
        observations=[observation("n1", "배포 전에 테스트를 실행한다", "next_action", reason="mandatory")],
    )
    assert snap_compare(review_app(handoff, theme=theme), run_before=pressing(), terminal_size=(100, 26))
