"""The steps of one model-free `learn`. Each is safe to run twice, and the flow orders them."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from shadowclone.core.config.consent import AGENT_COMMANDS
from shadowclone.core.errors import UserError
from shadowclone.core.processes.pool import Lookahead, Pool
from shadowclone.core.progress import Progress, no_progress
from shadowclone.core.workspace import Workspace
from shadowclone.learn.authorship.comparison import compare_messages
from shadowclone.learn.curation.transaction import editing_rules, refresh
from shadowclone.learn.habits.aftermath import note_commands
from shadowclone.learn.mirror import Mirror, active_ids, build_mirror
from shadowclone.learn.signals.batches import Judgement, Unjudged, judge_batch, load_language
from shadowclone.learn.signals.echoes import quote_recurring_echoes
from shadowclone.learn.signals.store import IndexedMessage, store_judgements, unjudged_batches
from shadowclone.learn.signals.stored_quotes import judge_stored_quotes
from shadowclone.learn.upgrade import begin_judging, begin_upgrade, finish_judging, is_outdated
from shadowclone.transcripts.index.mentions import Mentions
from shadowclone.transcripts.index.scan import scan_sources
from shadowclone.transcripts.index.settle import is_unsettled, mark_settled, settle_index
from shadowclone.transcripts.index.store import store_readings
from shadowclone.transcripts.readings import read_batch
from shadowclone.transcripts.sources import ADAPTERS


class Learning:
    def __init__(self, workspace: Workspace, pool: Pool, rebuild: bool, progress: Progress) -> None:
        self.workspace = workspace
        self._pool, self._progress = pool, progress
        refresh(workspace)
        self._active_before = active_ids(workspace)
        with workspace.database.write() as session:
            self._is_upgrade = is_outdated(session)
            begin_upgrade(session)
        self._scan = scan_sources(workspace, rebuild)
        self._unreadable: dict[int, int] = {}
        # Reading begins now, on the cores that would idle while Prefect starts.
        self._readings = Lookahead(pool, read_batch, self._scan.batches())
        self._messages: list[list[IndexedMessage]] = []
        self._missed: dict[int, bool] = {}
        self._judgements: Lookahead[list[Unjudged], list[Judgement | None]]

    @property
    def has_work(self) -> bool:
        with self.workspace.database.read() as session:
            return bool(self._scan.jobs or self._scan.vanished) or is_unsettled(session)

    @property
    def reading_batches(self) -> int:
        return len(self._readings.batches)

    def index_batch(self, number: int) -> int:
        readings = self._readings.result(number)
        self._unreadable[number] = readings.count(None)
        with self.workspace.database.write() as session:
            events = store_readings(session, filter(None, readings))
        self._progress("Reading transcripts", number + 1, self.reading_batches)
        return events

    def settle(self) -> int:
        """Return the number of batches of messages that are left to judge."""
        self._pool.prepare(load_language)
        settle_index(self.workspace, self._scan.vanished)
        return self._queue_unjudged()

    def judge_batch(self, number: int) -> int:
        judgements = self._judgements.result(number)
        self._missed[number] = None in judgements
        with self.workspace.database.write() as session:
            statements = store_judgements(session, self._messages[number], judgements)
        self._progress("Finding steering", number + 1, len(self._messages))
        return statements

    def compare(self) -> int:
        """Return the number of batches to judge again, now that repeats and echoes are known."""
        with self.workspace.database.write() as session:
            compare_messages(session)
        return self._queue_unjudged()

    def update_rules(self) -> int:
        """Return the number of active rules."""
        summary = "Learn again, with a new learner" if self._is_upgrade else "Learn"
        with editing_rules(self.workspace, summary) as session:
            judge_stored_quotes(session)
            quote_recurring_echoes(session)
            if AGENT_COMMANDS in self.workspace.consent.sources:
                note_commands(session, Mentions(self.workspace.settings))
            finish_judging(session)
            # A store may have turned busy since it was indexed. The next run then tries again.
            if not any(self._missed.values()):
                mark_settled(session)
        return len(active_ids(self.workspace))

    def _queue_unjudged(self) -> int:
        with self.workspace.database.write() as session:
            begin_judging(session)
            batches = unjudged_batches(session, self.workspace.clock())
        self._messages, self._missed = [[message for message, _ in each] for each in batches], {}
        unjudged = [[pointer for _, pointer in each] for each in batches]
        self._judgements = Lookahead(self._pool, judge_batch, unjudged)
        return len(batches)

    def mirror(self) -> Mirror:
        unreadable = self._scan.unreadable + sum(self._unreadable.values())
        return build_mirror(self.workspace, self._active_before, unreadable)


@contextmanager
def start_learning(
    workspace: Workspace, rebuild: bool = False, progress: Progress = no_progress
) -> Iterator[Learning]:
    """Only one runs at a time. A second waits, and then finds little or nothing to do."""
    if workspace.consent.sources.isdisjoint(ADAPTERS):
        raise UserError("No source of transcripts is enabled. Choose one with: shadowclone init")
    pool = Pool(lambda: workspace.settings.options.workers)
    with workspace.lock("learn"), closing(pool):
        yield Learning(workspace, pool, rebuild, progress)


def learn_directly(workspace: Workspace, rebuild: bool = False) -> Mirror:
    """The same steps without Prefect, for callers that need no retries and no record."""
    with start_learning(workspace, rebuild) as learning:
        if learning.has_work:
            for number in range(learning.reading_batches):
                learning.index_batch(number)
            for queue in (learning.settle, learning.compare):
                for number in range(queue()):
                    learning.judge_batch(number)
            learning.update_rules()
        return learning.mirror()
