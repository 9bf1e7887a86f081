"""The review screen: a view, and the keys that act on it."""

from handover_tui.review.handoff import Handoff
from handover_tui.screens.base import HintName
from handover_tui.screens.navigation import NAVIGATION
from handover_tui.screens.review.asking import ASKING
from handover_tui.screens.review.cursor import go_to_blocker, go_to_start
from handover_tui.screens.review.editing import EDITING
from handover_tui.screens.review.handing_over import HANDOFF, offer_saved_edits
from handover_tui.screens.review.hints import hints_for
from handover_tui.screens.review.moving import MOVING
from handover_tui.screens.review.sorting import SORTING
from handover_tui.screens.review.view import ReviewView
from handover_tui.system.config import OFFLINE_JUDGE


class ReviewScreen(ReviewView):
    ACTIONS = (SORTING, EDITING, MOVING, HANDOFF, ASKING, NAVIGATION)

    def __init__(self, handoff: Handoff, greeting: str = "") -> None:
        super().__init__(handoff, greeting)
        self._touched = False

    def start(self) -> None:
        go_to_start(self)
        self.call_after_refresh(offer_saved_edits, self, self._ask_the_chosen_judge)

    def _ask_the_chosen_judge(self) -> None:
        if self.handoff.options.config.judge != OFFLINE_JUDGE and self.source and not self.review.read_only:
            super().action_act("judge")

    def hints(self) -> list[HintName]:
        return hints_for(self)

    def action_act(self, action_id: str) -> None:
        self._touched = True
        super().action_act(action_id)

    def checked(self) -> None:
        """Until the first key, the cursor goes to any blocker that the slower checks find."""
        super().checked()
        if not self._touched:
            go_to_blocker(self)
