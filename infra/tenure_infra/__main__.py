"""The CDK app that `cdk.json` names. `-c config=FILE` names another options file."""

import sys
from pathlib import Path

from aws_cdk import App

from tenure.errors import TenureError
from tenure_infra.options import load_options
from tenure_infra.stack import TenureStack

app = App()
try:
    config = app.node.try_get_context("config")
    options = load_options(Path(config) if config else None)
    TenureStack(app, options.name, options=options)
except TenureError as error:
    sys.exit(f"Error: {error}")
app.synth()
