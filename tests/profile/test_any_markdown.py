"""Profiles in varied Markdown. Each word is unique, so it shows where that word ends up."""

import random
import re
from itertools import count
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shadowclone.profile.markdown import ProfileFile, Wanted, as_written, heading_of

GUARD = {"mode": "block", "commands": ["npm"], "paths": ["a b"], "paused": False}


class Profile(NamedTuple):
    content: bytes
    rules: list[set[str]]
    """The words that each rule must have: those of its item, and of its conditions."""
    silent: set[str]
    """The words that no agent may get."""


class Writer:
    def __init__(self, seed):
        self.random, self._numbers = random.Random(seed), count()
        self.lines, self.rules, self.silent = [], [], set()
        self._headings, self._lead_in = {}, set()

    def word(self, into):
        into.add(word := f"w{next(self._numbers)}x")
        return word

    def profile(self):
        pick = self.random.choice
        if pick((True, False, False)):
            self.lines += ["---", "tags:", f"  - {self.word(self.silent)}", "---"]
        self.lines += pick(([], heading_of("global").split("\n")[:-1]))
        for _ in range(self.random.randint(1, 5)):
            for part in (self.heading, self.aside, self.lead_in):
                if pick((True, False)):
                    part()
            self.items()
        text = pick(("\n", "\r\n")).join(self.lines[: pick((None, -1))])
        return Profile(text.encode(pick(("utf-8", "utf-8-sig"))), self.rules, self.silent)

    def heading(self):
        level, words = self.random.randint(1, 3), set()
        word = self.word(words)
        forms = [[f"{'#' * level} {word}"], [f"{'#' * level} {word} {'#' * level}", ""]]
        forms += [[word, "=-"[level - 1] * 3]] if level < 3 else []
        self.lines += self.random.choice(forms)
        self._headings = {n: each for n, each in self._headings.items() if n < level}
        self._headings[level], self._lead_in = words, set()

    def aside(self):
        word = self.word(self.silent)
        forms = (
            ["```", f"- {word}", "```"],
            ["````md", "```", f"- {word}", "```", "````"],
            ["~~~", "# no heading", f"* {word}", "~~~"],
            ["<!--", f"- {word}", "-->"],
            [f"> - {word}"],
            ["| a | b |", "| - | - |", f"| {word} | c |"],
        )
        self.lines += [*self.random.choice(forms), ""]

    def lead_in(self):
        self._lead_in = set()
        form = self.random.choice(("{}:", "**{}**", "Only in {}.", "> {}", "{}："))
        self.lines += [form.format(self.word(self._lead_in)), *self.random.choice(([], [""]))]

    def items(self):
        pick = self.random.choice
        sign, indent = pick(("-", "*", "+", "1.", "1)", "•")), pick(("", "", " "))
        gap, pad = pick(([], [""])), pick((" ", " ", "   ", "\t"))
        for number in range(self.random.randint(1, 4)):
            marker = f"{indent}{sign.replace('1', str(number + 1))}{pad}"
            if self.random.random() < 0.1:
                self.lines += [f"{marker}~~{self.word(self.silent)}~~", *gap]
            else:
                self.lines += [*self.item(marker), *gap]
        self.lines.append("")

    def item(self, marker):
        words = set().union(self._lead_in, *self._headings.values())
        inner, pick = " " * len(marker.expandtabs(4)), self.random.choice
        comment = pick(("", f" <!-- rule {self.random.getrandbits(32):08x} declared -->"))
        lines = [f"{marker}{pick(('', '`@a/b` ', '**Do** ', '[ ] '))}{self.word(words)}{comment}"]
        forms = (
            list,
            list,
            lambda: [self.word(words)],
            lambda: [inner + self.word(words)],
            lambda: ["", inner + self.word(words)],
            lambda: [f"{inner}- {self.word(words)}", f"{inner}  1. {self.word(words)}"],
            lambda: ["", f"{inner}* {self.word(words)}", "", f"{inner}* {self.word(words)}"],
            lambda: ["", f"{inner}    - {self.word(words)}", "", f"{inner}    {self.word(words)}"],
            lambda: [f"{inner}```", f"{inner}# {self.word(words)}", "", f"{inner}```"],
            lambda: [f"{inner}> {self.word(words)}"],
        )
        lines += pick(forms)()
        lines += pick(([], [], ["", f"{inner}- Guard (warn): `{self.word(self.silent)}`"]))
        self.rules.append(words)
        if len(lines) == 1 and self.random.random() < 0.3:
            self.rules.append(nested := set(words))
            comment = f"<!-- rule {self.random.getrandbits(32):08x} quoted -->"
            lines.append(f"{inner}- {self.word(nested)} {comment}")
        return lines


profiles = st.integers(0, 1 << 32).map(lambda seed: Writer(seed).profile())


def opened(content):
    return ProfileFile(Path("global.md"), "global", content)


def words_in(text):
    return set(re.findall(r"w\d+x", text))


def meanings(content):
    return sorted((each.text, str(each.guard)) for each in opened(content).bullets)


@given(profiles)
@settings(max_examples=200)
def test_each_rule_has_its_item_and_its_conditions_and_the_rest_is_named(profile):
    file = opened(profile.content)
    assert [words_in(each.text) for each in file.bullets] == profile.rules
    named = words_in(" ".join(each.text for each in file.outline.omissions))
    guarded = words_in(str([each.guard for each in file.bullets]))
    assert named | guarded | set().union(*profile.rules) == words_in(file.text)


@given(profiles, st.randoms(use_true_random=False))
@settings(max_examples=200)
def test_changing_one_rule_changes_the_meaning_of_no_other(profile, chance):
    file, before = opened(profile.content), meanings(profile.content)
    for bullet in chance.sample(file.bullets, min(3, len(file.bullets))):
        before.remove((bullet.text, str(bullet.guard)))
        text = chance.choice(("", bullet.text, "Other", f"{bullet.condition}New:\n- more"))
        guard = chance.choice((None, GUARD))
        if text:
            file.replace(bullet, Wanted("12345678", text, "declared", guard))
            before.append((text, str(guard)))
        else:
            file.remove(bullet)
    assert meanings(file.content) == sorted(before)


@given(profiles)
@settings(max_examples=200)
def test_adding_a_rule_keeps_every_byte_and_every_meaning(profile):
    file = opened(profile.content)
    file.add(Wanted("12345678", "Write tests first", "declared", None))
    added = [*meanings(profile.content), ("Write tests first", "None")]
    assert meanings(file.content) == sorted(added)
    kept = iter(file.content)
    assert all(byte in kept for byte in profile.content)


pieces = ["- ", "1. ", "# ", "> ", "```", "~~", "<!--", "-->", "\\", "<b>", "a", "b:", " ", "`"]


@given(st.lists(st.sampled_from([*pieces, "<!-- rule 12345678 -->", "Guard (block): `a`"])))
@settings(max_examples=300)
def test_a_learned_text_reads_back_as_it_was(parts):
    if text := " ".join("".join(parts).split()):
        assert as_written(text).text == text


@pytest.mark.parametrize("seed", range(6))
def test_the_commands_write_back_no_byte_and_deliver_all_of_it(home, seed):
    profile = Writer(seed).profile()
    file = home.write("state/profile/global.md", profile.content)
    rules, guidance = home.rules(), home.guidance()
    home.cli("history")
    assert file.read_bytes() == profile.content
    assert [words_in(each) for each in guidance.split("\n- ")[1:]] == profile.rules
    home.cli("remember", "Write tests first", "--global")
    assert [each for each in home.rules() if each["text"] != "Write tests first"] == rules
    assert "\n- Write tests first\n" in home.guidance()
    home.cli("undo")
    assert file.read_bytes() == profile.content
