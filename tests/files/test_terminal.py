"""Manners: in a terminal, in a pipe, and when cut off."""

import io
import os
import subprocess
import sys
from importlib.metadata import version

import pytest
from workbench import cli

from kappaloop.cli import commands
from kappaloop.cli.app import main

KAPPALOOP = [sys.executable, "-m", "kappaloop"]
unix = pytest.mark.skipif(os.name != "posix", reason="needs Unix's signals and pipes")


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def screen(monkeypatch):
    def screen(*arguments, **environment):
        with monkeypatch.context() as patch:
            patch.delenv("NO_COLOR", raising=False)
            for name, value in ({"COLUMNS": "80"} | environment).items():
                patch.setenv(name, value)
            patch.setattr(sys, "stdout", shown := Terminal())
            patch.setattr(sys, "stderr", shown)
            with pytest.raises(SystemExit):
                main(list(map(str, arguments)))
        return shown.getvalue()

    return screen


def widest(text):
    return max(map(len, text.splitlines()))


def test_version():
    assert cli("--version").out == f"kappaloop {version('kappaloop')}\n"


def test_each_command_is_listed_under_its_own_module():
    from typer.main import get_command

    listed = {name for names in commands.GROUPS.values() for name in names}
    assert listed == set(get_command(commands.build()).commands)
    for name in listed:
        assert set(get_command(commands.build([name])).commands) == {name}


def test_colour_is_for_a_terminal_without_no_color(screen, results):
    assert "\x1b[" in screen("agree", results)
    assert screen("agree", results, NO_COLOR="1") == cli("agree", results).out
    assert "\x1b" not in cli("agree", results).out + screen("agree", results, "--json")


@pytest.mark.parametrize("columns", [60, 80])
def test_output_and_errors_keep_within_the_width(screen, results, columns):
    for arguments in (
        ["agree", results],
        ["agree", results, "--gold", "expert"],
        ["import", results, "--dry-run"],
    ):
        assert (
            columns - 15 < widest(screen(*arguments, NO_COLOR="1", COLUMNS=str(columns))) <= columns
        )
    assert len(cli("agree", results, "--gold", "expert").err.splitlines()) == 1


@pytest.mark.parametrize(
    ("size", "shown"), [(7, "#7 a label of some length 6"), (40, "commonest errors")]
)
def test_a_wide_scale_keeps_within_80_columns(save, size, shown):
    label = "a label of some length {}".format
    rows = (f"{label(n % size)},{label(n % (size - 1))}" for n in range(200))
    out = cli("agree", save("a.csv", "human,judge", *rows)).out
    assert widest(out) <= 80 and shown in " ".join(out.split())


def test_users_text_is_never_obeyed(screen, save, bench):
    hostile = "[red]\x1b[2J"
    save("a.csv", f"id,human,judge,{hostile}", f"a,{hostile},no,", f"b,no,{hostile}x,")
    bench.add(40, 1, split="calibration")
    bench.edit_item("i0000x", text=hostile)
    bench.run("calibrate")
    for arguments in (
        ["agree", "a.csv"],
        ["agree", "a.csv", "--gold", "x"],
        ["import", "a.csv", "--dry-run"],
        ["-C", bench.root, "export", "disagreements"],
    ):
        shown = screen(*arguments, NO_COLOR="1")
        assert "\x1b" not in shown and "[red]\\x1b[2J" in shown


@pytest.mark.parametrize(
    ("words", "offered"),
    [("kappaloop ex", ["export"]), ("kappaloop -C a agree --wei", ["--weights"])],
)
def test_shell_completion(monkeypatch, words, offered):
    monkeypatch.setenv("_KAPPALOOP_COMPLETE", "source_bash")
    assert "complete -o default -F _kappaloop_completion kappaloop" in cli().out
    monkeypatch.setenv("_KAPPALOOP_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", words)
    monkeypatch.setenv("COMP_CWORD", str(words.count(" ")))
    assert cli().out.split() == offered


def test_a_pipe_gets_utf8_whatever_the_locale(bench, monkeypatch):
    bench.add(40, 1, split="calibration", text="漢")
    bench.write_items([{**item, "text": f"漢{n}"} for n, item in enumerate(bench.items())])
    for arguments, expected in (
        (["calibrate"], b"\\u03ba"),
        (["export", "disagreements"], "漢0".encode()),
    ):
        monkeypatch.setattr(sys, "stdout", pipe := io.TextIOWrapper(io.BytesIO(), "cp1252"))
        with pytest.raises(SystemExit):
            main(["-C", str(bench.root), *arguments])
        assert expected in pipe.buffer.getvalue()


@unix
@pytest.mark.parametrize(
    ("arguments", "closed"),
    [
        (["--version"], "stdout"),
        pytest.param(["agree", "--help"], "stdout", marks=pytest.mark.slow),
        pytest.param(["status"], "stderr", marks=pytest.mark.slow),
    ],
)
def test_a_closed_pipe_is_quiet_and_is_no_answer(arguments, closed):
    reader, writer = os.pipe()
    os.close(reader)
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, closed: writer}
    run = subprocess.run(
        KAPPALOOP + arguments, env=os.environ | {"PYTHONUNBUFFERED": ""}, **streams
    )
    os.close(writer)
    assert (run.returncode, run.stdout or b"", run.stderr or b"") == (141, b"", b"")


@unix
def test_ctrl_c_while_a_file_is_read():
    import signal

    os.mkfifo("slow.csv")
    process = subprocess.Popen(
        [*KAPPALOOP, "agree", "slow.csv"],
        stderr=subprocess.PIPE,
        # A shell starts its background jobs with the signal ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    writer = os.open("slow.csv", os.O_WRONLY)  # Returns once the command has opened it too.
    process.send_signal(signal.SIGINT)
    os.close(writer)
    assert (process.communicate(timeout=60)[1], process.returncode) == (b"", 130)


def test_ctrl_c_while_a_library_loads(monkeypatch):
    def cut_off(name):
        try:
            raise KeyboardInterrupt
        except KeyboardInterrupt as error:
            raise ImportError(name) from error

    monkeypatch.setattr(commands, "import_module", cut_off)
    run = cli("status")
    assert (run.code, run.err) == (130, "")


def test_agree_loads_no_database_or_sdk(results):
    program = (
        "import atexit, sys; from kappaloop.cli.app import main\n"
        "assert 'typer' not in sys.modules\n"
        "atexit.register(lambda: print(*sys.modules, file=sys.stderr)); main()"
    )
    run = subprocess.run([sys.executable, "-c", program, "agree", results], capture_output=True)
    loaded = set(run.stderr.decode().split())
    assert run.returncode == 0 and "numpy" in loaded
    assert not loaded & {"sqlmodel", "sqlalchemy", "openai", "anthropic", "pandas", "rich.console"}
