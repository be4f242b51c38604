"""Python workflows: recorded, replayed and resumed."""
