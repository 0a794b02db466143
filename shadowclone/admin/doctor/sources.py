"""Checks that each allowed source is there, can be read, and still yields what it should."""

from collections.abc import Iterator

from sqlalchemy import func, select

from shadowclone.admin.doctor.finding import Finding
from shadowclone.agents.parsing.survey import StoreSurvey
from shadowclone.agents.protocols.events import Kind
from shadowclone.core.config.consent import SHELL
from shadowclone.core.database import Database
from shadowclone.core.workspace import Workspace
from shadowclone.learn.curation.transaction import refresh
from shadowclone.models.index import Event, Transcript
from shadowclone.transcripts.index.held import count_sessions, held_sessions
from shadowclone.transcripts.readings import UNATTENDED
from shadowclone.transcripts.sources import ADAPTERS, SOURCE_FACTS, detected_roots, store_adapter

_LATEST_TRANSCRIPTS = 30
_LEARN = "shadowclone learn"


def check_sources(workspace: Workspace) -> Iterator[Finding]:
    for source in sorted(workspace.consent.sources & ADAPTERS):
        name, survey, disable = (
            f"source {source}",
            StoreSurvey(),
            f"shadowclone sources disable {source}",
        )
        if not detected_roots(source, workspace.settings):
            yield Finding(name, "warning", "Its folder is missing or empty.", disable)
            continue
        is_readable = SOURCE_FACTS[source].is_log or bool(
            list(store_adapter(source).find(workspace.settings, survey))
        )
        if is_readable or not survey.unsupported:
            yield _check_yield(workspace.database, source, name)
        for detail in survey.unsupported:
            yield Finding(name, "warning", detail, None if is_readable else disable)
        if survey.unreadable:
            first = workspace.paths.shorten(min(survey.unreadable))
            detail = f"Busy, damaged or unreadable: {len(survey.unreadable):,}, such as {first}."
            yield Finding(name, "warning", detail, _LEARN)


def check_exclusions(workspace: Workspace) -> Iterator[Finding]:
    if workspace.consent.excluded:
        refresh(workspace)
        with workspace.database.read() as session:
            held = count_sessions(held_sessions(session))
        if held:
            detail = f"Sessions that are held back until you place them: {held:,}."
            yield Finding("exclusions", "warning", detail, "shadowclone sources held")


def _check_yield(database: Database, source: str, name: str) -> Finding:
    kind = Kind.COMMAND if source == SHELL else Kind.PROMPT
    events = select(func.count()).where(Event.transcript_id == Transcript.id, Event.kind == kind)
    query = select(
        events.scalar_subquery().label("events"),
        (Transcript.parser_state != UNATTENDED).label("attended"),
        Transcript.skipped_lines,
        Transcript.stamp,
    ).where(Transcript.source == source, Transcript.present)
    with database.read() as session:
        rows = sorted(session.execute(query), key=lambda row: -int(row.stamp.split(":")[1]))
    if not rows:
        return Finding(name, "warning", "Nothing has been read.", _LEARN)
    total, skipped = sum(row.events for row in rows), sum(row.skipped_lines for row in rows)
    if source == SHELL:
        return Finding(name, "ok", f"History files: {len(rows):,}. Entries: {total:,}.")
    latest = [row for row in rows if row.attended][:_LATEST_TRANSCRIPTS]
    if latest and not any(row.events for row in latest):
        detail = "Its latest transcripts yield no prompts. If you typed in them, its format "
        detail += "has changed: upgrade shadowclone."
        return Finding(name, "problem", detail, f"{_LEARN} --rebuild")
    detail = f"Transcripts: {len(rows):,}. Prompts: {total:,}. Skipped lines: {skipped:,}."
    return Finding(name, "ok", detail)
