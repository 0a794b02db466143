"""The files of the profile as they stand, beside what they held when we last saw them."""

from contextlib import suppress
from pathlib import Path

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.revisions.plan import Change
from shadowclone.core.user_files import is_blank, read_bytes
from shadowclone.models.marks import get_mark, set_mark
from shadowclone.models.rules import SeenFile
from shadowclone.profile.bullets import Bullet
from shadowclone.profile.last_good import kept_edits
from shadowclone.profile.layout import file_of, profile_files, scope_of
from shadowclone.profile.markdown import ProfileFile

Placed = tuple[ProfileFile, Bullet]

_SEEN_MARK = "profile seen"


class ProfileFiles:
    """Every file of the profile, and which bullet is which rule."""

    def __init__(self, paths: Paths, session: Session) -> None:
        self.folder = folder = paths.profile
        self._seen = dict(session.execute(select(SeenFile.scope, SeenFile.content)).all())
        self.is_known = get_mark(session, _SEEN_MARK) is not None
        """Whether we have seen the profile before, and so can tell what has changed."""
        self._last_good = self._seen | kept_edits(paths)
        self.is_lost = not folder.exists()
        found: dict[str, bytes | None] = dict(
            self._read(Path(each)) for each in profile_files(folder)
        )
        if self.is_lost:
            found = dict.fromkeys(self._last_good)
        self.emptied = {scope for scope, content in found.items() if is_blank(content)}
        """The scopes whose file is empty, which is taken for an accident and no decision."""
        self.documents = {scope: self._open(scope, content) for scope, content in found.items()}
        self.bullets: dict[str, Placed] = {}
        self.twins: list[Placed] = []
        """Second copies of a bullet in one file, which are removed when the first is."""

    def document(self, scope: str) -> ProfileFile:
        """Return the file for a scope, starting an empty one if there is none."""
        if scope not in self.documents:
            self.documents[scope] = ProfileFile(file_of(self.folder, scope), scope, None)
        return self.documents[scope]

    @property
    def restored(self) -> list[str]:
        """The scopes whose file was emptied or lost, and gets back what it held."""
        return sorted(scope for scope in self.emptied if not is_blank(self._last_good.get(scope)))

    def hand_edits(self) -> list[Change]:
        """Return what has been done to the files since we last saw them."""
        present = {scope: each.start for scope, each in self.documents.items()}
        return [
            Change(file_of(self.folder, scope), self._seen.get(scope), present.get(scope))
            for scope in (sorted({*self._seen, *present}) if self.is_known else ())
            if not (is_blank(self._seen.get(scope)) and is_blank(present.get(scope)))
            and self._seen.get(scope) != present.get(scope)
        ]

    def note_seen(self, session: Session) -> None:
        """Store what the files hold once their edits are written."""
        contents = {scope: each.content for scope, each in self.documents.items() if each.content}
        if contents != self._seen or not self.is_known:
            _store(session, contents, self._seen)
            self._seen, self.is_known = contents, True

    def _read(self, path: Path) -> tuple[str, bytes]:
        scope = scope_of(self.folder, path)
        if scope is None:
            raise UserError(
                f"{path} stands for no scope, so no agent would get its rules. Move them to "
                f"{self.folder / 'global.md'}, or move the file out of the profile."
            )
        proper = file_of(self.folder, scope)
        if not (proper.exists() and proper.samefile(path)):
            raise UserError(f"{path} would reach no agent under that name. Rename it to {proper}")
        return scope, read_bytes(proper) or b""

    def _open(self, scope: str, content: bytes | None) -> ProfileFile:
        lost = self._last_good.get(scope) if scope in self.emptied else None
        return ProfileFile(file_of(self.folder, scope), scope, content, lost)


def real_paths(session: Session, folder: Path) -> list[Path]:
    """Return where the profile's folder and its files really are, since any may be a link."""
    scopes = session.scalars(select(SeenFile.scope))
    return [folder.resolve(), *(file_of(folder, scope).resolve() for scope in scopes)]


def note_files_as_seen(session: Session, folder: Path, written: set[Path]) -> None:
    """Store the present content of those of the `written` files that belong to the profile."""
    if get_mark(session, _SEEN_MARK) is None:
        return
    seen = dict(session.execute(select(SeenFile.scope, SeenFile.content)).all())
    contents, scopes = dict(seen), set(seen)
    with suppress(UserError):
        scopes.update(
            filter(None, (scope_of(folder, Path(each)) for each in profile_files(folder)))
        )
    for scope in scopes:
        if (path := file_of(folder, scope)).resolve() in written:
            contents[scope] = read_bytes(path) or b""
    _store(session, {scope: content for scope, content in contents.items() if content}, seen)


def _store(session: Session, contents: dict[str, bytes], seen: dict[str, bytes]) -> None:
    session.execute(delete(SeenFile).where(SeenFile.scope.in_(seen.keys() - contents.keys())))
    for scope, content in contents.items():
        if content != seen.get(scope):
            session.merge(SeenFile(scope=scope, content=content))
    set_mark(session, _SEEN_MARK, "")
