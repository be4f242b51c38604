"""Other tests trust the stand-in to refuse bad requests, so each refusal is shown to fire."""

import pytest

from tests.support.messages_api import Refused, check_request

TEXT = {"type": "text", "text": "Hello"}
CALL = {"type": "tool_use", "id": "t1", "name": "grep", "input": {}}
RESULT = {"type": "tool_result", "tool_use_id": "t1", "content": "found"}
THOUGHT = {"type": "thinking", "thinking": "", "signature": "another prefix"}


def conversation(*turns, roles=("user", "assistant")):
    return {"messages": [{"role": roles[n % 2], "content": turn} for n, turn in enumerate(turns)]}


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (conversation([TEXT], [TEXT], roles=("assistant", "user")), "first message"),
        (conversation([TEXT], [TEXT]), "last message"),
        (conversation([]), "empty"),
        (conversation(" "), "empty"),
        (conversation([RESULT]), "pair up"),
        (conversation([TEXT], [CALL], [TEXT]), "pair up"),
        (conversation([TEXT], [CALL], [TEXT, RESULT]), "come first"),
        (conversation([TEXT], [CALL], [RESULT], [CALL], [RESULT]), "unique"),
        (conversation([TEXT], [THOUGHT, CALL], [RESULT]), "signature"),
        (conversation([{**TEXT, "parsed_output": None}]), "extra inputs"),
        (conversation([{**TEXT, "cache_control": {"type": "ephemeral"}}] * 5), "cache_control"),
    ],
)
def test_the_stand_in_refuses_what_the_real_api_refuses(body, words):
    with pytest.raises(Refused, match=words):
        check_request(body)
