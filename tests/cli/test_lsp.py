"""`nearsyn lsp`, as a process, with two real clients: that of pygls, and Neovim."""

import asyncio
import json
import shutil
import subprocess
import sys

import pytest
from corpora import outside_spark, save
from hypothesis import given
from hypothesis import strategies as st
from lsprotocol import types
from pygls.lsp.client import LanguageClient
from pygls.workspace import PositionCodec

from nearsyn_spark.cli.lsp.positions import Positions

URI = "untitled:essay.md"
PATIENCE_SECONDS = 120
WRONG = "The program printed a mistake message."
RIGHT = "The program printed an error message."
# An emoji is two units of UTF-16, and neither a form feed nor U+2028 ends a line.
OPENING = "Title\x0c\u2028.\r\n😀 é. "

FIX_IN_NEOVIM = """
local patience = 60000
local client = vim.lsp.start_client({ cmd = vim.fn.json_decode(vim.env.SERVER) })
vim.lsp.buf_attach_client(0, client)
local function wait_for_flags(count)
  assert(vim.wait(patience, function() return #vim.diagnostic.get(0) == count end))
end
local function act_on_first_flag(action)
  local flag = vim.diagnostic.get(0)[1]
  vim.api.nvim_win_set_cursor(0, { flag.lnum + 1, flag.col })
  vim.ui.select = function(actions, _, choose) choose(actions[action]) end
  vim.lsp.buf.code_action()
end
wait_for_flags(2)
act_on_first_flag(1)
wait_for_flags(1)
act_on_first_flag(2)
wait_for_flags(0)
vim.cmd("write")
"""


def server_command(folder, *options):
    return [sys.executable, "-m", "nearsyn_spark", "lsp", "--store", str(folder / "store"), *options]


def span(line, start, end):
    return types.Range(types.Position(line, start), types.Position(line, end))


class Editor(LanguageClient):
    def __init__(self):
        super().__init__("editor", "1")
        self.published = asyncio.Queue()
        self.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda params: self.published.put_nowait(params))

    def type_text(self, version, text):
        document = types.VersionedTextDocumentIdentifier(version, URI)
        change = types.TextDocumentContentChangeWholeDocument(text)
        self.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    async def list_actions(self, selection, **context):
        document = types.TextDocumentIdentifier(URI)
        params = types.CodeActionParams(document, selection, types.CodeActionContext([], **context))
        return list(await self.text_document_code_action_async(params))


async def write_an_essay(editor, release):
    item = types.TextDocumentItem(URI, "markdown", 1, f"{OPENING}{WRONG}\n`{WRONG}`\n")
    editor.text_document_did_open(types.DidOpenTextDocumentParams(item))
    [flag] = (await editor.published.get()).diagnostics
    assert flag.range == span(1, 26, 35) and '"error message"' in flag.message
    fix, ignore = await editor.list_actions(span(1, 30, 30), only=["quickfix"])
    assert list(fix.edit.changes[URI]) == [types.TextEdit(flag.range, "an error")]

    editor.type_text(2, WRONG[:-5])
    editor.type_text(3, RIGHT)
    while (published := await editor.published.get()).version < 3:
        pass
    assert not published.diagnostics

    text = "She poured a strong tea."
    editor.type_text(4, text)
    await editor.published.get()
    expected = [suggestion.replacement for suggestion in release.suggest(text, 13, 19, 8)]
    for selection in (span(0, 13, 13), span(0, 19, 19), span(0, 12, 20)):
        actions = await editor.list_actions(selection)
        assert [action.edit.changes[URI][0].new_text for action in actions] == expected != []
    assert not await editor.list_actions(span(0, 13, 13), trigger_kind=types.CodeActionTriggerKind.Automatic)
    assert not await editor.list_actions(span(0, 4, 19))
    assert not await editor.list_actions(span(9, 0, 0))

    editor.type_text(5, f"{WRONG} We ate gelato cones.")
    assert len((await editor.published.get()).diagnostics) == 1  # The command line has left out `gelato`.
    assert "Ignore “mistake”" in ignore.title
    await editor.workspace_execute_command_async(types.ExecuteCommandParams("nearsyn.ignore", ["mistake"]))
    assert not (await editor.published.get()).diagnostics

    editor.text_document_did_close(types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(URI)))
    assert not (await editor.published.get()).diagnostics
    assert not await editor.list_actions(span(0, 0, 0))


@pytest.mark.slow
def test_a_session_from_opening_to_exit(folder, release):
    async def run_session():
        editor = Editor()
        await editor.start_io(*server_command(folder, "--ignore", "gelato", "--stdio"), env=outside_spark())
        try:
            await editor.initialize_async(types.InitializeParams(types.ClientCapabilities()))
            await asyncio.wait_for(write_an_essay(editor, release), PATIENCE_SECONDS)
        finally:
            await editor.shutdown_async(None)
            editor.exit(None)
            await editor.stop()

    asyncio.run(asyncio.wait_for(run_session(), 2 * PATIENCE_SECONDS))


@pytest.mark.slow
def test_neovim_fixes_one_finding_and_ignores_another(folder, tmp_path):
    if not shutil.which("nvim"):
        pytest.fail("this test needs Neovim")
    opening = OPENING.replace("\r", "")
    essay = save(tmp_path / "essay.md", f"{opening}{WRONG}\nWe ate gelato cones.\n")
    script = save(tmp_path / "fix.lua", FIX_IN_NEOVIM)
    environment = outside_spark(SERVER=json.dumps(server_command(folder)), HOME=str(tmp_path))
    command = ["nvim", "--headless", "--clean", "-n", essay, "-S", script, "-c", "quitall!"]
    run = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert essay.read_text() == f"{opening}{RIGHT}\nWe ate gelato cones.\n", run.stderr


def test_a_missing_store_is_refused_before_the_editor_is_answered(nearsyn, tmp_path):
    code, output, errors = nearsyn("lsp", "--store", tmp_path / "missing")
    assert (code, output) == (3, "") and "missing" in errors


@given(
    lines=st.lists(st.text("aé😀\x0c\u2028", max_size=4), min_size=1, max_size=4),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    units=st.sampled_from([("utf-8", "utf-8", 1), ("utf-16", "utf-16-le", 2), ("utf-32", "utf-32-le", 4)]),
)
def test_positions_count_as_the_protocol_says(lines, line_end, units):
    kind, encoding, unit_bytes = units
    positions = Positions(line_end.join([*lines, "end"]), PositionCodec(types.PositionEncodingKind(kind)))
    offset = len(line_end.join(lines))
    character = len(lines[-1].encode(encoding)) // unit_bytes
    expected = types.Position(len(lines) - 1, character)
    assert positions.to_range(offset, offset).start == expected
    assert positions.to_offset(expected) == positions.to_offset(types.Position(expected.line, 99)) == offset
