"""Agents, as the API takes and shows them."""

from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, Field, RootModel

from tenure.agents.spec import AgentSpec


class Agent(AgentSpec):
    """An agent's fields, with any password masked, and what is probably wrong with them."""

    warnings: list[str] = Field(default_factory=list)


def _without_warnings(fields: dict[str, Any]) -> dict[str, Any]:
    # People edit the agent that they were shown, and send it back.
    return {name: value for name, value in fields.items() if name != "warnings"}


class AgentFields(RootModel[dict[str, Any]]):
    """The fields of an agent's YAML file. The path's name takes the place of `name`."""

    model_config = ConfigDict(defer_build=True)

    root: Annotated[
        dict[str, Any], BeforeValidator(_without_warnings, json_schema_input_type=AgentSpec)
    ]
