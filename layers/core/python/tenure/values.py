"""The base of Tenure's typed values, and the one way that outside data becomes one."""

from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from tenure.errors import InvalidInput

_PROBLEMS_SHOWN = 5


class Value(BaseModel):
    """Immutable. Its validator is built on first use, which keeps start-up short."""

    model_config = ConfigDict(frozen=True, defer_build=True)


class Input(Value):
    """A value written by a person or a model, where an unknown field is a mistake."""

    model_config = ConfigDict(extra="forbid")


class State(BaseModel):
    """Part of a record that is edited in place, and then committed whole."""

    model_config = ConfigDict(defer_build=True)


ModelT = TypeVar("ModelT", bound=BaseModel)


def parse(shape: type[ModelT], data: object, what: str) -> ModelT:
    try:
        return shape.model_validate(data)
    except ValidationError as error:
        raise InvalidInput(f"{what} is not valid: {describe(error)}") from None


def describe(error: ValidationError) -> str:
    """Name each field at fault without repeating its value, which may be a secret."""
    problems = []
    for problem in error.errors(include_input=False)[:_PROBLEMS_SHOWN]:
        place = ".".join(str(part) for part in problem["loc"])
        cause = problem["msg"].removeprefix("Value error, ")
        problems.append(f"{place}: {cause}" if place else cause)
    return "; ".join(problems)
