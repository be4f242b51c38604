"""The tools of `system_tools`, each bound to the workspace of the session that calls it."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from tenure.errors import InvalidInput, TenureError
from tenure.storage.disk import make_private_folder
from tenure.storage.keys import digest
from tenure.tools import browsing, files, shell
from tenure.tools.confinement import Deadline, Workspace
from tenure.tools.port import ArgumentsT, Tool, ToolContext, ToolResult

# Lends a call its folder, and is told whether the call may change it.
LendFolder = Callable[[ToolContext, bool], AbstractContextManager[Path]]

_WRITERS = (files.write_file, files.edit_file)


def own_folder(workspaces: Path, scope: str) -> Path:
    return workspaces / digest(scope)


def workspace_tools(workspaces: Path) -> list[Tool[Any]]:
    """On this machine. `workspaces` holds a folder for each scope whose agent names none."""

    @contextmanager
    def folder(context: ToolContext, changes: bool) -> Iterator[Path]:
        named = context.system_tools.workspace
        make_private_folder(root := Path(named) if named else own_folder(workspaces, context.scope))
        yield root

    def run_shell(call: shell.Shell, context: ToolContext) -> ToolResult:
        with _opened(folder, context, changes=True) as workspace:
            environment = shell.without_secrets(os.environ, context.agent)
            return shell.run_command(call.command, workspace, environment)

    return [*file_tools(folder), shell_tool(run_shell)]


def file_tools(folder: LendFolder) -> list[Tool[Any]]:
    def tool(
        run: Callable[[ArgumentsT, Workspace], ToolResult], arguments: type[ArgumentsT], does: str
    ) -> Tool[ArgumentsT]:
        def run_inside(call: ArgumentsT, context: ToolContext) -> ToolResult:
            with _opened(folder, context, changes=run in _WRITERS) as workspace:
                return run(call, workspace)

        return Tool(run.__name__, does, arguments, run_inside)

    return [
        tool(files.read_file, files.ReadFile, "Read a text file. A long one comes in pages."),
        tool(files.write_file, files.WriteFile, "Create or replace a file, and its folders."),
        tool(files.edit_file, files.EditFile, "Replace one exact passage of a text file."),
        tool(files.file_info, files.OnePath, "Show a path's type, size and time of last change."),
        tool(browsing.find_files, browsing.FindFiles, "Find files and folders by a glob."),
        tool(browsing.grep, browsing.Grep, "Find lines by a regular expression, as file:line."),
        tool(browsing.list_directory, browsing.Folder, "List what one folder holds."),
        tool(browsing.directory_tree, browsing.Tree, "Show a folder and its subfolders."),
    ]


def shell_tool(run: Callable[[shell.Shell, ToolContext], ToolResult]) -> Tool[shell.Shell]:
    does = (
        "Run a shell command in the workspace and return its output. It gets no input, "
        "has a time limit, and its background processes end when it does."
    )
    return Tool("shell", does, shell.Shell, run)


@contextmanager
def _opened(folder: LendFolder, context: ToolContext, *, changes: bool) -> Iterator[Workspace]:
    deadline = Deadline(context.system_tools.timeout, context.watch)
    deadline.check()
    try:
        with folder(context, changes) as root:
            yield Workspace(root.resolve(), deadline)
    except OSError as error:
        place = f" ({Path(os.fsdecode(error.filename)).name!r})" if error.filename else ""
        raise TenureError(f"The system refused: {error.strerror or error}{place}.") from None
    except UnicodeEncodeError:
        raise InvalidInput("A path or command must be valid Unicode text.") from None
