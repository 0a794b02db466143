import uuid

import pytest

from shadowclone.core.redact.secrets import PLACEHOLDER, redact
from tests.fakes import noise

HEX = "0123456789abcdef"
CALLED_A_KEY = [
    "here is the new app key\n§",
    "here is the new app key\n\n```\n§\n```",
    "the key (do not commit): §",
    "commit this, and the token for the last commit is §",
    "git is set up. the shared key\n§",
    "§ is the new key, so commit the rest",
    "git config app.key §",
    "run git fetch with the token §",
    "git fetch --token §",
    "the image service's token\n§",
]
UNEXPLAINED = [
    "§",
    "try § instead",
    "DD_APP=§",
    "commit the change. then use §",
    "I shared §",
    "don't commit §",
    "git push fails with my new token, which I regenerated as §",
    "https://example.com/hooks/§",
    "git clone https://§@example.com/acme/api",
    "use this on github: §",
    "I committed the config. § is what they gave me",
    "commit the change\n§",
]
COMMITS = [
    "revert §",
    "the token bug came in with commit §",
    "it was introduced in §, I think",
    "§ is the commit that broke it",
    "git show § -- src/token.py",
    "git -C api diff --stat main..§",
    "git log §~3..HEAD",
    "git checkout -b fix-token §",
    'git tag -a v1 -m "new token flow" §',
    "git push --force-with-lease=main:§ origin main",
    "HEAD is now at §",
    "| HEAD | `§` |",
    "$ git rev-parse HEAD\n§",
    "    Rotate the api key\n\ncommit § (HEAD -> main)\nAuthor: Bob",
    "§\trefs/heads/main",
    "fatal: unable to read §",
    "This reverts commit §.",
    "https://github.com/acme/api/commit/§",
    "https://github.com/acme/api/blob/§/src/key.py#L3",
    "https://raw.githubusercontent.com/acme/api/§/README.md",
    "uses: actions/checkout@§ # v4",
    "pip install git+https://example.com/acme/api.git@§",
    'rev = "§"',
    '{"headSha": "§", "base_commit": "§"}',
    "GITHUB_SHA=§",
    "sha1: §",
    "このコミット§を戻して",
    f"see commits {noise(40, HEX, 1)}, {noise(40, HEX, 2)} and §",
    f"$ git log --format=oneline\n{noise(40, HEX, 1)} Add a thing\n§ Fix a thing",
    "look at §. then git show §",
]


@pytest.mark.parametrize("template", CALLED_A_KEY + UNEXPLAINED)
@pytest.mark.parametrize("alphabet", [HEX, HEX.upper()])
def test_forty_digits_go_unless_they_are_a_commit(template, alphabet):
    assert redact(template.replace("§", noise(40, alphabet))) == template.replace("§", PLACEHOLDER)


@pytest.mark.parametrize("template", COMMITS)
def test_a_commit_stays(template):
    text = template.replace("§", noise(40, HEX))
    assert redact(text) == text


@pytest.mark.parametrize("template", CALLED_A_KEY)
@pytest.mark.parametrize("length", [16, 20, 32, 64])
def test_any_length_goes_when_it_is_called_a_key(template, length):
    assert redact(template.replace("§", noise(length, HEX))) == template.replace("§", PLACEHOLDER)


def test_a_uuid_goes_only_when_it_is_called_a_secret():
    token = uuid.UUID(int=2**127 // 3, version=4)
    assert redact(f"here is the new api key\n{token}") == f"here is the new api key\n{PLACEHOLDER}"
    assert str(token) in redact(f"the row with this primary key\n{token}")


@pytest.mark.parametrize(("lead", "length"), [("span", 16), ("md5sum gives", 32), ("sha256:", 64)])
def test_ids_and_checksums_stay(lead, length):
    text = f"{lead} {noise(length, HEX)}"
    assert redact(text) == text
