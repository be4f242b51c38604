"""Research that waits for a person twice: to approve its plan, and to review its draft.

tenure workflow register examples/workflows/reviewed.py
tenure workflow run reviewed '{"topic": "order queues", "scope": "acme"}' --scope acme
tenure workflow resume reviewed ID '{}'
tenure workflow resume reviewed ID '{"feedback": "Lead with the costs."}'
"""

from tenure import (
    ExecutionContext,
    agent,
    long_term_memory,
    pause,
    sqlite,
    system_tools,
    workflow,
    working_memory,
)


@workflow
async def reviewed(ctx: ExecutionContext[dict]):
    """Research a topic, pause for a review, and write it up."""
    analyst = await agent(
        "You research markets.",
        model="anthropic/claude-sonnet-5-6",
        tools=system_tools(".", timeout=30),
        working_memory=working_memory(window=50),
        # On a deployed stack, sqlite() means DynamoDB.
        long_term_memory=long_term_memory(
            provider=sqlite("facts.db"), agent="analyst", scope=ctx.input["scope"]
        ),
        planning=True,
        approve_plan=True,
        strict_dependencies=True,
        max_tool_calls=30,
        max_plan_steps=30,
        max_tokens=4096,
    )
    draft = await analyst(f"Research {ctx.input['topic']}")
    review = await pause("review", output={"summary": draft})
    return await analyst(f"Write it up. {review.get('feedback', '')}")
