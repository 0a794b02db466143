"""Commit, push and draft pull request. We do them, and only with policy and approval."""

from collections.abc import Callable

from shadowclone.config.repos import Action
from shadowclone.dispatch.git import git, run_program
from shadowclone.dispatch.receipt import Act, Receipt
from shadowclone.errors import UserError
from shadowclone.redact.secrets import redact
from shadowclone.workspace import Workspace

ACTIONS: tuple[Action, ...] = ("commit", "push", "pull-request")
Approve = Callable[[str], bool]


def objection(workspace: Workspace, receipt: Receipt, action: Action) -> str | None:
    """Under both policies as they stand now."""
    workspace.reload_settings()
    if path := workspace.consent.policy.forbidder("actions", action):
        return f"The policy in {path} does not allow it."
    name, settings = receipt.repository.table(workspace.paths)
    if action not in settings.actions:
        table = f'[repos."{name}"]'
        return f'Your config.toml does not allow it. Add "{action}" to actions, under {table}.'
    return None


def up_to(last: Action) -> tuple[Action, ...]:
    """Each action needs those before it."""
    return ACTIONS[: ACTIONS.index(last) + 1]


def refuse(workspace: Workspace, receipt: Receipt, action: Action, reason: str) -> None:
    receipt.actions.append(Act(action, "refused", reason))
    receipt.save(workspace.paths)


def perform(workspace: Workspace, receipt: Receipt, last: Action, approve: Approve) -> bool:
    """Do each action up to `last` that is still to be done. Return whether all are done."""
    receipt.repository.require_allowed(workspace)
    steps = _Steps(workspace, receipt)
    due = [each for each in up_to(last) if not steps.is_done(each)]
    for number, action in enumerate(due):
        reason = objection(workspace, receipt, action) or steps.obstacle(action)
        if reason or not approve(steps.question(action)):
            refuse(workspace, receipt, action, reason or "It was not approved.")
            for later in due[number + 1 :]:
                refuse(workspace, receipt, later, f"It needs the {action} first.")
            return False
        receipt.actions.append(act := Act(action, "started", ""))
        receipt.save(workspace.paths)
        try:
            act.detail, act.outcome = steps.do(action), "done"
        except UserError as error:
            act.detail, act.outcome = str(error), "failed"
        receipt.save(workspace.paths)
        if act.outcome == "failed":
            return False
    return True


class _Steps:
    def __init__(self, workspace: Workspace, receipt: Receipt) -> None:
        self._paths, self._receipt = workspace.paths, receipt
        self._worktree = receipt.worktree(self._paths)
        self._tree = receipt.present_tree(self._paths)
        self._files = self._worktree.changed(self._tree, receipt.commit)
        self._subject = receipt.task.splitlines()[0][:72]

    def is_done(self, action: Action) -> bool:
        done = [act.action for act in self._receipt.actions if act.outcome == "done"]
        if action == "pull-request":
            return action in done
        since_commit = done[::-1][: done[::-1].index("commit") + 1] if "commit" in done else []
        return not self._files and action in since_commit

    def obstacle(self, action: Action) -> str | None:
        if action == "commit" and not self._files:
            return "No file was changed."
        if action == "commit" and (filtered := self._filtered()):
            return f"Your repository filters {filtered}, as for LFS or encryption. Commit by hand."
        has_origin = action == "commit" or "origin" in self._git("remote").split()
        return None if has_origin else "The repository has no remote called origin."

    def question(self, action: Action) -> str:
        receipt = self._receipt
        if action == "commit":
            failed = " The check FAILED." if receipt.check and not receipt.check.passed else ""
            failed = (
                " They were edited after the check."
                if receipt.check and receipt.tree != self._tree
                else failed
            )
            files = f"{len(self._files)} file{'s' * (len(self._files) > 1)}"
            return f"Commit {files} to the branch {receipt.branch}?{failed}"
        if action == "push":
            url = redact(self._git("remote", "get-url", "--push", "origin"))
            own = self._git(
                "rev-list", "--count", receipt.repository.commit, "--not", "--remotes=origin"
            )
            return f"Push {receipt.branch} to {url}, with {own} unpushed commits of yours below it?"
        return f'Open the draft pull request "{self._subject}", with the task as its text?'

    def do(self, action: Action) -> str:
        receipt, reference = self._receipt, f"refs/heads/{self._receipt.branch}"
        if action == "commit":
            return self._commit(reference)
        if action == "push":
            options = ("--no-verify", "--no-follow-tags", "--recurse-submodules=no")
            self._git("push", "-q", *options, "origin", f"{receipt.commit}:{reference}")
            return f"origin, {receipt.branch}"
        base = [f"--base={receipt.repository.branch}"] if receipt.repository.branch else []
        command = ["gh", "pr", "create", "--draft", f"--head={receipt.branch}", *base]
        command += [f"--title={self._subject}", "--body-file=-"]
        return run_program(
            self._paths, receipt.repository.folder, command, "gh", receipt.task
        ).strip()

    def _commit(self, reference: str) -> str:
        receipt = self._receipt
        name, _, rest = self._git("var", "GIT_AUTHOR_IDENT").partition(" <")
        identity = ("-c", f"user.name={name}", "-c", f"user.email={rest.partition('>')[0]}")
        message = self._subject + ("" if receipt.task == self._subject else f"\n\n{receipt.task}")
        parent = receipt.commit or receipt.repository.commit
        # An attempt that was cut off may have delivered its commit already.
        known = self._worktree.git("for-each-ref", "--format=%(objectname) %(tree)", reference)
        commit, _, tree = known.partition(" ")
        if tree != self._tree:
            given = ("commit-tree", self._tree, "-p", commit or parent)
            commit = self._worktree.git(*identity, *given, given=f"{message}\n")
            self._worktree.git("update-ref", reference, commit)
        # Not forced, so a branch that the user has moved or checked out stays as it is.
        options = ("--no-tags", "--no-write-fetch-head", "--recurse-submodules=no")
        self._git("fetch", *options, str(self._worktree.ours), f"{reference}:{reference}")
        receipt.commit = commit
        return f"{commit[:12]} on {receipt.branch}"

    def _filtered(self) -> str | None:
        """Our git folder lacks the repository's filters, and would store the file as it is."""
        asked = "".join(f"{name}\0" for name in self._files)
        folder = self._receipt.repository.folder
        fields = git(self._paths, folder, "check-attr", "-z", "--stdin", "filter", given=asked)
        names, values = fields.split("\0")[::3], fields.split("\0")[2::3]
        found = (
            n for n, v in zip(names, values, strict=False) if v not in ("unspecified", "unset")
        )
        return next(found, None)

    def _git(self, *arguments: str) -> str:
        return git(self._paths, self._receipt.repository.folder, *arguments)
