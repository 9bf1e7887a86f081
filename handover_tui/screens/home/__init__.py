"""The home screen, and its keys."""

import shutil
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

from handover_tui.project import inbox, records
from handover_tui.project.records import Filed
from handover_tui.project.trust import distrust, is_trusted
from handover_tui.screens.base import Actions
from handover_tui.screens.home.view import HomeView
from handover_tui.screens.navigation import NAVIGATION
from handover_tui.system.config import OFFLINE_JUDGE
from handover_tui.system.errors import HandoverError
from handover_tui.widgets.home import OFFERS

HOME = Actions[HomeView]("Inbox")
RECORDS = Actions[HomeView]("Records")
DEMOS = Actions[HomeView]("Demos")


@HOME("open", "enter", "review", "Review the item, or read the record")
def open_item(screen: HomeView) -> None:
    if screen.welcome.display:
        screen.action_act(OFFERS[screen.welcome.offers.cursor].action)
    else:
        screen.open_file(screen.item.file.path)


@HOME("open_file", "o", "open a file", "Choose any file to review")
def choose_file(screen: HomeView) -> None:
    from handover_tui.screens.home.file_picker import FilePicker

    screen.ask(FilePicker(Path.cwd()), screen.open_file)


@HOME("dismiss", "delete", "dismiss", "Take the item off the list unsigned; its file stays")
def dismiss(screen: HomeView) -> None:
    item = screen.item
    if screen.pane is not screen.waiting:
        raise HandoverError("only a waiting item can be dismissed")
    if not inbox.mark_done(item.file, "dismissed"):
        raise HandoverError(f"{item.name} has just changed: look at it again")
    screen.dismissed.append(item.file.path)
    screen.monitor.list_waiting()
    screen.say(f"{item.name} is dismissed; {screen.key_for('undo')} undoes it", "ok")


@HOME("undo", "u", "undo", "Bring back what you dismissed")
def undo(screen: HomeView) -> None:
    if not screen.dismissed:
        raise HandoverError("you have dismissed nothing")
    inbox.mark_waiting(screen.dismissed[-1])
    screen.say(f"{screen.dismissed.pop().name} is waiting again", "ok")
    screen.monitor.list_waiting()


@HOME("filter", "slash", "filter", "Show only the waiting items with these words in their name or goal")
def filter_waiting(screen: HomeView) -> None:
    from handover_tui.screens.dialogs import Field, Form

    form = Form("Filter", [Field("words", "Words", screen.filter_text)])
    screen.ask(form, lambda values: screen.set_filter(values["words"]))


@HOME("reverse", "r", "reverse", "Put the newest or the oldest first")
def reverse(screen: HomeView) -> None:
    screen.newest_first = not screen.newest_first
    screen.redraw()
    screen.waiting.move_to(0)


HOME("pane_waiting", "1", "waiting", "Go to what is waiting")(lambda screen: screen.go_to_pane(0))
HOME("pane_second", "2", "pane 2", "Go to the second pane")(lambda screen: screen.go_to_pane(1))
HOME("pane_third", "3", "pane 3", "Go to the third pane")(lambda screen: screen.go_to_pane(2))


@HOME("back", "escape", "back", "Clear the filter, or stop opening a file")
def back(screen: HomeView) -> None:
    screen.workers.cancel_group(screen, "opening")
    screen.set_filter("")


@RECORDS("chain", "c", "chain", "Follow the rules through a task's hops, or a note's history in git")
def chain(screen: HomeView) -> None:
    from handover_tui.compare.chain import load_chain
    from handover_tui.screens.chain import ChainScreen

    item, root = screen.item, screen.place.root
    offline = replace(screen.config, judge=OFFLINE_JUDGE, judge_model="")
    if item.record:
        hops = {each.payload_hash: each for each in records.records_of(root) if each.task_id == item.name}
        load = partial(
            load_chain, [each.file.path for each in reversed(hops.values())], root=root, config=screen.config
        )
    else:
        load = partial(load_chain, git_file=item.file.path, root=root, config=offline)
    screen.open_slowly(item.name, load, lambda loaded: screen.app.push_screen(ChainScreen(loaded)))


def _record(screen: HomeView) -> Filed:
    if screen.item.record is None:
        raise HandoverError("that is for a record: pick one in the Records pane")
    return screen.item.record


@RECORDS("close", "x", "close", "Close a finished task, so that agents stop getting it; or reopen it")
def close(screen: HomeView) -> None:
    record, root = _record(screen), screen.place.root
    was_closed = records.is_closed(root, record)
    (records.reopen if was_closed else records.close)(root, record)
    screen.monitor.list_again()
    done = "open again" if was_closed else f"closed; {screen.key_for('close')} reopens it"
    screen.say(f"{record.task_id} is {done}", "ok")


@RECORDS("trust", "t", "trust", "Let agents on this machine get the record, or stop that")
def trust(screen: HomeView) -> None:
    record = _record(screen)
    if is_trusted(record.payload_hash):
        distrust(record.payload_hash)
        done = "no longer trusted"
    else:
        records.trust_record(screen.place.root, record)
        done = "trusted"
    screen.monitor.list_again()
    screen.say(f"hop {record.hop} is {done} on this machine; {screen.key_for('trust')} undoes it", "ok")


def _demo(name: str, screen: HomeView) -> None:
    from handover_tui.review.sign_off import Exported
    from handover_tui.screens.demos import demo_screen

    def closed(result: object) -> None:
        if isinstance(result, Exported):
            screen.say(f"the demo is signed off: its record, note and prompt are in {folder}", "ok")
        else:
            shutil.rmtree(folder, ignore_errors=True)

    folder = Path(tempfile.mkdtemp(prefix="handover-demo-"))
    screen.app.push_screen(demo_screen(name, folder, screen.config, screen.reviewer), closed)


DEMOS("demo", "d", "demo", "Try a review on a coding agent's note")(partial(_demo, "coding"))
DEMOS("audit_demo", "A", "audit demo", "Try a note against its agent's log")(partial(_demo, "audit"))
DEMOS("support_demo", "S", "support demo", "Try a review on a support chat")(partial(_demo, "support"))
DEMOS("chain_demo", "C", "chain demo", "Try the chain screen on four notes")(partial(_demo, "chain"))


class HomeScreen(HomeView):
    ACTIONS = (HOME, RECORDS, DEMOS, NAVIGATION)
