"""What runs only on a person's machine: the CLI, the local engine and the server."""
