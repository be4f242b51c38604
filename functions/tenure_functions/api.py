"""The function behind API Gateway."""

import re

from tenure.api.gateway import handle_event
from tenure_functions import runtime

_SESSION = re.compile(r"/v1/sessions/([0-9a-z-]{1,64})(?:/|$)")


@runtime.task
def handler(event: runtime.Event) -> runtime.Event:
    if named := _SESSION.match(event.get("rawPath", "")):
        runtime.logger.append_keys(session=named[1])
    reply = handle_event(runtime.tenure, event)
    # A path may hold a name, and the access log has the rest under this id.
    request = event.get("requestContext", {}).get("requestId")
    runtime.logger.info("Answered", status=reply["statusCode"], gateway_request_id=request)
    return reply
