"""Gives each piece of evidence to the rule that it restates or asks for, or to a new one."""

from shadowclone.core.scope import names
from shadowclone.learn.rules.evidence import Witness, bare, is_same_quote, standing
from shadowclone.learn.rules.opinions import is_merged
from shadowclone.learn.rules.rulebook import Rulebook, is_wording
from shadowclone.learn.signals.firmness import Firmness
from shadowclone.models.rules import Evidence, Opinion, Provenance, Rule, Status
from shadowclone.profile.ids import new_id
from shadowclone.profile.language.likeness import contradicts, restates
from shadowclone.profile.language.meaning import meaning_of

_DECIDED = ("text", "status", "provenance", "created_at", "decided_at", "guard", "trigger")


def release_strays(book: Rulebook, rule: Rule) -> list[Witness]:
    """Take from the rule, and return, the evidence that a change of owners has parted from it."""
    group = book.groups[rule.id]
    strays = standing(group)
    if rule.placed and rule.scope == names.GLOBAL:
        strays = []
    elif rule.decided_at is None:
        strays = _parted(strays) if _owners_have_changed(strays) else []
    else:
        strays = [] if rule.scope == names.GLOBAL else _of_other_owners(rule, strays)
    for witness in strays:
        witness.evidence.rule_id = None
    if strays:
        book.groups[rule.id] = [witness for witness in group if witness.evidence.rule_id]
    return strays


def split_between_owners(book: Rulebook, rule: Rule) -> list[Rule]:
    """Give each further owner of an accepted rule's evidence a rule of its own, and return those.

    The user accepted its words, and the scope was the learner's choice.
    """
    group = book.groups[rule.id]
    owners = list(dict.fromkeys(witness.owner for witness in group))
    is_accepted = rule.decided_at is not None and rule.status == Status.ACTIVE and not rule.placed
    if not is_accepted or rule.scope == names.GLOBAL or any(map(names.is_local, owners)):
        return []
    kept = {name: getattr(rule, name) for name in _DECIDED}
    parts = []
    for owner in owners[1:]:
        part = Rule(id=new_id(owner, rule.text, book), scope=owner, placed=False, **kept)
        book.add(part)
        book.supported.add(part.id)
        book.groups[part.id] = [witness for witness in group if witness.owner == owner]
        for witness in book.groups[part.id]:
            witness.evidence.rule_id, witness.evidence.owner = part.id, owner
        parts.append(part)
    book.groups[rule.id] = [witness for witness in group if witness.evidence.rule_id == rule.id]
    return parts


def assign(book: Rulebook, witness: Witness) -> tuple[Rule, list[Rule]]:
    """Give the evidence to the rule that it matches, or to a new one.

    Return that rule, and the others that turned out to be the same and were merged into it.
    """
    evidence = witness.evidence
    owners = [*_shelves(witness), *witness.scopes[1:]]
    book.seek_wordings(owners, evidence.statement if is_wording(witness) else "", witness.topic)
    restated = _restated(book, witness) if is_wording(witness) else []
    # The user's decisions come first, the latest foremost, then what is synced or has been judged.
    matches = sorted(
        dict.fromkeys(_said_again(book, witness) + _on_topic(book, witness) + restated),
        key=lambda rule: (-(rule.decided_at or 0), not rule.received, rule.opinion is None),
    )
    matches = matches or _quoted_by_model(book, witness)
    rule = matches[0] if matches else _start_rule(book, witness)
    evidence.rule_id, evidence.owner = rule.id, witness.owner
    book.groups[rule.id].append(witness)
    book.supported.add(rule.id)
    if evidence.says_global and rule.decided_at is None:
        rule.scope = names.GLOBAL
    book.shelve_evidence(rule, witness)
    meaning, merged = meaning_of(evidence.statement if restated else ""), []
    # "Use pnpm, not npm" shows that "use pnpm" and "never use npm" were one rule.
    is_open = rule.decided_at is None and rule.opinion != Opinion.WITHDRAWN
    if ((meaning.wanted and meaning.unwanted) or witness.topic) and is_open:
        for other in matches[1:]:
            is_apart = names.GLOBAL in (rule.scope, other.scope) or other not in restated
            if other.decided_at is None and not (is_apart or other.opinion or other.received):
                _merge(book, other, rule)
                merged.append(other)
    return rule, merged


def _said_again(book: Rulebook, witness: Witness) -> list[Rule]:
    """Return the rules to which a consolidation gave the very same clause."""
    return _holders(book, witness, book.consolidated(witness.owner, witness.evidence.digest))


def _quoted_by_model(book: Rulebook, witness: Witness) -> list[Rule]:
    """Return the rules for which a model quoted these words, in this message or another."""
    quote = witness.evidence.quote
    here = book.consolidated(witness.owner, witness.evidence.event_key)
    same = [each for each in here if is_same_quote(each.quote, quote)]
    return _holders(book, witness, same + book.consolidated(witness.owner, bare(quote)))[:1]


def _holders(book: Rulebook, witness: Witness, evidence: list[Evidence]) -> list[Rule]:
    rules = (book.get(each) for each in dict.fromkeys(each.rule_id for each in evidence))
    return [rule for rule in rules if rule and _can_take(book, rule, witness)]


def _restated(book: Rulebook, witness: Witness) -> list[Rule]:
    meaning = meaning_of(witness.evidence.statement)
    own = book.wordings.near(_shelves(witness), meaning)
    # A decision made before the folder's repository was known still holds there.
    earlier = book.wordings.near(witness.scopes[1:], meaning)
    return [
        rule
        for rule, wording in own + [each for each in earlier if each[0].decided_at is not None]
        if restates(meaning, wording)
        and not contradicts(meaning, meaning_of(rule.text))
        and _can_take(book, rule, witness)
    ]


def _on_topic(book: Rulebook, witness: Witness) -> list[Rule]:
    if witness.topic is None:
        return []
    own = book.wordings.about(_shelves(witness), witness.topic)
    earlier = book.wordings.about(witness.scopes[1:], witness.topic)
    return [
        rule
        for rule in own + [each for each in earlier if each.decided_at is not None]
        if _can_take(book, rule, witness) and not _is_another_rule(book, rule, witness)
    ]


def _is_another_rule(book: Rulebook, rule: Rule, witness: Witness) -> bool:
    """Return whether the evidence needs a rule of its own, though it is on this rule's topic.

    Two lasting statements on one topic are two rules, unless one restates the other.
    """
    if witness.evidence.force != Firmness.EXPLICIT:
        return False
    stated = (w.evidence for w in standing(book.groups[rule.id]))
    firm = [each.statement for each in stated if each.force == Firmness.EXPLICIT][:1]
    firm = [rule.text] if rule.provenance == Provenance.DECLARED else firm
    meaning = meaning_of(witness.evidence.statement)
    if rule.opinion and restates(meaning, meaning_of(rule.text)):
        return False
    return any(not restates(meaning, meaning_of(text)) for text in firm)


def _can_take(book: Rulebook, rule: Rule, witness: Witness) -> bool:
    is_ours = book.bears_on(rule, witness.owner)
    return is_ours and not _is_emptied(book, rule) and _reaches(rule, witness)


def _shelves(witness: Witness) -> tuple[str, str]:
    return names.GLOBAL, names.top_of(witness.owner)


def _is_emptied(book: Rulebook, rule: Rule) -> bool:
    """Return whether it was merged into another, or gave back its evidence."""
    stands = rule.restored or (rule.received and not is_merged(rule))
    return rule.decided_at is None and not stands and not book.groups[rule.id]


def _start_rule(book: Rulebook, witness: Witness) -> Rule:
    evidence = witness.evidence
    is_habit = evidence.fragment and witness.topic is not None
    rule = Rule(
        id=new_id(witness.owner, (is_habit and witness.topic) or evidence.statement, book),
        text=evidence.statement,
        status=Status.CANDIDATE,
        scope=witness.place.scope,
        provenance=Provenance.QUOTED,
        created_at=evidence.at,
        placed=False,
    )
    book.add(rule)
    return rule


def _merge(book: Rulebook, other: Rule, rule: Rule) -> None:
    for witness in book.groups.pop(other.id, []):
        witness.evidence.rule_id = rule.id
        book.groups[rule.id].append(witness)
    other.restored, rule.restored = False, rule.restored or other.restored
    book.shelve(rule)


def _reaches(rule: Rule, witness: Witness) -> bool:
    """Return whether the rule's status and scope let it take this evidence.

    A rule that the user has settled must not swallow what asks for something new.
    """
    widens = witness.evidence.says_global and rule.scope != names.GLOBAL
    if rule.status == Status.REJECTED:
        return True
    if rule.decided_at is None:
        # It was worded for one owner, and may hold what only that owner should see.
        return not (widens and (rule.opinion or rule.received))
    if rule.status == Status.RETIRED and witness.evidence.at > rule.decided_at:
        return False
    if widens:
        return False
    return not rule.placed or any(names.contains(rule.scope, scope) for scope in witness.scopes)


def _of_other_owners(rule: Rule, group: list[Witness]) -> list[Witness]:
    """Return the other owners' evidence that a rule gathered while it was global.

    It must give that back now that it is not.
    """
    if not rule.placed or len({witness.owner for witness in group}) == 1:
        return []
    return [w for w in group if not w.evidence.says_global and not _is_near(rule.scope, w)]


def _is_near(scope: str, witness: Witness) -> bool:
    owner = names.owner_of(scope)
    return owner in (witness.owner, *witness.scopes) or names.contains(scope, witness.owner)


def _parted(group: list[Witness]) -> list[Witness]:
    """Return the evidence that must find another rule after a change of owners.

    Where an owner has only split, the first part stays.
    """
    if not all(_is_part_of_former_owner(witness) for witness in group):
        return group
    for witness in group:
        witness.evidence.owner = witness.owner
    return [witness for witness in group if witness.owner != group[0].owner]


def _is_part_of_former_owner(witness: Witness) -> bool:
    former = witness.evidence.owner or names.LOCAL
    return not names.is_local(former) and names.contains(former, witness.owner)


def _owners_have_changed(group: list[Witness]) -> bool:
    """Return whether the evidence no longer falls under the one owner that it was grouped by.

    That happens once `git-metadata` is switched, or the words that made a rule global are hidden.
    """
    if any(witness.evidence.says_global for witness in group):
        return False
    owners = {witness.owner for witness in group}
    return len(owners) > 1 or any(witness.evidence.owner not in owners for witness in group)
