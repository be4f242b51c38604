"""The sections of an agent that make it safe to leave alone: `limits:` and `gates:`."""

from typing import Annotated, Any, Literal

from pydantic import Field

from tenure.agents.fields import Count, Duration, Number, Section
from tenure.models.prices import Prices


class Limits(Section):
    """What a run may spend before it stops to ask, and what each `{}` then grants again."""

    tokens: Annotated[Count, Field(ge=1)] | None = None
    # Estimated US dollars.
    cost: Annotated[Number, Field(gt=0, allow_inf_nan=False)] | None = None
    prices: Prices | None = None


class GatePolicy(Section):
    deadline: Duration | None = None
    default: Literal["approve", "reject"] = "reject"

    def default_answer(self, gate_kind: str) -> dict[str, Any]:
        if self.default == "approve" and gate_kind != "tool":
            return {}
        return {"rejected": True, "reason": "Nobody answered before the deadline."}
