"""What an agent is, and where agents are registered."""
