"""Python workflows: recorded, replayed and resumed.

What a workflow's code calls is in `definition`, `tasks`, `pauses`, `agents` and `equipment`. Each
call becomes one of the `steps`, which `replay` answers from the `journal` or else starts. `runs`
starts a run, `replaying` is the step that the engines call, and `flow` takes in answers.
"""
