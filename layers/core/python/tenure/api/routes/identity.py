"""How to sign in, and who is signed in."""

from tenure.api.bodies.identity import Me, SignIn
from tenure.api.call import Call
from tenure.api.routing import Routes

routes = Routes()


@routes.add("GET", "/sign-in", role="anyone")
def sign_in(call: Call) -> SignIn:
    """The OpenID Connect issuer and client that tokens come from."""
    return SignIn(issuer=call.tenure.settings.issuer, client_id=call.tenure.settings.client_id)


@routes.add("GET", "/v1/me", role="read")
def me(call: Call) -> Me:
    """The caller's name, role and scopes."""
    caller = call.caller
    scopes = sorted(caller.scopes) if isinstance(caller.scopes, frozenset) else caller.scopes
    return Me(name=caller.name, role=caller.role, scopes=scopes)
