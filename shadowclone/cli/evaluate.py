"""`eval`."""

from typing import Annotated

import typer

from shadowclone.agents.protocols.coder import RunLimits
from shadowclone.cli import dispatch, options
from shadowclone.cli.crossing import settle_crossing
from shadowclone.cli.deep import describe_addition
from shadowclone.cli.evaluation_view import show_results
from shadowclone.cli.runs import watch
from shadowclone.cli.terminal import (
    JsonOption,
    YesOption,
    approve,
    count,
    print_json,
    say,
    warn,
    workspace_of,
)
from shadowclone.core.errors import UserError
from shadowclone.core.workspace import Workspace
from shadowclone.dispatch import folders
from shadowclone.dispatch.agent import CodingClient
from shadowclone.dispatch.repository import Repository, open_repository
from shadowclone.engine.choice import Chosen, choose_engine, configured_engine
from shadowclone.engine.vendors import sources_of
from shadowclone.flows import launch
from shadowclone.measure.evaluation.design import (
    Wishes,
    freeze,
    lay_out,
    read_tasks,
    require_unchanged,
)
from shadowclone.measure.evaluation.records import VOTES, Design, Records, all_records, find_records
from shadowclone.measure.evaluation.results import is_complete, results_of
from shadowclone.measure.evaluation.run import Evaluation, calls_left
from shadowclone.measure.report.page import render, write_page

_FROZEN = "repeat check engine model judge judge_model max_minutes max_turns max_usd seed".split()


def eval(
    context: typer.Context,
    key: Annotated[
        str | None,
        typer.Argument(metavar="[ID]", help="For --resume or --show. By default, the latest."),
    ] = None,
    task: Annotated[list[str] | None, typer.Option(help="What to do. Repeat for more.")] = None,
    tasks: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="One on each line, or a JSON list in a .json file."),
    ] = None,
    repeat: Annotated[int, typer.Option(min=1, help="Trials of each task in each arm.")] = 3,
    check: Annotated[
        str | None, typer.Option(metavar="COMMAND", help="By default, the repository's own.")
    ] = None,
    repo: dispatch.RepoOption = ".",
    engine: dispatch.CoderOption = None,
    model: options.ModelOption = None,
    judge: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Any engine. By default, a configured local or the same."
        ),
    ] = None,
    judge_model: options.ModelOption = None,
    max_minutes: dispatch.Minutes = dispatch.USUAL.minutes,
    max_turns: dispatch.Turns = dispatch.USUAL.turns,
    max_usd: dispatch.Usd = dispatch.USUAL.usd,
    seed: Annotated[
        int, typer.Option(min=0, max=1 << 62, help="For the order and the intervals.")
    ] = 1,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with an unfinished one.")] = False,
    show: Annotated[bool, typer.Option("--show", help="Report on an earlier one.")] = False,
    listing: Annotated[bool, typer.Option("--list", help="List the earlier ones.")] = False,
    html: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="For the page. By default, in the state folder."),
    ] = None,
    yes: YesOption = False,
    as_json: JsonOption = False,
) -> None:
    """Run tasks bare, with your skills, and with your profile too, and compare the three."""
    workspace, trouble = workspace_of(context), None
    paths = workspace.paths
    if sum(map(bool, (task or tasks, resume, show, listing))) != 1 or (
        key and not (resume or show)
    ):
        raise UserError(
            'Name one thing to do: --task "TASK", --tasks FILE, --resume, --show or --list.'
        )
    if listing:
        _list(workspace, as_json)
        return
    if show:
        records = find_records(paths, key)
    elif resume:
        sources = (context.get_parameter_source(name) for name in _FROZEN)
        if any(source and source.name == "COMMANDLINE" for source in sources):
            raise UserError(
                "A resume keeps the settings that it began with. Leave that option out."
            )
        records = find_records(paths, key)
        require_unchanged(workspace, design := records.design())
        design.repository.require_allowed(workspace)
        if not is_complete(records):
            agent = CodingClient(workspace, design.repository, design.engine, design.model)
            judging = _judge(workspace, design.repository, design.judge, design.judge_model)
            _ask(workspace, design, records, agent, judging, yes)
            trouble = _run(Evaluation(workspace, records, agent, judging, watch))
    else:
        if not (texts := [*(task or []), *(read_tasks(paths.expand(tasks)) if tasks else [])]):
            raise UserError(f"{tasks} holds no task.")
        repository = open_repository(workspace, paths.expand(repo))
        agent = CodingClient(workspace, repository, engine, model)
        if not judge and configured_engine(workspace) == "local":
            judge = "local"
        judge_model = judge_model or (None if judge else model)
        judging = _judge(workspace, repository, judge or agent.chosen.name, judge_model)
        wishes = Wishes(texts, repeat, check, RunLimits(max_minutes, max_turns, max_usd), seed)
        design, skills = lay_out(workspace, repository, agent, judging, wishes)
        _ask(workspace, design, None, agent, judging, yes)
        records = freeze(paths, design, skills)
        trouble = _run(Evaluation(workspace, records, agent, judging, watch))
    results = results_of(records)
    print_json(results) if as_json else show_results(results)
    page = paths.expand(html) if html else records.folder / "report.html"
    write_page(page, render("evaluation.html.j2", paths, results=results))
    (warn if as_json else say)(f"\nThe page: {page}")
    if not results["complete"] and not show:
        raise UserError(
            f"{trouble or 'It is unfinished.'}\nTo go on: shadowclone eval --resume {results['id']}"
        )


def _judge(workspace: Workspace, repository: Repository, name: str, model: str | None) -> Chosen:
    """It is sent the repository's code, so the client's settings for that repository apply."""
    return choose_engine(workspace, name, model, repository=repository.folder)


def _ask(
    workspace: Workspace,
    design: Design,
    records: Records | None,
    agent: CodingClient,
    judge: Chosen,
    yes: bool,
) -> None:
    trials, votes = calls_left(design, records)
    if votes:
        judge.require_ready()
    settle_crossing(agent.chosen, sources_of(workspace, (e.id for e in design.rubric)), yes)
    warn(f"To {agent.chosen.destination}: {count(trials, 'trial')}, and all that the agent reads.")
    dispatch.describe_start(workspace, design.repository, agent, design.limits)
    coded = len(design.rubric) - len(design.judged)
    warn(f"The rubric: {count(len(design.rubric), 'rule')}, {coded} of them scored by code.")
    if votes:
        warn(
            f"Judging sends this repository's code to {judge.destination}: {count(votes, 'call')}, "
            "each with your rules and one trial's diff and commands, redacted."
        )
        if judge.name != agent.chosen.name:
            describe_addition(judge)
    costly = trials * agent.chosen.facts.reports_cost + votes / VOTES * judge.facts.reports_cost
    if costly:
        warn(f"The reported cost can come to about ${costly * design.limits.usd:,.2f} in all.")
    for note in (
        *design.notes,
        *(f"The {arm} arm is not clean. {why}" for arm, why in design.unclean.items()),
    ):
        warn(note)
    approve("Start?", yes)


def _run(evaluation: Evaluation) -> str | None:
    """Return why it stopped early, if it did. What is finished is reported all the same."""
    with folders.holding(evaluation.records.folder):
        warn(f"If this is stopped, go on with: shadowclone eval --resume {evaluation.design.id}")
        try:
            launch.evaluate(evaluation)
        except UserError as error:
            return str(error)
    if (caller := evaluation.caller) is None:
        return None
    return caller.stop or caller.last_failure or (caller.limit and f"Reached {caller.limit}.")


def _list(workspace: Workspace, as_json: bool) -> None:
    listed = [
        {
            "id": design.id,
            "started_at": design.started_at,
            "engine": design.engine,
            "trials": len(design.slots),
            **dict(zip(("trials_left", "votes_left"), calls_left(design, records), strict=True)),
        }
        for records in all_records(workspace.paths)
        for design in [records.design()]
    ]
    lines = (
        "{id}  {started_at}  {engine}  left: {trials_left} trials, {votes_left} votes".format(**e)
        for e in listed
    )
    print_json(listed) if as_json else say("\n".join(lines) or "There is no evaluation yet.")
