"""The language server: `check` as diagnostics with their fixes, and `suggest` as code actions."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from nearsyn_spark import __version__
from nearsyn_spark.cli.lsp.adviser import Adviser
from nearsyn_spark.cli.lsp.positions import Positions
from nearsyn_spark.errors import described
from nearsyn_spark.stages.writing.query.checker import Finding
from nearsyn_spark.stages.writing.query.suggester import Suggestion

NAME = "nearsyn"
IGNORE_COMMAND = "nearsyn.ignore"
FIX = types.CodeActionKind.QuickFix
REWRITE = types.CodeActionKind.RefactorRewrite
PAUSE_SECONDS = 0.3  # A text is checked once the writer has stopped typing for this long.


class WritingServer(LanguageServer):
    def __init__(self, adviser: Adviser) -> None:
        # Editors send whole texts, since pygls would misplace a partial change after a form feed or U+2028.
        super().__init__(NAME, __version__, text_document_sync_kind=types.TextDocumentSyncKind.Full)
        self.adviser = adviser
        self._worker = ThreadPoolExecutor(1)  # The editor's messages are still read while a long text is checked.
        self._checks: dict[str, asyncio.Task[None]] = {}

    async def ask(self, look_up: Callable[..., Any], *arguments: Any) -> Any:
        return await asyncio.wrap_future(self._worker.submit(look_up, *arguments))

    def start_check(self, uri: str, pause_seconds: float = 0) -> None:
        """Check a document, in place of any earlier check of it that has not ended."""
        self.cancel_check(uri)
        self._checks[uri] = asyncio.create_task(self._check(uri, pause_seconds))

    def cancel_check(self, uri: str) -> None:
        if uri in self._checks:
            self._checks.pop(uri).cancel()

    async def _check(self, uri: str, pause_seconds: float) -> None:
        await asyncio.sleep(pause_seconds)
        document = self.workspace.get_text_document(uri)
        try:
            findings = await self.ask(self.adviser.check, document.source)
        except Exception as error:  # Nothing awaits this task, so the writer would never hear of it.
            message, _ = described(error)
            self.window_show_message(types.ShowMessageParams(types.MessageType.Error, f"{NAME}: {message}"))
            return
        positions = Positions(document.source, document.position_codec)
        diagnostics = [_make_diagnostic(finding, positions) for finding in findings]
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, diagnostics, document.version))


def make_server(adviser: Adviser) -> WritingServer:
    server = WritingServer(adviser)
    server.feature(types.TEXT_DOCUMENT_DID_OPEN)(check_opened)
    server.feature(types.TEXT_DOCUMENT_DID_CHANGE)(check_changed)
    server.feature(types.TEXT_DOCUMENT_DID_CLOSE)(clear_closed)
    server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([FIX, REWRITE]))(list_actions)
    server.command(IGNORE_COMMAND)(ignore_word)
    return server


def check_opened(server: WritingServer, params: types.DidOpenTextDocumentParams) -> None:
    server.start_check(params.text_document.uri)


def check_changed(server: WritingServer, params: types.DidChangeTextDocumentParams) -> None:
    server.start_check(params.text_document.uri, PAUSE_SECONDS)


def clear_closed(server: WritingServer, params: types.DidCloseTextDocumentParams) -> None:
    server.cancel_check(params.text_document.uri)
    server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(params.text_document.uri, []))


def ignore_word(server: WritingServer, word: str) -> None:
    server.adviser.ignore(word)
    for uri in server.workspace.text_documents:
        server.start_check(uri)


async def list_actions(server: WritingServer, params: types.CodeActionParams) -> list[types.CodeAction]:
    """List the fixes of the findings that the cursor or selection touches, then substitutes for its word."""
    uri = params.text_document.uri
    if uri not in server.workspace.text_documents:  # pygls would read the file from the disk.
        return []
    document = server.workspace.get_text_document(uri)
    text = document.source
    positions = Positions(text, document.position_codec)
    start = positions.to_offset(params.range.start)
    end = positions.to_offset(params.range.end)

    def make_action(edit: Finding | Suggestion, kind: types.CodeActionKind, **details: Any) -> types.CodeAction:
        change = types.TextEdit(positions.to_range(edit.start, edit.end), edit.replacement)
        title = f"Replace with “{' '.join(edit.replacement.split())}”"
        return types.CodeAction(title, kind, edit=types.WorkspaceEdit({uri: [change]}), **details)

    actions = []
    fixes = set()
    if _is_wanted(FIX, params.context):
        for finding in await server.ask(server.adviser.check, text):
            if finding.start <= end and start <= finding.end:
                fixes.add(finding.replacement)
                diagnostics = [_make_diagnostic(finding, positions)]
                actions.append(make_action(finding, FIX, diagnostics=diagnostics, is_preferred=True))
                actions.append(_make_ignoring_action(finding.word, diagnostics))
    # Editors ask by themselves at every move of the cursor, and nearly every word has substitutes.
    is_automatic = params.context.trigger_kind == types.CodeActionTriggerKind.Automatic
    if _is_wanted(REWRITE, params.context) and not is_automatic:
        suggestions = await server.ask(server.adviser.suggest, text, start, end)
        actions += [make_action(other, REWRITE) for other in suggestions if other.replacement not in fixes]
    return actions


def _is_wanted(kind: types.CodeActionKind, context: types.CodeActionContext) -> bool:
    """Kinds form a tree: `refactor` includes `refactor.rewrite`."""
    return not context.only or any(not wanted or f"{kind.value}.".startswith(wanted + ".") for wanted in context.only)


def _make_diagnostic(finding: Finding, positions: Positions) -> types.Diagnostic:
    message = f"“{finding.suggestion}” fits better: {finding.explanation}"
    span = positions.to_range(finding.start, finding.end)
    return types.Diagnostic(span, message, types.DiagnosticSeverity.Information, source=NAME)


def _make_ignoring_action(word: str, diagnostics: list[types.Diagnostic]) -> types.CodeAction:
    title = f"Ignore “{word}” in this session"
    return types.CodeAction(title, FIX, diagnostics, command=types.Command(title, IGNORE_COMMAND, arguments=[word]))
