"""What people do to a record: copy it, carry it through git, and rewrite it with care."""

import copy
import hashlib
import json
import os
import shutil
import subprocess

from workbench import Bench

_GIT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_NAME": "tester" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "tester@example.com" for role in ("AUTHOR", "COMMITTER")},
}


class Checkout(Bench):
    """A workspace that may be a git repository too."""

    def at(self, root):
        """The same dimension, in a folder that already holds its files."""
        moved = copy.copy(self)
        for name in ("root", "config", "prompt", "verdicts", "labels"):
            setattr(moved, name, root / getattr(self, name).relative_to(self.root))
        return moved

    def copy(self, root):
        shutil.rmtree(root, ignore_errors=True)
        shutil.copytree(self.root, root)
        return self.at(root)

    def committed(self):
        """The bytes of each file of the record that git would take."""
        files = (*self.root.glob("state/*.json*"), *self.root.glob("state/objects/*.json"))
        return {path.name: path.read_bytes() for path in files}

    def steps(self):
        return [entry["step"] for entry in self.trail()]

    def verify(self, *arguments, code=0):
        return self.run("audit", "verify", "--json", *arguments, code=code).json

    def git(self, *arguments, code=0):
        env = {k: v for k, v in os.environ.items() if not k.startswith("GIT_")} | _GIT
        command = ["git", *map(str, arguments)]
        done = subprocess.run(command, cwd=self.root, env=env, capture_output=True, text=True)
        assert code in (None, done.returncode), done.stdout + done.stderr
        return done.stdout

    def commit(self):
        if not (self.root / ".git").exists():
            self.git("init", "--template=", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "-m", "Take a step")
        return self

    def clone(self, root, *options):
        self.git("clone", "--template=", *options, ".", root)
        return self.at(root)


def _digest(text):
    return hashlib.sha256(text.encode()).hexdigest()


def _line(entry):
    return json.dumps(entry, sort_keys=True, separators=(",", ":"))


class Rewrite:
    """Edit `entries`, then `save` them with every hash made good, going by docs/files.md alone."""

    def __init__(self, checkout):
        self.checkout, self.entries = checkout, checkout.trail()
        self.objects = checkout.root / "state/objects"

    def load(self, digest):
        return json.loads((self.objects / f"{digest}.json").read_text())

    def edit_object(self, digest, change, since=1):
        """Store a changed copy, and make the entries from number `since` on name it."""
        stored = self.load(digest)
        change(stored)
        text = json.dumps(stored)
        (self.objects / f"{_digest(text)}.json").write_text(text)
        later = json.dumps(self.entries[since - 1 :])
        self.entries[since - 1 :] = json.loads(later.replace(digest, _digest(text)))

    def save(self):
        text, head, renamed = "", None, {}
        for seq, entry in enumerate(self.entries, 1):
            body = {key: value for key, value in entry.items() if key != "hash"}
            body["details"] = {
                key: renamed.get(value, value) if key in ("stands", "other") else value
                for key, value in entry["details"].items()
            }
            if "join" in (own["step"] for own in self.entries):
                body["prev"] = renamed.get(entry["prev"])
            else:
                body |= {"seq": seq, "prev": head and head["hash"]}
            head = {**body, "hash": _digest(_line(body))}
            renamed[entry["hash"]] = head["hash"]
            text += _line(head) + "\n"
        standing = head["standing"]
        certificate = standing.get("certificate")
        lock = {
            "format": head["format"],
            "dimension": head["dimension"],
            "state": standing["state"],
            "due": standing.get("due"),
            "certificate": certificate and self.load(certificate)["data"],
            "head": head["hash"],
            "entries": head["seq"],
            "trail": _digest(text),
        }
        self.checkout.trail_path.write_text(text)
        self.checkout.lock_path.write_text(json.dumps(lock, sort_keys=True, indent=2) + "\n")
