"""The bodies of requests and replies, which the routes and the client share."""
