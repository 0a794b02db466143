import pytest

from tests.skills.conftest import skill_text, sync

pytestmark = pytest.mark.clients


@pytest.mark.parametrize("origin", [".claude", ".agents", ".codex", ".cursor"])
def test_each_client_lists_a_synced_skill_exactly_once(home, clients, origin):
    home.allow("skills")
    home.write(f"{origin}/skills/ship-it/SKILL.md", skill_text("ship-it"))
    sync(home)
    for agent in ("claude-code", "codex"):
        assert clients.turn(agent)[0].count("- ship-it") == 1
