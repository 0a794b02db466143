import asyncio
import os

from mcp import Client, StdioServerParameters

from tests import fakes
from tests.home import COMMAND


def call(*requests):
    async def converse():
        server = StdioServerParameters(
            command=COMMAND[0], args=[*COMMAND[1:], "mcp"], env=dict(os.environ)
        )
        async with Client(server) as client:
            return [await client.call_tool(name, arguments) for name, arguments in requests]

    return [(result.is_error, result.content[0].text) for result in asyncio.run(converse())]


def test_an_agent_reads_and_asks_why_within_its_scope(home):
    home.claude("always use uv, never pip", day=0)
    home.learn()
    rule, here, there = home.rules()[0]["id"], str(home.repo()), str(home.repo("globex/api"))
    guidance, why, foreign, refused = call(
        ("get_guidance", {"folder": here}),
        ("explain_rule", {"rule_id": rule, "folder": here}),
        ("get_guidance", {"folder": there}),
        ("explain_rule", {"rule_id": rule, "folder": there}),
    )
    assert guidance[1].startswith(home.guidance())
    assert '2026-05-28: "Always use uv, never pip"' in why[1]
    assert refused[0]
    assert "uv" not in foreign[1] + refused[1]


def test_a_proposal_is_only_ever_a_candidate(home):
    home.allow()
    proposal = (
        "propose_rule",
        {"text": "In all my projects, always use tabs", "folder": str(home.repo())},
    )
    secret = ("propose_rule", {"text": f"Use {fakes.github_token()}"})
    assert [failed for failed, _ in call(proposal, proposal, proposal, secret)] == [False] * 3 + [
        True
    ]
    home.learn()
    (rule,) = home.rules()
    assert (rule["status"], rule["scope"]) == ("candidate", "github.com/acme/api")
    home.cli("rules", "accept", rule["id"])
    assert "tabs" in home.guidance()
