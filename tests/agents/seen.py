"""What the index gives to those who read it."""

import shutil

from shadowclone.models.index import Event
from shadowclone.transcripts.gate import resolve_redacted
from shadowclone.transcripts.index.views import readable_events, ref_of


def allow(home, *sources):
    home.allow(*sources, "git-metadata", "agent-commands")


def commands(home):
    """Each command's text, and whether it succeeded."""
    query = readable_events(Event.succeeded).where(Event.kind == "command").order_by(Event.id)
    with home.workspace() as workspace, workspace.database.read() as session:
        rows = session.execute(query).all()
    texts = resolve_redacted([ref_of(row) for row in rows])
    return [(text, row.succeeded) for text, row in zip(texts, rows, strict=True)]


def scopes(home):
    return {each["scope"] for each in home.cli("signals", "--all", "--json").json}


def _state(home, rebuild=False):
    totals, rules = home.learn(rebuild).totals, []
    for rule in home.rules():
        evidence = home.cli("rules", "why", rule["id"], "--json").json["evidence"]
        said = [(each["source"], each["session"], each["scope"]) for each in evidence]
        rules.append((rule["text"], rule["status"], rule["scope"], rule["sessions"], said))
    signals = home.cli("signals", "--all", "--json").json
    return totals, sorted(rules), signals, sorted(commands(home), key=repr)


def assert_equals_a_rebuild(home):
    stepwise = _state(home)
    assert _state(home, rebuild=True) == stepwise
    config = home.paths.config.read_bytes()
    shutil.rmtree(home.paths.state)
    home.write("state/config.toml", config)
    assert _state(home) == stepwise
