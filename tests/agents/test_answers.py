import json

import pytest

from shadowclone.agents.protocols.answers import CutOff, answer_in

ANSWER = {"rules": [{"text": "Close </think> and ``` {braces}"}, {"text": "b"}]}
TEXT = json.dumps(ANSWER)


@pytest.mark.parametrize(
    "said",
    [
        TEXT,
        f"```json\n{TEXT}\n```",
        f'Here you are {{as asked}}:\n```\n{TEXT}\n```\nI left out {{"text": "c"}}.',
        f'<think>Perhaps {{"rules": [1, </think>\n{TEXT}',
        f'A draft: {{"rules": [{{"text": "{"long " * 30}"}}]}}. No, rather:\n{TEXT}',
    ],
)
def test_the_answer_is_found_among_prose_fences_and_reasoning(said):
    assert answer_in(said) == ANSWER


def test_wherever_an_answer_breaks_off_what_came_before_is_kept():
    for end in range(TEXT.index("}, {") + 1, len(TEXT)):
        found = answer_in(f"Sure:\n```json\n{TEXT[:end]}")
        assert isinstance(found, CutOff) and found.data["rules"][0] == ANSWER["rules"][0]


@pytest.mark.parametrize("said", [None, "", "Happy to help!", "[1]", '{"' * 100_000])
def test_anything_else_is_no_answer(said):
    assert answer_in(said) is None


def test_a_draft_in_unfinished_reasoning_is_no_answer():
    assert answer_in(f"<think>Perhaps {json.dumps({'rules': []})}, or") == CutOff({})
