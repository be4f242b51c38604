"""Durable research agents that keep an engagement's history."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tenure import errors as errors
    from tenure.client import Client as Client
    from tenure.errors import TenureError as TenureError
    from tenure.workflows.agents import agent as agent
    from tenure.workflows.definition import ExecutionContext as ExecutionContext
    from tenure.workflows.definition import workflow as workflow
    from tenure.workflows.equipment import dynamodb as dynamodb
    from tenure.workflows.equipment import long_term_memory as long_term_memory
    from tenure.workflows.equipment import postgresql as postgresql
    from tenure.workflows.equipment import sqlite as sqlite
    from tenure.workflows.equipment import system_tools as system_tools
    from tenure.workflows.equipment import working_memory as working_memory
    from tenure.workflows.errors import AgentFailed as AgentFailed
    from tenure.workflows.errors import ApprovalRejected as ApprovalRejected
    from tenure.workflows.pauses import pause as pause
    from tenure.workflows.tasks import parallel as parallel
    from tenure.workflows.tasks import task as task

# Each name's module is loaded on first use, since every command and Lambda imports this package.
_EXPORTS = {
    "Client": "tenure.client",
    "TenureError": "tenure.errors",
    "AgentFailed": "tenure.workflows.errors",
    "ApprovalRejected": "tenure.workflows.errors",
    "ExecutionContext": "tenure.workflows.definition",
    "agent": "tenure.workflows.agents",
    "dynamodb": "tenure.workflows.equipment",
    "long_term_memory": "tenure.workflows.equipment",
    "parallel": "tenure.workflows.tasks",
    "pause": "tenure.workflows.pauses",
    "postgresql": "tenure.workflows.equipment",
    "sqlite": "tenure.workflows.equipment",
    "system_tools": "tenure.workflows.equipment",
    "task": "tenure.workflows.tasks",
    "workflow": "tenure.workflows.definition",
    "working_memory": "tenure.workflows.equipment",
}

__all__ = [*_EXPORTS, "errors"]


def __getattr__(name: str) -> Any:
    if name == "errors":
        return import_module("tenure.errors")
    if name in _EXPORTS:
        return getattr(import_module(_EXPORTS[name]), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
