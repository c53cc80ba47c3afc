"""Azure, Bedrock, Vertex and Foundry, each with a dummy key and its address on loopback."""

import sys

import pytest
from live_judge import BAD_INPUT, UNFINISHED, items, raises
from loopback import KEYS, verdict

KEY = "dummy-cloud-key"
CLOUDS = {
    "azure:my-judge": (
        "/openai/deployments/my-judge/chat/completions?api-version=2024-10-21",
        "AZURE_OPENAI_API_KEY",
    ),
    "bedrock:us.anthropic.claude-haiku-4-5-20251001-v1:0": (
        "/model/us.anthropic.claude-haiku-4-5-20251001-v1:0/invoke",
        "AWS_BEARER_TOKEN_BEDROCK",
    ),
    "vertex:claude-haiku-4-5@20251001": (
        "/v1/projects/ours/locations/global/publishers/anthropic/models/"
        "claude-haiku-4-5@20251001:rawPredict",
        "CLOUDSDK_AUTH_ACCESS_TOKEN",
    ),
    "foundry:claude-haiku-4-5": ("/anthropic/v1/messages", "ANTHROPIC_FOUNDRY_API_KEY"),
}
AZURE, BEDROCK, *_ = CLOUDS


@pytest.fixture(autouse=True)
def clouds(server, monkeypatch, tmp_path):
    variables = {key: f"{KEY}-{key}" for _, key in CLOUDS.values()} | {
        "AZURE_OPENAI_ENDPOINT": server.origin,
        "OPENAI_API_VERSION": "2024-10-21",
        "ANTHROPIC_BEDROCK_BASE_URL": server.origin,
        "AWS_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": "DUMMYACCESSKEYID",
        "AWS_SECRET_ACCESS_KEY": "dummy-secret",
        "AWS_CONFIG_FILE": str(tmp_path / "absent"),
        "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "absent"),
        "ANTHROPIC_VERTEX_BASE_URL": server.url,
        "CLOUD_ML_REGION": "global",
        "ANTHROPIC_VERTEX_PROJECT_ID": "ours",
        "ANTHROPIC_FOUNDRY_BASE_URL": f"{server.origin}/anthropic",
        "ANTHROPIC_AUTH_TOKEN": "loopback-anthropic-token",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)


@pytest.mark.parametrize("model", CLOUDS)
def test_a_cloud_gets_its_own_key_and_no_other(server, judge, model):
    path, variable = CLOUDS[model]
    server.answer = lambda call: verdict("pass", str(call.headers))
    got = judge(model, settings={"temperature": 0}).ask(items(1))
    [call] = server.calls
    assert (got.labels, call.path, call.body["temperature"]) == (["pass"], path, 0)
    assert "label" in str(call.body.get("response_format") or call.body["output_config"])
    sent = str(call.headers)
    assert [key for _, key in CLOUDS.values() if f"{KEY}-{key}" in sent] == [variable]
    assert not any(key in sent for key in [*KEYS.values(), "loopback-anthropic-token"])
    assert KEY not in got["private-0"].explanation
    assert (got.usage.cost is None) == (model == AZURE)  # A deployment's name has no price.


@pytest.mark.parametrize("model", CLOUDS)
def test_a_config_cannot_send_a_clouds_key_elsewhere(server, judge, model):
    with raises(BAD_INPUT, "Remove `base_url`"):
        judge(model, base_url=server.url).ask_one()
    assert not server.calls


def test_azure_takes_a_token_in_place_of_a_key(server, judge, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_AD_TOKEN", "dummy-token")
    judge(AZURE).ask_one()
    headers = server.calls[0].headers
    assert headers["authorization"] == "Bearer dummy-token" and "api-key" not in headers


@pytest.mark.parametrize(
    ("model", "variable"), [(AZURE, "OPENAI_API_VERSION"), (BEDROCK, "AWS_REGION")]
)
def test_a_missing_variable_is_named(judge, monkeypatch, model, variable):
    monkeypatch.setenv(variable, "")
    with raises(UNFINISHED, variable):
        judge(model).ask_one()


def test_bedrock_signs_with_aws_credentials(server, judge, monkeypatch):
    pytest.importorskip("boto3", reason="kappaloop[bedrock] is not installed")
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "")
    assert judge(BEDROCK).ask_one().label == "pass"
    assert (
        "AWS4-HMAC-SHA256 Credential=DUMMYACCESSKEYID/" in server.calls[0].headers["authorization"]
    )


def test_signing_in_without_the_library_names_the_extra(server, judge, monkeypatch):
    monkeypatch.delenv("AWS_BEARER_TOKEN_BEDROCK")
    monkeypatch.setitem(sys.modules, "botocore.auth", None)
    with raises(UNFINISHED, r"AWS_BEARER_TOKEN_BEDROCK.*\[bedrock\]"):
        judge(BEDROCK).ask_one()
    assert not server.calls
