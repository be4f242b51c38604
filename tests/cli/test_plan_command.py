import json

import pytest

from tests.support.cli import session_id_in, tenure, terminal

PLAN = """\
goal: Choose a supplier
steps:
  - {name: prices, description: Compare prices, checkpoint: true}
  - {name: advice, description: Advise, depends_on: prices}
"""


def test_a_plan_runs_through_its_approval_and_its_checkpoint(either_way, agent, tmp_path):
    agent()
    (tmp_path / "plan.yaml").write_text(PLAN)

    proposed = tenure("plan", "run", "plan.yaml", "--agent", "helper", "--json").json
    held = tenure("session", "answer", proposed["id"], "{}")
    ended = tenure("session", "answer", proposed["id"], "{}", "--json").json

    assert proposed["title"] == "Choose a supplier" and proposed["gates"][0]["kind"] == "plan"
    assert "checkpoint" in held.out
    assert ended["output"] == {"prices": "Hello.", "advice": "Hello."}
    assert "child" in tenure("session", "log", proposed["id"]).out


def test_a_terminal_asks_in_place_and_ctrl_c_says_how_to_resume(model, agent, tmp_path):
    agent()
    (tmp_path / "plan.yaml").write_text(PLAN)

    with terminal("plan", "run", "plan.yaml", "--agent", "helper") as screen:
        screen.expect("Approve?")
        screen.type("y\n")
        screen.expect("Answer, as JSON")
        screen.type("\x03")
        screen.expect(f"tenure session resume {session_id_in(screen.text)}")
        assert screen.exit_status() == 130


def test_a_bare_list_saved_by_a_windows_editor_runs(model, agent, tmp_path):
    agent()
    text = json.dumps([{"name": "café", "description": "Look"}], indent="\t", ensure_ascii=False)
    (tmp_path / "PLAN.JSON").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))

    result = tenure("plan", "run", "PLAN.JSON", "--agent", "helper", "--yes")

    assert "café" in result.out and "Hello." in result.out


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "list of steps"),
        ("steps: [", "line 1"),
        ("stepps: []", "stepps: Unknown field (did you mean `steps`?)"),
        ("- Compare prices", "Step 1 is not valid: Input should be an object with named fields"),
        ("- {name: 1, description: x}", "name: Input should be text, in quotes"),
        ("- {name: a, description: x, depends_on: b}", "unknown dependency"),
        ("- {name: a}", "description"),
    ],
)
def test_a_bad_plan_is_refused_with_its_file_and_cause(agent, tmp_path, text, cause):
    agent()
    (tmp_path / "plan.yaml").write_text(text)

    result = tenure("plan", "run", "plan.yaml", "--agent", "helper", status=2)

    assert "plan.yaml" in result.err and cause in result.err
    assert tenure("session", "list", "--json").json["items"] == []
