"""The HTTP API, shared by API Gateway and `tenure serve`."""
