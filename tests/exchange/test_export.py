import pytest

from tests import fakes

API = "github.com/acme/api"
THEIRS = "# Team notes\n\n## Never\n\n- Push to main\n"


@pytest.fixture
def author(machine):
    author = machine("author")
    author.allow("git-metadata")
    author.remember("Reply in French")
    author.remember("Bill by the hour", "github.com/client")
    author.remember("Never force-push", "github.com/acme")
    author.cli("guard", "on", "force-push", "--yes")
    author.remember("Ask @dba before you drop a column <!-- really -->", API)
    author.cli("rules", "when", "drop a column", "--path", "*.sql")
    return author


def export(machine, *arguments, **expected):
    return machine.cli("export", "--repo", machine.repo(), *arguments, **expected)


def test_only_the_repositorys_and_its_owners_rules_are_written_once_approved(author):
    (file := author.repo() / "AGENTS.md").write_text(THEIRS)

    assert "+- Never force-push" in export(author, fails=True).out
    export(author, "--dry-run")
    assert file.read_text() == THEIRS
    export(author, "--yes")

    text = file.read_text()
    assert text.startswith(THEIRS)
    assert "force-push" in text
    assert "\\@dba" in text
    assert "French" not in text
    assert "hour" not in text
    assert "already" in export(author, "--yes").out
    author.cli("undo")
    assert file.read_text() == THEIRS


def test_a_picked_rule_is_added_and_a_teammates_lines_stay(author):
    export(author, "--yes")
    file = author.repo() / "AGENTS.md"
    assert file.stat().st_mode & 0o777 == 0o644
    end = "<!-- shadowclone export end"
    theirs = file.read_text().replace(end, f"- Keep it simple\n{end}") + "\nMore text.\n"
    file.write_bytes(b"\xef\xbb\xbf" + theirs.replace("\n", "\r\n").encode())
    author.cli("rules", "reject", "force-push")
    author.cli("rules", "edit", "drop a column", "Never drop a column")

    export(author, "French", "Never drop", "--yes")

    content = file.read_bytes()
    bullets = [line.split(" <!--")[0] for line in content.decode().splitlines() if line[:1] == "-"]
    assert bullets == ["- Keep it simple", "- Reply in French", "- Never drop a column"]
    assert content.startswith(b"\xef\xbb\xbf")
    assert content.endswith(b"More text.\r\n")
    assert content.count(b"\n") == content.count(b"\r\n")


def test_a_teammate_imports_triggers_and_proposed_guards_and_nothing_is_on(author, machine):
    export(author, "--yes")
    text = (author.repo() / "AGENTS.md").read_text()
    mate = machine("mate")
    mate.allow("git-metadata")
    (mate.repo() / "AGENTS.md").write_text(text)

    mate.cli("import", mate.repo(), "--yes")

    assert (mate.texts(), mate.cli("guard", "--json").json) == (set(), [])
    triggers = {each["text"]: each["trigger"] for each in mate.rules("candidate")}
    assert triggers["Ask @dba before you drop a column <!-- really -->"]["paths"] == ["*.sql"]
    mate.cli("rules", "accept", "force-push")
    (proposed,), (original,) = (each.cli("guard", "--json").json for each in (mate, author))
    assert (proposed["state"], proposed["commands"]) == ("proposed", original["commands"])


def test_an_agent_that_loads_the_file_gets_each_rule_there_alone(author):
    author.cli("install", "--agent", "cursor", "--repo", author.repo(), "--yes")
    copy = author.repo() / ".cursor/rules/shadowclone.mdc"
    assert "force-push" in copy.read_text()

    export(author, "--yes")

    assert "force-push" not in copy.read_text()
    assert "French" in copy.read_text()


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("../outside.md", "leads out"),
        ("link.md", "leads out"),
        (".git/notes.md", "not a file of"),
        ("ignored.md", "git ignores"),
        ("setup.py", "no Markdown file"),
        ("broken.md", "one begin line and then one end line"),
        ("open.md", "Close its block of code"),
    ],
)
def test_a_file_that_is_unfit_is_refused(author, target, cause):
    repo = author.repo()
    (repo / "link.md").symlink_to(author.write("mine.md", ""))
    (repo / ".gitignore").write_text("ignored.md\n")
    (repo / "broken.md").write_text("<!-- shadowclone export begin -->\n- Be kind\n")
    (repo / "open.md").write_text("```\ncode\n")
    files = author.files()

    assert cause in export(author, "--to", target, "--yes", fails=True).err
    assert author.files() == files


def test_no_secret_or_path_of_this_machine_is_written(author):
    token, file = fakes.github_token(), author.paths.profile / "remotes/github.com/acme/api.md"
    file.write_text(f"{file.read_text()}- Log in with {token}\n- Read /home/ana/data first\n")

    told = export(author, "--yes").err

    text = (author.repo() / "AGENTS.md").read_text()
    assert "force-push" in text
    assert token not in text
    assert "/home/" not in text
    assert told.count("is left out") == 2


def test_a_rule_from_a_private_file_is_exported_only_if_it_is_named(home):
    home.allow("git-metadata")
    (private := home.repo() / "CLAUDE.local.md").write_text("- Always use my okapi sandbox\n")
    home.cli("import", private, "--yes")
    home.cli("remember", "Keep commits small", "--scope", "github.com/acme/api")

    home.cli("export", "--repo", home.repo(), "--yes")
    assert "okapi" not in (home.repo() / "AGENTS.md").read_text()

    home.cli("export", "okapi", "--repo", home.repo(), "--yes")
    assert "okapi" in (home.repo() / "AGENTS.md").read_text()


def test_a_private_files_rule_is_not_picked_on_another_machine_either(pair, remote):
    laptop, desk, _ = pair
    for each in (laptop, desk):
        each.allow("git-metadata")
    (file := laptop.repo() / "CLAUDE.local.md").write_text("- Never ask QA for a review\n")
    laptop.cli("import", file, "--yes")
    laptop.remember("Sign each tag", API)
    laptop.sync()
    desk.sync()

    export(desk, "--yes")

    text = (desk.repo() / "AGENTS.md").read_text()
    assert "Never ask QA for a review" in desk.texts()
    assert ("Sign each tag" in text, "QA" in text) == (True, False)


def test_a_bullet_that_a_teammate_has_edited_stays_as_it_is(author):
    export(author, "--yes")
    file = author.repo() / "AGENTS.md"
    file.write_text(edited := file.read_text().replace("force-push <", "force-push to main <"))
    assert "has other words" in export(author, "--yes").err
    assert file.read_text() == edited


def test_a_file_in_conflict_is_left_alone(author):
    (file := author.repo() / "AGENTS.md").write_text(text := "<<<<<<< a\nx\n=======\n>>>>>>> b\n")
    assert "line 1: a merge conflict" in export(author, "--yes", fails=True).err
    assert file.read_text() == text


def test_new_words_of_a_global_rule_are_written_only_if_it_is_named_again(author):
    export(author, "French", "--yes")
    author.cli("rules", "edit", "French", "Reply in French, as at my other job")
    export(author, "--yes")
    text = (author.repo() / "AGENTS.md").read_text()
    assert ("Reply in French" in text, "other job" in text) == (True, False)
