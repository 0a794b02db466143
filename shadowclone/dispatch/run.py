"""The steps of one `run`. Each is safe to run twice, and the agent is paid for once."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256

from shadowclone.agents.protocols.coder import Brief, RunLimits
from shadowclone.core.clock import format_instant
from shadowclone.core.errors import StepError, UserError, describe_fault
from shadowclone.core.redact.secrets import redact
from shadowclone.core.workspace import Workspace
from shadowclone.deliver.guards.breaches import breaches
from shadowclone.deliver.guards.switch import list_guards
from shadowclone.dispatch import folders
from shadowclone.dispatch.agent import CodingClient, Watch, skills_for, write_skills
from shadowclone.dispatch.receipt import RUNNING, Receipt
from shadowclone.dispatch.repository import Repository
from shadowclone.dispatch.sandbox import run_check
from shadowclone.learn.curation.transaction import refresh
from shadowclone.profile.compiler import compile_profile


class Assignment:
    """What will be sent is fixed here, so that the user approves exactly that."""

    def __init__(
        self,
        workspace: Workspace,
        agent: CodingClient,
        repository: Repository,
        task: str,
        limits: RunLimits,
    ) -> None:
        refresh(workspace)
        self.agent, self.task = agent, task
        self.guidance = compile_profile(workspace.paths, workspace.consent, repository.folder)
        self.skills = skills_for(workspace, repository)
        self.receipt = Receipt(
            id=folders.new_folder(workspace.paths.runs).name,
            started_at=format_instant(workspace.clock()),
            task=redact(task),
            engine=agent.chosen.name,
            version=agent.version,
            repository=repository,
            profile_sha256=sha256(self.guidance.text.encode()).hexdigest(),
            rule_ids=[rule.id for rule in self.guidance.rules],
            skills=[skill.name for skill in self.skills],
            limits=limits,
        )


class Run:
    """With no assignment it only does what is left after the agent."""

    def __init__(
        self,
        workspace: Workspace,
        receipt: Receipt,
        watch: Watch,
        assignment: Assignment | None = None,
    ) -> None:
        self.workspace, self.receipt, self._watch = workspace, receipt, watch
        self._assignment, self._paths = assignment, workspace.paths
        self._settings = receipt.repository.settings(self._paths)
        self._worktree, self._folder = receipt.worktree(self._paths), receipt.folder(self._paths)

    @contextmanager
    def recording(self) -> Iterator[None]:
        receipt, earlier = self.receipt, self.receipt.status
        receipt.status = RUNNING
        receipt.save(self._paths)
        try:
            yield
        except Exception as error:
            cause = error if isinstance(error, UserError | StepError) else describe_fault(error)
            # On a full disk this fails too, and would hide the cause. It then shows as killed.
            with suppress(OSError):
                receipt.end_early(self._paths, "failed", f"It failed ({cause})")
            raise
        except BaseException:
            receipt.end_early(self._paths, "interrupted", "It was interrupted")
            raise
        receipt.status = receipt.agent_outcome or ("failed" if earlier == RUNNING else earlier)
        receipt.detail = "" if receipt.status == "finished" else receipt.detail
        receipt.save(self._paths)

    def prepare(self) -> int:
        if self._assignment:
            self._worktree.create(self._settings.share)
            write_skills(self._assignment.skills, self._folder / "given")
            self.receipt.is_prepared = True
            self.receipt.save(self._paths)
        return len(self.receipt.skills)

    def work(self) -> int:
        assignment, self._assignment, receipt = self._assignment, None, self.receipt
        if assignment:
            skills = self._folder / "given" if assignment.skills else None
            brief = Brief(assignment.task, assignment.guidance.text, skills, receipt.limits)
            self._watch(f"{receipt.engine} is at work in {self._worktree.folder}")
            work = assignment.agent.work(brief, self._worktree, "run", self._watch)
            receipt.agent_outcome, receipt.detail, receipt.message = (
                work.outcome,
                work.detail,
                work.message,
            )
            receipt.denials, receipt.model = work.denials, work.model
            receipt.cost_usd, receipt.turns = work.cost_usd, work.turns
            receipt.worked_until = time.time()
            receipt.save(self._paths)
            receipt.note_files(self._paths)
            receipt.guards_broken = self._guards_broken(work.commands)
        else:
            receipt.note_files(self._paths)
        receipt.save(self._paths)
        return len(receipt.files_changed or [])

    def check(self) -> int:
        receipt, command = self.receipt, self._settings.check
        if (
            command
            and receipt.tree
            and (receipt.files_changed or receipt.agent_outcome != "failed")
        ):
            self._watch(f"Checking: {redact(command)}")
            with self._worktree.copy(receipt.tree, self._settings.share) as folder:
                given = (receipt.repository, folder, receipt.limits.minutes)
                receipt.check = run_check(self.workspace, command, *given)
        return int(receipt.check is not None)

    def _guards_broken(self, commands: list[str]) -> list[str]:
        """Hooks do not run here, so a guard can only be told of afterwards."""
        receipt, home = self.receipt, self._paths.home
        guards = [
            each.guard
            for each in list_guards(self.workspace)
            if each.state in ("warn", "block") and each.rule.id in receipt.rule_ids
        ]
        acts = [("", receipt.files_changed or []), *((command, []) for command in commands)]
        folder = receipt.repository.root
        return sorted(
            {g.rule for c, files in acts for g, _ in breaches(guards, c, files, folder, home)}
        )
