"""The dialog that fits a table of data, and sends a bare number to the residual pane instead."""

import os
from pathlib import Path

from textual.app import ComposeResult
from textual.widgets import Static

from handover_tui.record.blocks import restated, with_data, with_settings
from handover_tui.record.draft import Draft
from handover_tui.screens.base import in_background
from handover_tui.screens.dialogs import Field, FieldDialog, Values
from handover_tui.system.errors import HandoverError
from handover_tui.widgets.spans import content

_NUMBER = "a_plain_number"
_MEANINGS = {
    "gaussian": "Linear regression with known noise. The block keeps XᵀX and Xᵀy, which predict as all the "
    "rows would.",
    "cell": "Any smooth function of a few inputs. The block keeps each grid cell's count and mean, with a "
    "bound on the error.",
    _NUMBER: "An average or a count has no guarantee: nothing says what a later question loses without the "
    "rows. So it can't enter the statistics. Enter adds it to the residual pane.",
}


class StatDataDialog(FieldDialog[Draft | str]):
    """Answers with the header that has the data, or with text for the residual pane."""

    DEFAULT_CSS = """
    StatDataDialog .meaning { height: auto; min-height: 2; margin-top: 1; color: $foreground-muted; }
    """

    def __init__(self, header: Draft) -> None:
        super().__init__(
            [
                Field("file", "Data", hint="a CSV or .npy file, with a row for each observation"),
                Field("family", "Keep as", "gaussian", choices=list(_MEANINGS)),
                Field("target", "Target", hint="the column to predict, by name or from 0; default the last"),
                Field("sigma2", "Noise σ²", hint="its known variance; default 1, marked unconfirmed"),
            ]
        )
        self._header, self._reading = header, False
        self._meaning = Static(classes="meaning")

    def compose(self) -> ComposeResult:
        hints = [("⏎", "add"), ("Tab", "next field"), ("Esc", "cancel")]
        yield self.frame("Add data", hints, *self.rows(), self._meaning)

    def on_mount(self) -> None:
        self.changed()

    def changed(self) -> None:
        family = self.values["family"]
        self._meaning.update(content([(_MEANINGS[family], "")]))
        for name, shown in (("target", family != _NUMBER), ("sigma2", family == "gaussian")):
            if row := self.inputs[name].parent:
                row.display = shown
        self.show_problem("")

    def submit(self) -> None:
        values = {name: value.strip() for name, value in self.values.items()}
        if not values["file"]:
            self.show_problem(
                "type the number with its meaning" if values["family"] == _NUMBER else "name a file"
            )
        elif values["family"] == _NUMBER:
            self.answer(values["file"])
        elif not self._reading:
            self._reading = True
            self._meaning.update(content([("Reading…", "")]))
            self.run_worker(self._read(values))

    async def _read(self, values: Values) -> None:
        try:
            self.answer(await in_background(lambda: _with_file(self._header, values)))
        except HandoverError as error:
            self.changed()
            self.show_problem(str(error))
        self._reading = False


def _with_file(header: Draft, values: Values) -> Draft:
    # A file dropped on the terminal arrives in quotes. Unlike Path's, these functions never raise.
    path = os.path.expanduser(values["file"].strip("'\""))  # noqa: PTH111
    if not os.path.isfile(path):  # noqa: PTH113
        raise HandoverError(
            "there is no such file. If this is an average or a count, it has no guarantee: set Keep as to "
            "`a plain number`, and it goes to the residual pane"
        )
    family = values["family"]
    header = with_data(header, Path(path).absolute(), values["target"] or None, family)
    settings = getattr(header, family)
    if family == "gaussian" and values["sigma2"]:
        settings = restated(settings, {"sigma2": values["sigma2"]})
    return with_settings(header, settings)
