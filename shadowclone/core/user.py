"""How the library tells the user something, and asks for their approval."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext

from shadowclone.core.errors import UserError
from shadowclone.core.progress import Progress, no_progress
from shadowclone.core.revisions.plan import Change


class User:
    """Whoever started the work. This class stands for nobody, who hears and approves nothing.

    The library decides what to say and when to ask. The command line's subclass does the talking.
    """

    yes = False
    """Whether they have approved in advance, with `--yes`."""

    @property
    def can_answer(self) -> bool:
        return False

    def say(self, text: str) -> None:
        """Show part of the result."""

    def tell(self, text: str) -> None:
        """Show something beside the result, such as what is about to be sent."""

    def narrate(self, line: str) -> None:
        """Show one step of long work."""

    def preview(self, changes: Iterable[Change], diffs: bool) -> int:
        """Show changes to files, and return how many of them mean something to the user."""
        return len(list(changes))

    def progress(self) -> AbstractContextManager[Progress]:
        return nullcontext(no_progress)

    def confirm(self, question: str, default: bool = False) -> bool:
        """Ask, whatever `yes` says. The answer is no if they cannot answer."""
        return False

    def choose(self, question: str, keys: str) -> str | None:
        """Ask for one of these letters, of which Enter is the first. None if they cannot answer."""
        return None

    def approve(self, question: str) -> None:
        """Return only if they approve, now or in advance."""
        if self.yes:
            return
        if not self.can_answer:
            raise UserError(
                "This needs your approval, and there is no terminal to ask at. Add --yes."
            )
        if not self.confirm(question):
            raise UserError("Nothing was changed.")


NOBODY = User()
