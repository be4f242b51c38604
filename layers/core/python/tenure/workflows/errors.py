"""What a workflow's code may catch, beside the exceptions of its own tasks."""

from tenure.errors import TenureError


class AgentFailed(TenureError):
    """An agent call failed, or its session was cancelled."""


class ApprovalRejected(TenureError):
    """A person rejected a task that needs approval."""


class NotJson(TenureError, TypeError):
    """A value must be stored, and JSON cannot hold it."""


class Misuse(TenureError, TypeError):
    """The code asks for something that workflows do not offer."""
