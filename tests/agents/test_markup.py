import pytest

from shadowclone.agents.parsing.markup import Elements
from tests import stores
from tests.agents.seen import allow


@pytest.mark.parametrize(
    "body",
    [
        "<file>a.log</file> private",
        "</file> private",
        "</file> private <file>a.log</file> private",
        "<file> private",
        '<file name="b"/> private',
    ],
)
def test_an_elements_own_tag_inside_it_does_not_end_it(body):
    element = f'<file name="a">\n{body}\n</file>'
    assert Elements(["file"]).remove(f"one {element} two <file>b</file> three") == "one  two  three"


def test_a_file_given_to_pi_is_not_the_users_words(home):
    attached = '<file name="/logback.xml">\n<file>a.log</file>\nnever log this\n</file>\n'
    stores.pi(home, [f"{attached}fix it"], home.repo())
    allow(home, "pi")
    home.learn()
    assert home.typed() == ["fix it"]
