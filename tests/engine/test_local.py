"""The local engine, against a server that lists its models as Ollama does."""

import pytest

from tests.engine.test_choice import DEEP, ENABLE, TO_CODEX

CLOUD = {"remote_host": "https://ollama.com:443", "remote_model": "gpt-oss:120b"}


def offer(model, *names, tags=(), owner="library"):
    model.pages["/v1/models"] = {"data": [{"id": name, "owned_by": owner} for name in names]}
    if tags:
        model.pages["/api/tags"] = {"models": [{"name": name, **CLOUD} for name in tags]}


@pytest.fixture(autouse=True)
def words(home, model):
    home.codex(TO_CODEX)
    home.learn()


def test_it_picks_a_model_of_this_machine_and_names_it(home, model):
    remote = ("gpt-oss:120b-cloud", "GLM-4.6:Cloud", "copy:latest", "gpt-4o", "anthropic/claude-x")
    offer(model, *remote, "nomic-embed-text", "qwen3:8b", tags=["copy:latest"])
    assert "(model qwen3:8b, on this machine)" in home.cli(*DEEP).err
    assert model.models == [call["model"] for call in home.cli("ledger", "--json").json]
    assert (model.models, "qwen3:8b" in home.cli("ledger").out) == (["qwen3:8b"] * 2, True)


@pytest.mark.parametrize(("name", "owner"), [("kimi:cloud", "library"), ("gpt-5", "openai")])
def test_with_only_remote_models_nothing_is_sent(home, model, name, owner):
    offer(model, name, owner=owner)
    result = home.cli(*DEEP, fails=True)
    assert "no chat model that it runs itself" in result.json["distill"]["error"]
    assert ("on this machine" in result.err, model.prompts) == (False, [])


@pytest.mark.parametrize("name", ["kimi:cloud", "Copy"])
def test_a_remote_model_that_is_named_is_said_to_be_remote(home, model, monkeypatch, name):
    offer(model, "copy:latest", tags=["copy:latest"])
    with monkeypatch.context() as patch:
        patch.setenv("SHADOWCLONE_POLICY", str(home.write("policy.toml", 'engines = ["local"]')))
        assert "not allow https://ollama.com" in home.cli(*DEEP, "--model", name, fails=True).err
    said = home.cli(*DEEP, "--model", name).err
    assert ("ELSEWHERE" in said, "on this machine" in said, *{*model.models}) == (True, False, name)


def test_standing_consent_does_not_follow_a_model_to_the_cloud(home, model, monkeypatch):
    monkeypatch.setenv("SHADOWCLONE_LOCAL__MODEL", "mine")
    offer(model, "mine:latest")
    home.cli(*ENABLE)
    offer(model, "mine:latest", tags=["mine:latest"])
    home.cli("schedule", "run", fails=True)
    assert model.prompts == []
