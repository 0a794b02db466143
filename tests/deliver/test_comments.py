"""Settings with comments and trailing commas, as Gemini CLI and OpenCode read them."""

import json
import re
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shadowclone.core.json_syntax import load_json

GEMINI, OPENCODE = ".gemini/settings.json", ".config/opencode/opencode.jsonc"
BOTH = ("--agent", "gemini-cli", "--agent", "opencode", "--yes")
THEIRS = {"hooks": [{"type": "command", "command": "other-tool // start"}]}

gaps = st.lists(
    st.sampled_from([" ", "\n", "\n  ", "\t", '/* c "é], */', "// d, } \n", "//\n"]), max_size=2
).map("".join)
leaves = st.sampled_from([1e25, -2, None, "http://a/*b*/", "é\\", '",]', "e+"])
values = st.recursive(
    leaves,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text("a/é"), inner),
    max_leaves=4,
)
documents = st.fixed_dictionaries(
    {},
    optional={
        "theme": values,
        "hooks": st.fixed_dictionaries(
            {}, optional={"BeforeTool": st.lists(st.just(THEIRS), max_size=2)}
        ),
        "mcpServers": st.dictionaries(st.just("other"), values),
        "mcp": st.dictionaries(st.just("other"), values),
    },
)


def spelled(draw, value, commas):
    if not isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False)
    is_list = isinstance(value, list)
    named = (("", v) for v in value) if is_list else ((f'"{k}":', v) for k, v in value.items())
    items = [f"{draw(gaps)}{k}{draw(gaps)}{spelled(draw, v, commas)}{draw(gaps)}" for k, v in named]
    inside = ",".join(items) + "," * bool(items and commas and draw(st.booleans())) + draw(gaps)
    return f"[{inside}]" if is_list else f"{{{inside}}}"


@settings(max_examples=40)
@given(st.data(), documents, st.sampled_from(["\n", "\r\n"]), st.sampled_from(["", "\ufeff"]))
def test_comments_stay_and_uninstall_restores_every_byte(home, data, document, newline, mark):
    for folder in (".gemini", ".config"):
        shutil.rmtree(home / folder, ignore_errors=True)
    texts = {}
    for name in (GEMINI, OPENCODE):
        text = data.draw(gaps) + spelled(data.draw, document, name == OPENCODE) + data.draw(gaps)
        texts[name] = text.replace("\n", newline)
        home.write(name, mark + texts[name])
    before = home.files()
    home.cli("install", *BOTH)
    for name, table in ((GEMINI, "mcpServers"), (OPENCODE, "mcp")):
        text = (home / name).read_bytes().decode("utf-8-sig")
        now = load_json(text)
        assert now[table].keys() == {"shadowclone", *document.get(table, ())}
        assert now.get("theme") == document.get("theme")
        assert [text.count(c) for c in ("/* c", "// d")] == [
            texts[name].count(c) for c in ("/* c", "// d")
        ]
    assert "Nothing to change" in home.cli("install", *BOTH).out
    home.cli("uninstall", "--yes")
    assert home.files() == before


def test_a_comment_stays_beside_what_it_is_about(home):
    file = home.write(GEMINI, '{\n  "theme": "dark" // Easy on the eyes\n}\n')
    home.cli("install", "--agent", "gemini-cli", "--yes")
    assert file.read_text().startswith('{\n  "theme": "dark", // Easy on the eyes\n  "hooks": {\n')


def test_comments_that_were_written_among_our_entries_outlast_them(home):
    home.cli("install", "--agent", "gemini-cli", "--yes")
    file = home / GEMINI
    text = re.sub(r'("timeout": 10000)', r"\1 // Mine", file.read_text(), count=2)
    file.write_text(text.replace('"mcpServers": {', '"mcpServers": { /* Also mine */'))
    home.cli("uninstall", "--yes")
    left = file.read_text()
    assert (left.count("// Mine"), left.count("Also mine"), load_json(left)) == (2, 1, {})


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (GEMINI, '{"a": 1,}'),
        (GEMINI, '{"a": 1} /* open'),
        (GEMINI, '{"a": NaN}'),
        (GEMINI, '{"mcpServers": []}'),
        (OPENCODE, '{"a": [,]}'),
        (".claude/settings.json", "// Claude Code would load none of this.\n{}"),
    ],
)
def test_a_file_that_its_agent_cannot_read_is_named_and_the_others_are_installed(home, name, text):
    file = home.write(name, text)
    result = home.cli("install", "--agent", "all", "--yes", fails=True)
    assert file.name in result.err and file.read_text() == text
    # OpenCode's file is only for the MCP server, and its hooks can do without.
    assert len(re.search(r"Installed for ([^.]*)", result.out)[1].split()) == 7 + (name == OPENCODE)
