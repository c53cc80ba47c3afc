"""No test may call a provider's real host, so this one asks where a call would go."""

from kappaloop.judges.endpoint import find_endpoint
from kappaloop.workspace.config import JudgeConfig


def test_a_provider_is_at_its_own_host_by_default(model, monkeypatch):
    provider = model.split(":")[0]
    monkeypatch.delenv(f"{provider.upper()}_BASE_URL")
    host = "openrouter.ai" if provider == "openrouter" else f"api.{provider}.com"
    assert find_endpoint(JudgeConfig(model=model, prompt_id="p")).url.startswith(f"https://{host}")
