"""Takes forgotten words out of the record of changes."""

import re

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from shadowclone.guidance.compiler import as_plain_text
from shadowclone.models.base import Mark
from shadowclone.models.decisions import Decision
from shadowclone.models.deliveries import Delivery
from shadowclone.models.proposals import Proposal, ProposalStatus
from shadowclone.models.revisions import RevisionFile
from shadowclone.models.rules import Rule
from shadowclone.workspace import Workspace

_BULLET = re.compile(rb"^[-*+] (.*?)(?: <!-- rule (\w+)[ \w]* -->)?\r?(?:\n|\Z)", re.MULTILINE)


def purge_revisions(workspace: Workspace, rule_ids: set[str], words: set[str]) -> None:
    """Each bullet goes from both sides of a revision, so what is left can still be undone."""
    with workspace.database.write() as session:
        session.execute(delete(Delivery).where(Delivery.rule_id.in_(rule_ids)))
        # They may quote what is forgotten, and the next `skills maintain` drafts them anew.
        session.execute(delete(Proposal).filter_by(status=ProposalStatus.WAITING))
        session.execute(delete(Mark).where(Mark.name.startswith("skills")))
        files = session.scalars(select(RevisionFile)).all()
        # A rule's earlier wordings are known only from the bullets that bore its id.
        words = words | {
            bullet[1].decode(errors="replace")
            for file in files
            for side in (file.before, file.after)
            for bullet in _BULLET.finditer(side or b"")
            if bullet[2] and bullet[2].decode() in rule_ids
        }
        words -= set(session.scalars(select(Rule.text)))
        _purge_decisions(session, rule_ids, words)
        spellings = {
            spelling.encode()
            for text in words
            for spelling in (text, as_plain_text(text), text.replace("<!--", "<\\!--"))
        }

        def purged(side: bytes | None) -> bytes | None:
            return side and _BULLET.sub(lambda m: b"" if m[1] in spellings else m[0], side)

        for file in files:
            file.before, file.after = purged(file.before), purged(file.after)
    workspace.database.scrub()


def _purge_decisions(session: Session, rule_ids: set[str], words: set[str]) -> None:
    """A rule that stays has its present text put in place of any forgotten one."""
    texts = dict(session.execute(select(Rule.id, Rule.text)).all())
    for decision in session.scalars(select(Decision)).all():
        states = (decision.before, decision.after)
        holds_words = any(state and state["text"] in words for state in states)
        if decision.rule_id in rule_ids or (holds_words and decision.rule_id not in texts):
            session.delete(decision)
        elif holds_words:
            present = {"text": texts[decision.rule_id]}
            decision.before = decision.before and decision.before | present
            decision.after = decision.after | present
