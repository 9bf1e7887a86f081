"""A block's assumptions as the fields of a form. An empty field confirms nothing."""

import json
from collections.abc import Callable

from handover_tui.record.block_tuning import Settings, restated
from handover_tui.record.stat_inputs import GaussianInput
from handover_tui.screens.dialogs import Field, Form, Values
from handover_tui.system.errors import HandoverError

_GAUSSIAN = (
    Field("sigma2", "Noise σ²", hint="the known variance of the noise; default 1"),
    Field("Lx", "Later ‖x‖", hint="the longest later input that the bound covers; default 1"),
    Field("m0", "Prior mean", hint="[…], a number for each input; default 0"),
    Field("V0", "Prior cov.", hint="[[…], …], a row for each input; default I"),
    Field("tau", "Drop up to", hint="demonstrations drop eigenvalues up to this; default none"),
)
_CELL = (
    Field("beta", "Hölder β", hint="smoothness, at most 1; default 1"),
    Field("L", "Hölder L", hint="its constant on the unit cube; default 1"),
    Field("By", "|y| ≤", hint="default: the data's largest"),
    Field("p_min", "Density ≥", hint="of the inputs on the unit cube; default 1"),
    Field("domain", "Domain", hint="[[low, high], …]; default: the data's range"),
)


class AssumptionsForm(Form):
    def __init__(self, settings: Settings, apply: Callable[[Settings], object]) -> None:
        text = "The guarantee holds only if these do. What you leave empty is marked unconfirmed."
        super().__init__(
            "Assumptions", _fields(settings), lambda values: apply(_typed(settings, values)), text
        )

    def changed(self) -> None:
        """Applying them reads all the rows again, so it waits for Enter."""
        self.show_problem("")


def _fields(settings: Settings) -> list[Field]:
    return [
        field._replace(value="" if (value := getattr(settings, field.name)) is None else json.dumps(value))
        for field in (_GAUSSIAN if isinstance(settings, GaussianInput) else _CELL)
    ]


def _typed(settings: Settings, values: Values) -> Settings:
    changes: dict[str, object] = {name: text.strip() or None for name, text in values.items()}
    for name in filter(changes.get, ("domain", "m0", "V0")):
        try:
            changes[name] = json.loads(values[name])
        except (ValueError, RecursionError):
            raise HandoverError(f"write {name} in brackets with commas, as its hint shows") from None
    return restated(settings, changes)
