"""promptfoo and Inspect save a grader's own failure as a failed test. Only its message tells."""

import re

_MESSAGES = re.compile(
    r"Grade not found in model output"
    r"|Could not (?:extract JSON from [\w-]+ response|perform remote grading:)"
    r"|Could not (?:extract|parse) context-faithfulness"
    r"|(?:llm-rubric|Model grader) produced (?:a )?malformed response|Error parsing output:"
    r"|Factuality checker output did not match|Invalid select-best verdict:"
    r"|LLM-proposed evaluation (?:steps are|result is) not in JSON|Search rubric evaluation failed:"
    r"|(?:\w+ )?API (?:call |response )?error:|Malformed response data:|Thread run failed:"
    r"|API did not return any candidate|Anthropic LLM rubric grader - "
)


def is_grader_failure(explanation: str) -> bool:
    """Whether this is such a message, and nothing that a judge would say of an item."""
    return bool(_MESSAGES.match(explanation))
