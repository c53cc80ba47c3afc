"""Other tools' exports: one module a tool."""

from kappaloop.exchange.formats.tools import (
    argilla,
    arize,
    inspect_log,
    label_studio,
    langfuse,
    mlflow,
    phoenix,
    promptfoo,
)

TOOLS = {
    "label-studio": label_studio.TOOL,
    "argilla": argilla.TOOL,
    "langfuse": langfuse.TOOL,
    "phoenix": phoenix.TOOL,
    "arize": arize.TOOL,
    "promptfoo": promptfoo.TOOL,
    "inspect": inspect_log.TOOL,
    "mlflow": mlflow.TOOL,
}
