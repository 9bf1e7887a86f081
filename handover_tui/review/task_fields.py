"""Edits to the task's fields and the limits."""

from collections.abc import Mapping

from pydantic import ValidationError

from handover_tui.record.base import describe
from handover_tui.record.draft import DraftBudget, DraftObservation
from handover_tui.record.vocabulary import UNSPECIFIED
from handover_tui.review.session import Edit, Review
from handover_tui.system.errors import HandoverError


def task_values(review: Review) -> dict[str, str]:
    task, scope = review.header.task, review.header.environment_scope
    return {
        "goal": task.goal,
        "scoring_rule": "" if task.scoring_rule == UNSPECIFIED else task.scoring_rule,
        "task_id": task.task_id,
        "stable": "yes" if scope.stable else "no",
        "validity": "",
    }


def set_task(review: Review, values: Mapping[str, str]) -> Edit:
    """Saving confirms an inferred goal. `validity` goes to every observation that has none."""
    header = review.header
    if not values["task_id"].strip():
        raise HandoverError("the task needs an id: it names the folder that its records go to")
    task = header.task.but(
        goal=values["goal"].strip(),
        scoring_rule=values["scoring_rule"].strip() or UNSPECIFIED,
        task_id=values["task_id"].strip(),
    )
    scope = header.environment_scope.but(stable=values["stable"] == "yes")
    validity = values["validity"].strip()
    items = {
        key: item.but(validity=validity)
        for key in (review.observation_keys if validity else ())
        if isinstance(item := review.items[key], DraftObservation) and not (item.validity or "").strip()
    }
    return Edit(
        "edit the task",
        items,
        header.but(task=task, environment_scope=scope, review=header.review.but(goal_why="")),
    )


def limit_values(review: Review) -> dict[str, str]:
    budget = review.header.budget
    return {
        "limit_act": f"{budget.active_limit:,}",
        "limit_tot": f"{budget.limit_tot:,}",
        "unit": budget.unit,
    }


def set_limits(review: Review, values: Mapping[str, str], tokenizer: str) -> Edit:
    """`tokenizer` counts if the unit becomes tokens."""
    old = review.header.budget
    try:
        budget = DraftBudget.model_validate({**values, "stat_share": old.stat_share})
    except ValidationError as error:
        raise HandoverError(describe(error, DraftBudget)[0]) from None
    if budget.unit == "tokens":
        budget = budget.but(tokenizer=old.tokenizer if old.unit == "tokens" else tokenizer)
    return Edit("set the limits", {}, review.header.but(budget=budget))
