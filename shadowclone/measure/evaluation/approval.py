"""Sets an evaluation up, or finds one to resume, and has the user approve what it will cost."""

from shadowclone.core.labels import count
from shadowclone.core.user import User
from shadowclone.core.workspace import Workspace
from shadowclone.dispatch.assignment import Setup, tell_start
from shadowclone.dispatch.client import CodingClient, write_skills
from shadowclone.dispatch.repository import Repository, open_repository
from shadowclone.engine.approval import settle_crossing, tell_addition
from shadowclone.engine.choice import Chosen, choose_engine, configured_engine
from shadowclone.engine.vendors import sources_of
from shadowclone.measure.evaluation.design import Wishes, lay_out, require_unchanged
from shadowclone.measure.evaluation.records import VOTES
from shadowclone.measure.evaluation.store import Evaluation, evaluations_of


class Panel:
    """The agent and the judge that the user has approved for one evaluation."""

    def __init__(self, evaluation_id: str, client: CodingClient, judge: Chosen) -> None:
        self.evaluation_id, self.client, self.judge = evaluation_id, client, judge
        self.started: set[int] = set()
        """The trials that the agent has been started on. None is paid for twice."""


def approve_new(workspace: Workspace, user: User, setup: Setup, wishes: Wishes) -> Panel:
    """Lay an evaluation out, and store it once the user approves."""
    repository = open_repository(workspace, setup.folder)
    client = CodingClient(workspace, repository, setup.engine, setup.model)
    name = wishes.judge or ("local" if configured_engine(workspace) == "local" else None)
    model = wishes.judge_model or (None if name else setup.model)
    judge = _choose_judge(workspace, repository, name or client.chosen.name, model)
    design, skills = lay_out(workspace, repository, client, judge, wishes)
    evaluation = Evaluation(workspace.paths, workspace.database, design)
    _ask(workspace, user, evaluation, client, judge)
    write_skills(skills, evaluation.folder / "given")
    evaluations_of(workspace).add(design)
    return Panel(design.id, client, judge)


def approve_resume(workspace: Workspace, user: User, evaluation: Evaluation) -> Panel | None:
    """Have the rest of an evaluation approved. Return None if nothing is left of it."""
    require_unchanged(workspace, design := evaluation.design)
    design.repository.require_allowed(workspace)
    if evaluation.is_complete():
        return None
    client = CodingClient(workspace, design.repository, design.engine, design.model)
    judge = _choose_judge(workspace, design.repository, design.judge, design.judge_model)
    _ask(workspace, user, evaluation, client, judge)
    return Panel(design.id, client, judge)


def _choose_judge(
    workspace: Workspace, repository: Repository, name: str, model: str | None
) -> Chosen:
    # It is sent the repository's code, so the client's settings for that repository apply.
    return choose_engine(workspace, name, model, repository=repository.folder)


def _ask(
    workspace: Workspace, user: User, evaluation: Evaluation, client: CodingClient, judge: Chosen
) -> None:
    design, coding = evaluation.design, client.chosen
    trials, votes = evaluation.calls_left()
    if votes:
        judge.require_ready()
    settle_crossing(
        user, coding, sources_of(workspace.database, (each.id for each in design.rubric))
    )
    user.tell(f"To {coding.destination}: {count(trials, 'trial')}, and all that the agent reads.")
    tell_start(workspace.paths, user, design.repository, client, design.limits)
    coded = len(design.rubric) - len(design.judged)
    user.tell(f"The rubric: {count(len(design.rubric), 'rule')}, {coded} of them scored by code.")
    if votes:
        user.tell(
            f"Judging sends this repository's code to {judge.destination}: {count(votes, 'call')}, "
            "each with your rules and one trial's diff and commands, redacted."
        )
        if judge.name != coding.name:
            tell_addition(user, judge)
    if costly := trials * coding.facts.reports_cost + votes / VOTES * judge.facts.reports_cost:
        user.tell(f"The reported cost can come to about ${costly * design.limits.usd:,.2f} in all.")
    unclean = (f"The {arm} arm is not clean. {why}" for arm, why in design.unclean.items())
    for note in (*design.notes, *unclean):
        user.tell(note)
    user.approve("Start?")
