"""One simulated agent transcript, in the shapes of OpenAI's and Anthropic's APIs."""

import json

ASKED = "Why was I charged twice for order 1042?"
REPLY = """You were **not** charged twice. One of the two lines is a hold:

| date | kind | amount |
|---|---|---|
| 3 May | hold | 49.00 |
| 4 May | payment | 49.00 |

1. The hold lapses after five days.
2. To check it yourself, run:

```sh
shop payments --order 1042 --include-holds --format table --columns date,kind,amount,status
```"""


def openai(asked=ASKED, calls=1):
    chat = [{"role": "system", "content": "You help a shop's customers."}]
    chat.append({"role": "user", "content": asked})
    for n in range(calls):
        function = {"name": "find_payments", "arguments": json.dumps({"order": 1042, "page": n})}
        call = {"id": f"call_{n}", "type": "function", "function": function}
        found = json.dumps([{"kind": kind, "amount": 49} for kind in ("hold", "payment")])
        chat.append({"role": "assistant", "content": None, "tool_calls": [call]})
        chat.append({"role": "tool", "tool_call_id": f"call_{n}", "content": found})
    return [*chat, {"role": "assistant", "content": REPLY}]


def anthropic(asked=ASKED):
    call = {"type": "tool_use", "id": "call_0", "name": "find_payments", "input": {"order": 1042}}
    result = {"type": "tool_result", "tool_use_id": "call_0", "content": "hold, payment"}
    return {
        "system": "You help a shop's customers.",
        "messages": [
            {"role": "user", "content": [{"type": "text", "text": asked}]},
            {"role": "assistant", "content": [{"type": "thinking", "thinking": "Look."}, call]},
            {"role": "user", "content": [result]},
            {"role": "assistant", "content": [{"type": "text", "text": REPLY}]},
        ],
    }
