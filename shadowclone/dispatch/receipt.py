"""What one run was given and what it did. It is saved at each step, so no kill loses it."""

from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from shadowclone.agents.protocols.coder import RunLimits
from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UnsuccessfulError, UserError
from shadowclone.dispatch.repository import Repository
from shadowclone.dispatch.sandbox import CheckResult
from shadowclone.dispatch.worktree import Worktree

RUNNING = "running"


class Act(Struct):
    action: str
    outcome: str
    """`started`, `done`, `refused` or `failed`."""
    detail: str


class Receipt(Struct, kw_only=True):
    id: str
    started_at: str
    task: str
    engine: str
    version: str | None
    model: str | None = None
    repository: Repository
    profile_sha256: str
    rule_ids: list[str]
    skills: list[str]
    limits: RunLimits
    status: str = RUNNING
    """Or `finished`, `limit`, `failed`, `interrupted` or `killed`."""
    detail: str = ""
    agent_outcome: str | None = None
    """None until the agent has ended by itself or at a limit."""
    message: str = ""
    files_changed: list[str] | None = None
    tree: str | None = None
    """As the files stood when they were listed, and checked."""
    is_prepared: bool = False
    worked_until: float = 0
    check: CheckResult | None = None
    denials: list[str] | None = None
    guards_broken: list[str] = []
    cost_usd: float | None = None
    turns: int | None = None
    commit: str | None = None
    actions: list[Act] = []

    @property
    def branch(self) -> str:
        return f"shadowclone/{self.id}"

    @property
    def went_well(self) -> bool:
        return self.status == "finished" and (self.check is None or self.check.passed)

    def folder(self, paths: Paths) -> Path:
        return paths.runs.resolve() / self.id

    def worktree(self, paths: Paths) -> Worktree:
        return Worktree(paths, self.repository, self.folder(paths))

    def note_files(self, paths: Paths) -> None:
        self.tree = self.present_tree(paths)
        self.files_changed = self.worktree(paths).changed(self.tree)

    def end_early(self, paths: Paths, status: str, detail: str) -> None:
        step = "the agent was at work" if self.agent_outcome is None else "the check ran"
        self.status = status
        self.detail = f"{detail} while {step if self.is_prepared else 'the worktree was made'}."
        if self.tree is None:
            with suppress(UserError, OSError):
                self.note_files(paths)

    def require_success(self) -> None:
        if self.status != "finished":
            raise UnsuccessfulError(self.detail or "The agent did not finish.")
        self.require_check_passed()

    def require_check_passed(self) -> None:
        if self.check and not self.check.passed:
            code = self.check.exit_code
            ending = "ran out of time" if code is None else f"exited with {code}"
            raise UnsuccessfulError(f"The check {ending}.")

    def present_tree(self, paths: Paths) -> str:
        """Return the git tree of the agent's work, with any later edits by hand."""
        if not self.is_prepared:
            raise UserError(f"The worktree of {self.id} was never whole. Start a new run.")
        return self.worktree(paths).snapshot()

    def has_uncommitted_work(self, paths: Paths) -> bool:
        worktree = self.worktree(paths)
        if not (self.is_prepared and worktree.folder.exists()):
            return False
        try:
            changed = worktree.changed(self.present_tree(paths), self.commit)
            return bool(changed) or worktree.holds_more(self.worked_until)
        except (UserError, OSError, ValueError):
            return True
