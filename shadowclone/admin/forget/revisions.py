"""Takes forgotten words out of the record of changes."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from shadowclone.core.config.paths import Paths
from shadowclone.core.revisions.patch import decode_patch
from shadowclone.core.workspace import Workspace
from shadowclone.models.decisions import Decision
from shadowclone.models.deliveries import Delivery
from shadowclone.models.marks import Mark
from shadowclone.models.proposals import Proposal, ProposalStatus
from shadowclone.models.revisions import RevisionFile
from shadowclone.models.rules import Rule
from shadowclone.profile.ids import ids_in
from shadowclone.skills.library.records import decoded

# As the profile reads one: with any sign, with the lines that an editor has wrapped it onto, and
# with its guard.
_SIGN = rb"(?:[-*+]|\xe2\x80\xa2|\d{1,9}[.)])[ \t]"
_WRAPPED = rb"(?:(?<!-->)(?<!-->\r)\n(?![ \t]*%s|#|<!-- shadowclone)[ \t]*\S.*)*" % _SIGN
_GUARD = rb"(?:\n\s*?[ \t]%s[Gg]uard ?\(.*(?:\n[ \t]+(?!%s)\S.*)*)*" % (_SIGN, _SIGN)
_BULLET = re.compile(
    rb"(?:^|(?<=\A\xef\xbb\xbf))[ \t]*%s(.*%s)%s(?:\n|\Z)" % (_SIGN, _WRAPPED, _GUARD),
    re.MULTILINE,
)
_BLOCK = re.compile(rb"<!-- shadowclone begin.*?(?:<!-- shadowclone end|\Z)", re.DOTALL)
_MARK = re.compile(r"<!--\s*rule\s[\w\s]*-->", re.IGNORECASE)


def purge_revisions(workspace: Workspace, rule_ids: set[str], words: set[str]) -> None:
    """Delete forgotten bullets from both sides of each revision, so the rest can be undone."""
    spellings = {_plain(text) for text in words}

    def is_forgotten(bullet: bytes) -> bool:
        return bool(ids_in(bullet) & rule_ids) or _plain(_text_of(bullet)) in spellings

    def purged(text: bytes) -> bytes:
        return _BULLET.sub(lambda bullet: b"" if is_forgotten(bullet[1]) else bullet[0], text)

    def in_blocks(text: bytes) -> bytes:
        return _BLOCK.sub(lambda block: purged(block[0]), text)

    with workspace.database.write() as session:
        session.execute(delete(Delivery).where(Delivery.rule_id.in_(rule_ids)))
        # They may quote what is forgotten, and the next `skills maintain` drafts them anew.
        session.execute(delete(Proposal).filter_by(status=ProposalStatus.WAITING))
        session.execute(delete(Mark).where(Mark.name.startswith("skills")))
        _purge_decisions(session, rule_ids, words)
        files = session.scalars(select(RevisionFile)).all()
        generated = _generated_skills(workspace.paths, files)
        for file in files:
            # Only skills change files exactly. The user's own may say the same in their words.
            is_users = file.old_mode is not None and Path(file.path).parent.name not in generated
            purge = in_blocks if is_users else purged
            file.sides = file.before and purge(file.before), file.after and purge(file.after)
            if file.patch:
                patch = decode_patch(file.patch)
                patch.rewrite(purged)
                file.patch = patch.encode()


def _generated_skills(paths: Paths, files: Iterable[RevisionFile]) -> set[str]:
    folder = paths.skill_records.resolve()
    records = ((Path(f.path), decoded(f.after)) for f in files if Path(f.path).parent == folder)
    return {path.stem for path, record in records if record and record.is_ours}


def earlier_wordings(session: Session, rule_ids: set[str]) -> Iterator[str]:
    """Yield the text of each bullet that bore one of the ids."""
    for sides in session.scalars(select(RevisionFile.sides)):
        for side in sides:
            bullets = _BULLET.findall(side or b"")
            yield from (_text_of(each) for each in bullets if ids_in(each) & rule_ids)


def _text_of(bullet: bytes) -> str:
    text = _MARK.sub(" ", bullet.decode(errors="replace"))
    return " ".join(text.replace("<\\!--", "<!--").split())


def _plain(text: str) -> str:
    """Return the same for a rule in the profile, a copy and a skill, which each escape it."""
    return "".join(c for c in text if c.isprintable() and c not in " \\")


def _purge_decisions(session: Session, rule_ids: set[str], words: set[str]) -> None:
    """Delete forgotten text from decisions. A rule that stays gets its present text there."""
    rules = {each.id: each for each in session.execute(select(Rule.id, Rule.text, Rule.guard))}
    for decision in session.scalars(select(Decision)).all():
        states, rule = (decision.before, decision.after), rules.get(decision.rule_id)
        holds_words = any(state and state["text"] in words for state in states)
        if decision.rule_id in rule_ids or (holds_words and rule is None):
            session.delete(decision)
        elif holds_words and rule:
            decision.before = decision.before and _reworded(decision.before, rule.text, rule.guard)
            decision.after = _reworded(decision.after, rule.text, rule.guard)


def _reworded(state: dict[str, Any], text: str, guard: object) -> dict[str, Any]:
    # A guard's patterns are the words of its rule.
    return state | {"text": text} | ({"guard": guard} if state.get("guard") else {})
