"""One researcher for many engagements: what it learns in one scope never reaches another.

tenure workflow register examples/workflows/researcher.py
tenure workflow run researcher '{"question": "Who supplies the order system?"}' --scope acme
"""

from tenure import ExecutionContext, agent, dynamodb, long_term_memory, workflow


@workflow
async def researcher(ctx: ExecutionContext[dict]):
    """Answer a question from the scope's documents, and keep what was learned."""
    analyst = await agent(
        "You research one client engagement. Check your memory first, search the documents, "
        "and store the facts that will matter later. Cite your sources.",
        model="anthropic/claude-sonnet-5-6",
        long_term_memory=long_term_memory(provider=dynamodb(), agent="researcher", scope=ctx.scope),
        planning=True,
        max_tool_calls=30,
    )
    return await analyst(ctx.input["question"])
