"""Moving a scope between installations, and erasing one."""
