"""`agent()`: each call to an agent is a turn in a child session of the run."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from tenure.agents.loading import with_absolute_paths
from tenure.agents.spec import AgentSpec, SystemTools
from tenure.context.blocks import block
from tenure.errors import InvalidInput, TooLarge
from tenure.plans.plan import Plan
from tenure.sessions import family, turns
from tenure.sessions.change import Change
from tenure.sessions.events import Intervened
from tenure.sessions.head import Snapshot
from tenure.text import one_line
from tenure.values import parse
from tenure.workflows import flow
from tenure.workflows.conversations import Conversation, WorkingMemory
from tenure.workflows.equipment import FactMemory
from tenure.workflows.errors import Misuse
from tenure.workflows.journal import run_of
from tenure.workflows.options import refuse
from tenure.workflows.results import fingerprint
from tenure.workflows.run import Run
from tenure.workflows.seeds import seeded_plan
from tenure.workflows.signatures import describe_task
from tenure.workflows.state import StepPath, TaskTool, TaskTools
from tenure.workflows.steps import Frame, Wait, require_frame
from tenure.workflows.tasks import task


@dataclass(frozen=True, eq=False)
class Agent:
    name: str
    spec: AgentSpec
    scope: str | None
    tools: dict[str, task]
    described: tuple[TaskTool, ...]
    memory: WorkingMemory | None
    plan: Plan | None

    async def __call__(self, instruction: str, *, context: str = "") -> str:
        """The agent's reply. Its plan and tool gates show on the run meanwhile."""
        frame = require_frame("An agent call")
        if not (isinstance(instruction, str) and instruction.strip()):
            raise Misuse(f"Agent `{self.name}` needs an instruction, as text that is not empty.")
        if frame.path and not all(tool.home for tool in self.described):
            raise Misuse(
                f"Agent `{self.name}` is called inside a task, so its tools must be defined "
                "at the top level of the file."
            )
        memory = self.memory or WorkingMemory({})
        scope = frame.replay.run.enter(self.scope)
        who = [self.name, self.spec.system_prompt, scope, sorted(self.tools)]
        conversation = memory.conversation(fingerprint([who, self.spec.model]))
        async with conversation.turn:
            message = self._message(frame, memory, conversation, instruction, str(context or ""))
            begin = partial(self._begin, frame.replay.run, scope, conversation.session, message)
            wait = Wait("child", begin, self.tools)
            entry = await frame.step(f"agent `{self.name}`", [who, instruction, context], wait)
            conversation.session = entry.session
            memory.note(conversation, self.name, instruction, entry.value)
        return str(entry.value)

    def _message(
        self,
        frame: Frame,
        memory: WorkingMemory,
        talk: Conversation,
        instruction: str,
        context: str,
    ) -> str:
        blocks = {
            "earlier_runs": "" if talk.session else frame.replay.run.launch.told,
            "other_agents": memory.overheard(talk),
            "context": context,
        }
        message = "\n\n".join([*(block(*each) for each in blocks.items() if each[1]), instruction])
        if len(message) > turns.MAX_MESSAGE_CHARS:
            raise TooLarge(
                f"The message to agent `{self.name}` has {len(message):,} characters and the "
                f"limit is {turns.MAX_MESSAGE_CHARS:,}. Add long text as a document instead."
            )
        return message

    def _begin(
        self,
        run: Run,
        scope: str,
        session: str | None,
        message: str,
        change: Change,
        path: StepPath,
    ) -> None:
        def give_work(child: Change) -> None:
            if child.before is None and self.plan:
                child.set_plan(self.plan)
            if child.head.status == "failed":
                turns.abandon(child, "the turn failed")
            turns.receive(child, message, turns.BY_A_PROGRAM)
            turns.advance(child)

        def usable(session_id: str) -> bool:
            return change.transaction.open(session_id).head.status != "cancelled"

        if (failed := run.history.failed_sessions.get(path)) and usable(failed):
            child = family.recall(change, failed, self.name, _try_again, sharing=run.sharing)
        elif session and usable(session):
            child = family.recall(change, session, self.name, give_work, sharing=run.sharing)
        else:
            run.tenure.scopes.ensure(scope)
            child = family.spawn(
                change,
                "agent",
                self._snapshot(run, path),
                self.name,
                give_work,
                attempt=run_of(change.head).entries,
                scope=scope,
                sharing=run.sharing,
            )
        flow.wait_for(change, child.id, path)
        if child.status == "completed":
            # A person resumed the failed session itself, and it has replied since.
            del change.head.children[child.id]
            flow.child_ended(change, child, self.name)

    def _snapshot(self, run: Run, path: StepPath) -> Snapshot:
        tasks = TaskTools(run=run.head.id, path=path, tools=self.described) if self.tools else None
        return run.tenure.sessions.snapshot_of(self.spec).model_copy(update={"tasks": tasks})


async def agent(
    system_prompt: str,
    *,
    model: str,
    name: str | None = None,
    tools: Iterable[Any] | None = None,
    working_memory: WorkingMemory | None = None,
    long_term_memory: FactMemory | None = None,
    plan: Any = None,
    max_concurrent_tools: int | None = None,
    **fields: Any,
) -> Agent:
    """An agent to await with an instruction. `fields` are those of an agent's YAML file.

    `plan` is the steps that it starts with. Its tools run one at a time, which is within any
    `max_concurrent_tools`.
    """
    code = require_frame("agent()").replay.run.code
    known = AgentSpec.model_fields
    refuse("agent()", {name: fields.pop(name) for name in fields.keys() - known}, known)
    if not isinstance(working_memory, WorkingMemory | None):
        raise Misuse("`working_memory` takes the result of working_memory().")
    if not isinstance(long_term_memory, FactMemory | None):
        raise Misuse("`long_term_memory` takes the result of long_term_memory().")
    groups, tasks = _sorted_tools(tools or ())
    facts = long_term_memory
    name = one_line(name or (facts and facts.agent) or "agent", 100)
    if fields.get("skills_dir"):
        fields["skills_dir"] = os.fspath(fields["skills_dir"])
    if working_memory:
        fields["context"] = {**working_memory.budgets, **dict(fields.get("context") or {})}
    fields |= {
        # Facts belong to the name.
        "name": (facts and facts.agent) or re.sub(r"^\W|[^\w.-]", "_", name),
        "model": model,
        "system_prompt": system_prompt,
        "tools": [{"system_tools": group} for group in groups],
        "long_term_memory": facts and facts.provider,
    }
    spec = parse(AgentSpec, fields, f"An argument of agent `{name}`")
    if plan is None and facts and spec.planning:
        plan = facts.plan
    try:
        seed = None if plan is None else seeded_plan(plan, spec.max_plan_steps)
    except InvalidInput as error:
        raise InvalidInput(f"The plan of agent `{name}` cannot be used. {error}") from None
    gated = [name for name, each in tasks.items() if each.options.requires_approval]
    changes = {
        "planning": spec.planning or seed is not None,
        "requires_approval": (*spec.requires_approval, *gated),
    }
    spec = with_absolute_paths(spec.model_copy(update=changes), Path(code.source.folder))
    described = tuple(describe_task(*each, code.home_of(each[1])) for each in tasks.items())
    return Agent(name, spec, facts.scope if facts else None, tasks, described, working_memory, seed)


def _sorted_tools(tools: Iterable[Any]) -> tuple[list[SystemTools], dict[str, task]]:
    groups, tasks = [], dict[str, task]()
    queue = list(tools) if isinstance(tools, Iterable) else [tools]
    for tool in queue:
        if isinstance(tool, list | tuple):
            queue += tool
        elif isinstance(tool, SystemTools):
            groups.append(tool)
        elif not isinstance(tool, task):
            what = getattr(tool, "__name__", type(tool).__name__)
            raise Misuse(f"`{what}` cannot be a tool. Use @task functions and system_tools().")
        elif tasks.setdefault(name := _tool_name(tool), tool) is not tool:
            raise Misuse(f"Two of the agent's tools are named `{name}`.")
    return groups, tasks


def _tool_name(tool: task) -> str:
    """Within what the Messages API allows."""
    name = getattr(tool.function, "__name__", tool.name) if "{" in tool.name else tool.name
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64]


def _try_again(child: Change) -> None:
    if child.head.status == "failed":
        child.log(Intervened(type="resumed"))
        turns.advance(child)
