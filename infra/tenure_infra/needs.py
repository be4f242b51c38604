"""Each function, and what it needs. Its role, layers and settings all follow from this table."""

from enum import Flag, auto
from typing import NamedTuple


class Need(Flag):
    NOTHING = 0
    # The table, and the large records in the bucket.
    RECORDS = auto()
    # Any commit to a session can wake it, make news, or leave a job owed.
    SESSIONS = auto()
    SEARCH = auto()
    MODELS = auto()
    # The secrets and the network of an agent's PostgreSQL.
    DATABASES = auto()
    SCHEDULES = auto()
    OFFER_UPLOADS = auto()
    READ_UPLOADS = auto()
    WORKSPACES = auto()
    SHELL = auto()
    # The deployment's workflows and skills, and the libraries to run the workflows with.
    OWN_FILES = auto()
    WORKFLOW_CODE = auto()
    DOCTOR = auto()
    ERASE = auto()


class Function(NamedTuple):
    seconds: int
    needs: Need
    # Invoked without waiting, so a failure has nobody to hear it but the dead-letter queue.
    unattended: bool = False
    megabytes: int = 1024


_STEP = Need.RECORDS | Need.SESSIONS
_RUNS_OWN_CODE = Need.OWN_FILES | Need.WORKFLOW_CODE | Need.DATABASES
_API = Need.SEARCH | Need.DATABASES | Need.SCHEDULES | Need.OFFER_UPLOADS | Need.WORKSPACES

# By its module in `tenure_functions`.
FUNCTIONS = {
    # The gateway gives up after 30 seconds.
    "api": Function(29, _STEP | _API | Need.OWN_FILES | Need.DOCTOR | Need.ERASE),
    "think": Function(900, _STEP | Need.SEARCH | Need.MODELS | Need.OWN_FILES),
    "run_tool": Function(900, _STEP | Need.SEARCH | Need.WORKSPACES | Need.SHELL | _RUNS_OWN_CODE),
    "dispatch": Function(60, _STEP),
    "replay": Function(900, _STEP | _RUNS_OWN_CODE),
    "park": Function(60, _STEP),
    "hand_over": Function(60, _STEP),
    "failure": Function(60, _STEP),
    "sweeper": Function(60, _STEP | Need.SCHEDULES | Need.OWN_FILES),
    "schedule": Function(60, _STEP | Need.SCHEDULES | Need.OWN_FILES, unattended=True),
    "distil": Function(900, _STEP | Need.SEARCH | Need.MODELS, unattended=True),
    "index": Function(900, Need.RECORDS | Need.SEARCH, unattended=True),
    "ingest": Function(
        900, Need.RECORDS | Need.SEARCH | Need.READ_UPLOADS, unattended=True, megabytes=3008
    ),
    "shell": Function(840, Need.NOTHING),
}
