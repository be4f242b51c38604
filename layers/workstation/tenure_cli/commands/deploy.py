"""`tenure deploy`: the whole system, into the AWS account of the current credentials."""

from pathlib import Path
from typing import Annotated

import typer

from tenure_cli import output
from tenure_cli.deploying import Cdk
from tenure_cli.options import AsJson, group
from tenure_infra.options import DEFAULT_FILE, load_options

app = group()


@app.command()
def deploy(
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help=f"The options; {DEFAULT_FILE} by default.")
    ] = None,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Do not ask before granting permissions.")
    ] = False,
    synth: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Only write the template and code here.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Build the stack and deploy it with the CDK. It needs Node.js, and no Docker."""
    options = load_options(config)
    cdk = Cdk(options.name, config)
    if synth:
        template = cdk.synthesize(synth.absolute())
        output.print_outcome({"template": str(template)}, f"Wrote {template}.", as_json)
        return
    outputs = cdk.deploy(ask=not yes)
    if as_json:
        output.print_json(outputs)
        return
    output.print_fields({"API": outputs["ApiUrl"], "Console": outputs["ConsoleUrl"]})
    if options.admin_email:
        output.note(f"On a new stack, {options.admin_email} is sent a password to start with.")
    elif not options.issuer:
        output.note(f"To invite the first person, put `admin_email` in {config or DEFAULT_FILE}.")
    output.note(f"Next: `tenure login {outputs['ApiUrl']}`")
