"""`confirm --pool --batch`."""

from batch_server import Batches
from loopback import Loopback, verdict


def test_the_look_opens_only_once_the_batch_is_in(fresh, monkeypatch):
    def answer(call):
        id_ = call.data["text"].removeprefix("secret-")
        return verdict(fresh.said.get(id_) or ["no", "yes"][int(id_[-2]) % 2])

    with Loopback(answer) as server:
        server.point(monkeypatch)
        batches = Batches(server)
        fresh.calibrated(0, judge__verdicts=None, judge__model="openai:gpt-4o-mini-2024-07-18")
        command, trail = fresh.pool(500)[:3], fresh.trail()
        whole, half = (
            fresh.json(*command, "--dry-run", *more)["estimate"]["cost"]
            for more in ([], ["--batch"])
        )
        assert half == whole / 2
        assert "needs --pool" in fresh.run("confirm", "--batch", code=2).err
        assert "Submitted 499 requests" in fresh.run(*command, "--batch", code=3).err
        assert fresh.trail() == trail and not (fresh.root / "gold/looks").exists()
        assert fresh.json(*command, "--batch", "--wait", code=1)["look"]["status"] == "open"
    assert (batches.sizes, len(server.calls), batches.files) == ([499], 60 + 1, {})
