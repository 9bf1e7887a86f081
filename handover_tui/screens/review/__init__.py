"""The review screen: a view, and the keys that act on it."""

from handover_tui.screens.navigation import NAVIGATION
from handover_tui.screens.review.editing import EDITING
from handover_tui.screens.review.handing_over import HANDOFF, offer_saved_edits
from handover_tui.screens.review.moving import MOVING
from handover_tui.screens.review.sorting import SORTING
from handover_tui.screens.review.view import ReviewView


class ReviewScreen(ReviewView):
    ACTIONS = (SORTING, EDITING, MOVING, HANDOFF, NAVIGATION)

    def on_mount(self) -> None:
        self.call_after_refresh(offer_saved_edits, self)
