"""Writes `compiled.jsonl`: a line that says what it was compiled from, then one for each file."""

import json
from collections import defaultdict
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from shadowclone.core.config.settings import Settings
from shadowclone.core.notices import SECRET, leave_notice
from shadowclone.core.redact.version import GATE_MARK
from shadowclone.core.revisions.files import replace_file
from shadowclone.core.scope import names
from shadowclone.models.exchange import Import
from shadowclone.models.index import AgentSession, Place
from shadowclone.models.marks import get_mark
from shadowclone.models.rules import Evidence, Provenance, Rule
from shadowclone.profile.compiled import (
    FORMAT,
    UNSEEN,
    CompiledProfile,
    CompiledRule,
    all_patterns,
    digest_of,
)
from shadowclone.profile.files import ProfileFiles
from shadowclone.profile.ids import id_for
from shadowclone.profile.passages import wording_of
from shadowclone.profile.recompiling import with_guard, with_text, with_trigger
from shadowclone.profile.rules import IN_PROFILE

_MASKED = (
    "Your rule {} seems to hold a secret. Your file is unchanged, and agents get the rule "
    "without it. See: shadowclone profile"
)


def write_compiled(session: Session, settings: Settings, files: ProfileFiles) -> None:
    """Compile the files as they have just been written, with each rule's rank and origins."""
    paths, by_scope = settings.paths, _compile_rules(session, settings)
    header: dict[str, Any] = {"format": FORMAT, "files": {}, "guards": {}, "triggers": {}}
    rows: list[bytes] = []
    for scope, document in sorted(files.documents.items()):
        if document.content is None and not document.path.is_symlink():
            continue
        places = {each.text: each.first for each in reversed(document.edited_outline.bullets)}
        rules = [rule for _, rule in sorted(by_scope[scope], key=lambda e: places.get(e[0], 0))]
        name = str(document.path.relative_to(paths.profile))
        header["files"][name] = [len(rows), scope, digest_of(document.content or b"")]
        if guards := [(rule.id, rule.guard) for rule in rules if rule.guard]:
            header["guards"][scope] = guards
        if patterns := all_patterns(rules):
            header["triggers"][scope] = patterns
        rows.append(json.dumps(rules, ensure_ascii=False, separators=(",", ":")).encode())
    header["gate"], header["exclusions"] = get_mark(session, GATE_MARK), settings.consent.excluded
    content = b"\n".join([json.dumps({**header, "check": digest_of(*rows)}).encode(), *rows])
    if not (paths.compiled.exists() and paths.compiled.read_bytes() == content):
        replace_file(paths.compiled, content)


def _compile_rules(
    session: Session, settings: Settings
) -> dict[str, list[tuple[str, CompiledRule]]]:
    """Return each scope's rules with their written text, and leave a notice of any new secret."""
    sources, addresses = _origins(session)
    compiled, passages = CompiledProfile(settings.paths), _passages(session, settings)
    scopes = session.scalars(select(Rule.scope).where(IN_PROFILE).distinct())
    earlier = {rule.id: rule for scope in scopes for rule in compiled.stored(scope)}
    # A text that equals its quote is not redacted again. The gate saw it in its whole message,
    # which may have shown that a hash in it is no secret.
    said = select(Evidence.id).filter_by(rule_id=Rule.id, quote=Rule.text).exists().label("said")
    facts = (
        Rule.id,
        Rule.text,
        Rule.scope,
        Rule.strength,
        Rule.placed,
        Rule.provenance,
        Rule.guard,
        Rule.trigger,
    )
    by_scope = defaultdict(list)
    for row in session.execute(select(*facts, said).where(IN_PROFILE).order_by(Rule.id)):
        old = rule = earlier.get(row.id, CompiledRule(row.id, "", row.scope))
        is_same = old.checksum == id_for("", row.text) if old.holds_secret else old.text == row.text
        if not (is_same and compiled.is_of_this_gate) or (row.said and old.holds_secret):
            rule = with_text(CompiledRule(row.id, "", row.scope), row.text, is_cleared=row.said)
        is_learned = row.provenance != Provenance.DECLARED
        if not is_learned and rule.holds_secret and rule.checksum != old.checksum:
            leave_notice(settings.paths, SECRET, _MASKED.format(row.id))
        rule = rule._replace(
            scope=row.scope,
            strength=row.strength,
            is_learned=is_learned,
            is_placed=row.placed or not is_learned,
            sources=sorted(sources[row.id]),
            addresses=sorted(addresses[row.id]),
            passages=passages.get((row.id, wording_of(row.text, row.trigger)), ()),
        )
        rule = with_guard(rule, row.guard)
        if rule.guard not in (row.guard, old.guard):
            leave_notice(settings.paths, SECRET, _MASKED.format(row.id))
        by_scope[row.scope].append((row.text, with_trigger(rule, row.trigger)))
    return by_scope


def _passages(session: Session, settings: Settings) -> dict[tuple[str, str], list[list[int]]]:
    """Return the passages that may be looked for, by the id and the wording of their rule."""
    found: dict[tuple[str, str], list[list[int]]] = defaultdict(list)
    allowed = Import.is_named | Import.source.in_(settings.consent.sources)
    for row in session.scalars(select(Import).where(allowed).order_by(Import.file)):
        found[row.rule_id, row.wording] += [row.lines] if row.lines else []
    return found


def _origins(session: Session) -> tuple[dict[str | None, set[str]], dict[str | None, set[str]]]:
    """Return the sources and the addresses of each rule that the user has not decided on."""
    sources, addresses = defaultdict(set), defaultdict(set)
    learned_from = (
        select(Evidence.rule_id, AgentSession.source, Place.scope, Place.root, Place.addresses)
        .join_from(Evidence, Rule)
        .join_from(Evidence, Place)
        .join_from(Place, AgentSession)
        .where(IN_PROFILE, Rule.decided_at.is_(None), ~Rule.received, Place.visible)
    )
    for rule_id, source, scope, root, remotes in session.execute(learned_from.distinct()):
        sources[rule_id].add(source)
        addresses[rule_id].add(scope)
        addresses[rule_id].update([names.local(root)] if root else [])
        addresses[rule_id].update([UNSEEN] if remotes is None and names.is_local(scope) else [])
        addresses[rule_id].update(remotes or [])
    return sources, addresses
