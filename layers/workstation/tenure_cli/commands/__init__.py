"""The commands. Each group is a module with a Typer `app`, and a row in this table."""

# By name, with the line that `tenure --help` shows without importing the module.
COMMANDS = {
    "research": "Answer a question from a folder of documents, with citations.",
    "agent": "Define agents, and talk to them.",
    "session": "See, answer and resume sessions.",
    "workflow": "Register, run and resume Python workflows.",
    "plan": "Run a plan's steps in parallel.",
    "schedule": "Run an agent, plan or workflow at set times.",
    "scope": "List engagements, and choose the default one.",
    "brief": "See what changed, what is open and what waits for you.",
    "memory": "Read and add to an engagement's ledger.",
    "recall": "Find ledger entries and past talk.",
    "history": "Import past conversations.",
    "docs": "Add, pin and search reference documents.",
    "habits": "See, edit and approve how an agent works.",
    "feedback": "Accept, reject or correct a reply.",
    "context": "Show what a question would put in an agent's prompt.",
    "facts": "Read and change what an agent remembers.",
    "export": "Write one scope, whole, to a file.",
    "import": "Restore a scope from an export.",
    "erase": "Remove one scope for good.",
    "serve": "Serve the API and the console, and keep sessions running.",
    "token": "Issue tokens for `tenure serve`, each with a role and scopes.",
    "deploy": "Deploy to AWS.",
    "login": "Sign in to a stack or a server.",
    "doctor": "Check the installation and its settings.",
}
