"""Opt-in: the loop against a real model on llama.cpp's server, in about 450 calls.

    uvx --from huggingface_hub hf download HuggingFaceTB/SmolLM2-135M-Instruct \\
        config.json model.safetensors tokenizer.json tokenizer_config.json --local-dir smollm2
    uv run --no-project --with gguf --with numpy tests/judges/make_gguf.py \\
        smollm2 smollm2/model.gguf
    llama-server -m smollm2/model.gguf --alias smollm2 --port 8080 -c 4096 -np 2 &
    KAPPALOOP_TEST_LLAMA_URL=http://127.0.0.1:8080/v1 \\
        uv run pytest -n0 -s tests/judges/test_real_model.py

The simulated reviews are easy enough for so small a model, so this proves only the wiring. Even at
temperature 0 the server changes a few answers, so it can fail by chance.
"""

import os

import pytest

URL = os.environ.get("KAPPALOOP_TEST_LLAMA_URL")
THINGS = ("lamp", "kettle", "chair", "phone", "book", "bag", "clock")
VIEWS = {
    "positive": ("wonderful", "excellent", "great", "lovely", "perfect", "fantastic", "amazing"),
    "negative": ("terrible", "awful", "horrible", "useless", "bad", "dreadful", "disappointing"),
}


def write_reviews(bench, folder, numbers, split=lambda n: {}):
    """Simulated reviews, each labelled by the template that made it."""
    (bench.root / folder).mkdir(parents=True, exist_ok=True)
    items, labels = [], ["id,dimension,rater,label"]
    for n in numbers:
        (pair, bad), verb = divmod(n, 2), "hate" if n % 2 else "love"
        label = "negative" if bad else "positive"
        view = f"{'really ' * (pair // 35)}{VIEWS[label][pair // 7 % 5]}"
        text = f"I {verb} this {THINGS[pair % 7]}, it is {view}."
        items.append({"id": f"review-{n}", "text": text, **split(n)})
        labels.append(f"review-{n},{bench.name},template,{label}")
    bench.write_items(items, folder)
    (bench.root / folder / "labels.csv").write_text("\n".join(labels))


@pytest.mark.skipif(not URL, reason="set KAPPALOOP_TEST_LLAMA_URL to a llama.cpp server")
def test_the_loop_with_a_real_model(bench):
    def step(*arguments, code):
        print(f"$ kappaloop {' '.join(arguments)}", bench.run(*arguments, code=code).out, sep="\n")
        return bench.json("status")

    bench.prompt.write_text("# Task\nIs this review positive or negative?\n{{ text }}")
    config = {
        "labels": ["negative", "positive"],
        "positive": None,
        "humans.single_rater": "The reviews are simulated.",
        "judge.verdicts": None,
        "judge.model": "openai:smollm2",
        "judge.base_url": URL,
        "judge.concurrency": 2,
        "judge.timeout": 300,
        "judge.settings": {"temperature": 0, "max_tokens": 6},
    }
    for key, value in config.items():
        bench.set(key, value)
    write_reviews(
        bench,
        "gold",
        range(70),
        lambda n: {"split": "calibration" if n // 2 % 7 < 2 else "holdout"},
    )

    # Six tokens cut every reply off, and no label is guessed from the stump.
    assert step("calibrate", code=1)["measurement"]["unanswered"] == 20
    assert bench.json("attribute", "--accept")["causes"] == ["model"]
    # So small a model repeats itself for ever, unless it is nudged to end its explanation.
    bench.set("judge.settings", {"temperature": 0, "max_tokens": 60, "logit_bias": [['.",', 5]]})
    step("fix", "--why", "Replies were cut off", code=0)
    step("recalibrate", code=0)
    certificate = step("confirm", code=0)["certificate"]
    assert (certificate["served"], certificate["repeatability"]["trials"]) == (["smollm2"], 250)
    write_reviews(bench, "gold/samples/fresh", range(70, 100))
    assert step("monitor", "fresh", code=0)["state"] == "monitor"
    step("check", code=0)
    step("audit", "verify", code=0)
