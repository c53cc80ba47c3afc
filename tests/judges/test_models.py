from itertools import combinations

import pytest
from live_judge import BAD_INPUT, items, raises

from kappaloop import KappaloopError, Workspace

FAMILIES = [
    ["openrouter:openai/gpt-4o", "gpt-4", "o3", "openai:o4-mini", "chatgpt-4o-latest", "GPT4"],
    ["anthropic:claude-haiku-4-5", "us.anthropic.claude-3-sonnet-v1:0", "Sonnet 4"],
    ["gemini-2.5-pro", "openrouter:google/gemma-3-27b-it:free", "openai:gemma3:4b"],
    ["meta-llama/Meta-Llama-3-8B", "openai:llama3.1:8b", "codellama"],
    ["openrouter:qwen/qwen3-32b", "QwQ-32B", "ollama:qwen2.5"],
    ["mistral-large", "Mixtral-8x7B", "ministral-8b", "codestral", "magistral-small"],
    ["deepseek-r1-distill-llama-70b", "deepseek/deepseek-chat"],
    ["microsoft/phi-4"],
    ["dolphin", "openai:Dolphin", "openrouter:acme/dolphin"],
    ["acme-2"],
    ["gpt-neox-20b"],
]


@pytest.fixture
def try_judge(bench):
    """The status from a dry run of calibration with this model's recorded verdicts."""
    bench.add(20, split="calibration")

    def dry_run(model):
        bench.set("judge.model", model)
        return Workspace(bench.root).calibrate(dry_run=True).dimensions["quality"]

    return dry_run


@pytest.mark.slow
def test_families(bench, try_judge):
    def kin(model, generator):
        bench.set("generator", generator)
        try:
            return "same family" in (try_judge(model).error or "")
        except KappaloopError as error:
            assert "same family" in str(error)
            return True

    assert [m for own in FAMILIES for m in own if not kin(m, own[0])] == []
    assert [pair for pair in combinations((own[0] for own in FAMILIES), 2) if kin(*pair)] == []


def test_floating_aliases(try_judge):
    aliases = ["anthropic:claude-3-5-haiku-latest", "openai:llama3:latest", "openai:gpt-4o"]
    aliases += ["openrouter:openrouter/auto", "openrouter:openai/o3"]
    pinned = ["openai:gpt-4o-2024-08-06", "openrouter:qwen/qwen3-32b", "autopilot-7b"]
    warned = [m for m in aliases + pinned if "floating alias" in " ".join(try_judge(m).notes)]
    assert warned == aliases


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"model": "antropic:claude"}, 'Write "anthropic:ID"'),
        ({"model": "gpt-4o"}, "PROVIDER:ID"),
        ({"model": "openai:"}, "PROVIDER:ID"),
        ({"text": None, "prompt_id": "elsewhere"}, "needs `prompt"),
        ({"text": "No placeholder."}, "would see nothing"),
        ({"settings": {"messages": []}}, "`messages`"),
        ({"settings": {"models": ["other"]}}, "`models`"),
        ({"settings": {"extra_headers": {}}}, "`extra_headers`"),
        ({"settings": {"output_config": {"format": {}}}}, "output_config.format"),
        ({"settings": {"api_key": "hunter2"}}, "environment variable"),
        ({"command": ["x"], "settings": {"db": {"password": "hunter2"}}}, "environment variable"),
        ({"base_url": "http://me:hunter2@localhost/v1"}, "KAPPALOOP_API_KEY"),
        ({"base_url": "http://localhost/v1?key=hunter2"}, "KAPPALOOP_API_KEY"),
        ({"base_url": "localhost:8080"}, "web address"),
        ({"base_url": "http://localhost:port"}, "web address"),
    ],
)
def test_a_judge_that_cannot_run_is_refused(judge, config, cause):
    with raises(BAD_INPUT, cause) as caught:
        judge(**config).estimate(items(1))
    assert "quality.toml" in str(caught.value) and "hunter2" not in str(caught.value)
