"""Writes the invented history into a home folder, in each agent's own format."""

import json
import random
import secrets
import tomllib
import uuid
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

from shadowclone.agents.registry import part_of
from shadowclone.core.clock import DAY, format_instant
from shadowclone.core.config.paths import Paths

_MINUTE = 60_000
_DAYS, _INSTALLED_ON = 112, 56

Record = dict[str, Any]


def write_history(paths: Paths, now: int) -> None:
    story = tomllib.loads((files(__package__) / "history.toml").read_text("utf-8"))
    script = sorted([*story["sessions"], *_routine(story["routine"])], key=lambda each: each[0])
    for number, (day, agent, repository, turns) in enumerate(script):
        folder = paths.home / "code" / repository
        (folder / ".git").mkdir(parents=True, exist_ok=True)
        remote = f"git@github.com:{repository}.git"
        (folder / ".git/config").write_text(f'[remote "origin"]\n\turl = {remote}\n')
        session, start = str(uuid.UUID(int=number + 1)), now - round((_DAYS - day) * DAY)
        turns = [turn.replace("{secret}", secrets.token_urlsafe(12)) for turn in turns]
        writer = part_of(agent, "demo")
        path = writer.transcript_path(paths, session, folder)
        records = writer.records(session, folder, turns)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", encoding="utf-8") as file:
            for step, record in enumerate(records):
                stamped = {**record, "timestamp": format_instant(start + step * _MINUTE)}
                file.write(json.dumps(stamped) + "\n")


def installed_at(now: int) -> int:
    return now - (_DAYS - _INSTALLED_ON) * DAY


def _routine(routine: Record) -> Iterator[list[Any]]:
    """Everyday sessions, in which each habit comes up as often as the story says."""
    dice = random.Random(1)
    for half_day in range(2, 2 * _DAYS - 1):
        day = half_day / 2 + 0.1
        turns = [
            task.format(thing=dice.choice(routine["things"]))
            for task in dice.sample(routine["tasks"], dice.randint(5, 9))
        ]
        for habit in routine["habits"]:
            if dice.random() < habit["chance"][day > _INSTALLED_ON]:
                turns += [dice.choice(each) for each in habit["turns"]]
        agent, repository = (
            dice.choice(routine["agents"]),
            dice.choice(routine["in"]),
        )
        yield [day, agent, repository, turns]
