from kappaloop.improve.suggest.author import drafter
from kappaloop.workspace.config import JudgeConfig


def test_a_named_member_drafts_on_its_own_server():
    members = [{"model": "openai:hosted"}, {"model": "openai:own", "base_url": "http://127.0.0.1/"}]
    panel = JudgeConfig(prompt="prompt.md", vote="majority", members=members)
    assert drafter(panel, "openai:own").base_url == "http://127.0.0.1/"
    assert drafter(panel, None).model == "openai:hosted"
