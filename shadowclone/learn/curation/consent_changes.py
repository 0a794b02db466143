"""Brings the index, and all that was made from it, into line with consent."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from shadowclone.core.config.consent import AGENT_COMMANDS, Consent
from shadowclone.core.config.settings import Settings
from shadowclone.learn.rules.opinions import drop_opinions_on_commands
from shadowclone.models.exchange import Import
from shadowclone.models.index import Place
from shadowclone.models.marks import get_mark, set_mark
from shadowclone.models.rules import Rule
from shadowclone.transcripts.index.forks import settle_forks
from shadowclone.transcripts.index.places import have_remotes_changed, settle_places
from shadowclone.transcripts.index.purge import purge_copies
from shadowclone.transcripts.index.settle import mark_unsettled
from shadowclone.transcripts.index.verdicts import covering

_CONSENT_MARK = "consent"


def follow_consent(session: Session, settings: Settings) -> bool:
    """Apply the present consent to the index, and return whether what may be seen has changed.

    The change may have come from a command, an edit by hand or a policy.
    """
    consent = settings.consent
    present = repr((sorted(consent.sources), sorted(consent.excluded), consent.forgotten))
    is_new = get_mark(session, _CONSENT_MARK) != present
    if is_new:
        # Late, since it loads the shell parser.
        from shadowclone.learn.habits.later_commands import forget_commands, note_commands_again

        set_mark(session, _CONSENT_MARK, present)
        settle_forks(session, consent)
        if AGENT_COMMANDS not in consent.sources:
            drop_opinions_on_commands(session)
            forget_commands(session)
        elif consent.excluded:
            note_commands_again(session)
    is_due = is_new or have_remotes_changed(session, settings)
    has_changed = (is_due and settle_places(session, settings)) or is_new
    if has_changed:
        # What has become visible may not have been judged yet.
        mark_unsettled(session)
    if is_new:
        purge_copies(session, settings)
    return has_changed


def hide_excluded_proposals(session: Session, consent: Consent) -> None:
    """Hide what was proposed in an excluded repository, or by a file that may no longer be read.

    It has no evidence to hide it by.
    """
    waiting = select(Rule).where(Rule.proposed, Rule.decided_at.is_(None), ~Rule.hidden)
    allowed = select(Import.rule_id).where(Import.is_named | Import.source.in_(consent.sources))
    for rule in session.scalars(
        waiting.where(Rule.imported_from.is_not(None), Rule.id.not_in(allowed))
    ).all():
        rule.hidden = True
    for rule in session.scalars(waiting).all() if consent.excluded else ():
        verdicts = session.scalars(select(Place.verdicts).filter_by(scope=rule.scope)).all()
        rule.hidden = consent.excludes(rule.scope) or bool(
            verdicts and all(map(covering, verdicts))
        )
