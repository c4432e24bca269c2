"""Every command's help, the examples there and in the manual, and completion in a real bash."""

import os
import pty
import re
import select
import shlex
import subprocess

import pytest
from support import ALGORITHMS, BINARY, ROOT, Yoke


def commands_in(help_text):
    listed = re.search(r"^Subcommands:\n((?: .*\n)+)", help_text, re.MULTILINE | re.IGNORECASE)
    return re.findall(r"^  ([a-z]+)", listed[1], re.MULTILINE) if listed else []


def options_in(help_text):
    names = re.findall(r"^ +((?:-\w, ?)?--[\w-]+)(?: |$)", help_text, re.MULTILINE)
    return {name for each in names for name in re.split(", ?", each)}


def examples_in(text):
    """The words after `yoke` in each line that runs it, without what is for the shell."""
    lines = re.findall(
        r"^ *(?:mpirun .*?|srun .*?|.* \| )?(?:build/)?yoke (.*)",
        text.replace("\\\n", " ").replace(" : ", "\nmpirun "),
        re.MULTILINE,
    )
    return [shlex.split(re.split(r" [>&|]", line)[0], comments=True) for line in lines]


def complaint_about(words):
    done = subprocess.run(
        [BINARY, "--parse-only", *words], capture_output=True, text=True, timeout=60, check=False
    )
    return done.stderr if done.returncode else ""


@pytest.fixture(scope="module")
def helps(tmp_path_factory):
    """Each command's help, by the words that follow `yoke`."""
    yoke = Yoke(tmp_path_factory.mktemp("help"), device=None)

    def walk(words):
        text = yoke.run(" ".join([*words, "--help"])).stdout
        yield words, text
        for name in commands_in(text):
            yield from walk((*words, name))

    found = dict(walk(()))
    assert {("graph",), ("geo", "fit"), ("remote", "simulate")} <= found.keys()
    return found


def test_parsing_alone_finds_bad_usage_and_runs_nothing(yoke):
    assert "--sauce" in complaint_about(["graph", "bfs", "g.txt", "--sauce", "1"])
    assert "'many'" in complaint_about(["geo", "simulate", "--points", "many"])
    before = yoke.contents()
    assert not yoke.run("--parse-only generate road-4 -o made.mtx").stdout
    assert yoke.contents() == before


def test_every_command_has_an_example_and_each_parses(helps):
    for command, text in helps.items():
        examples = examples_in(text.partition("\nExample")[2])
        assert any(tuple(words[: len(command)]) == command for words in examples), command
        for words in examples:
            assert not complaint_about(words), words


def test_the_manuals_commands_parse():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    blocks = [block for page in pages for block in page.read_text().split("```")[1::2]]
    examples = [words for block in blocks for words in examples_in(block)]
    # A synopsis has choices and optional parts, and is not for typing.
    examples = [words for words in examples if not re.search(r"[\[|…]", " ".join(words))]
    assert len(examples) > 30
    assert not {shlex.join(words): said for words in examples if (said := complaint_about(words))}


def test_the_manual_names_every_option(helps):
    manual = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    options = {name for text in helps.values() for name in options_in(text)} - {"-h"}
    missing = options - set(re.findall(r"--?[A-Za-z-]+", manual))
    assert not missing


class Bash:
    """An interactive bash on a terminal, with our script and nothing else."""

    def __init__(self, folder):
        (folder / "keys").write_text("Control-t: insert-completions\n")
        self.screen, terminal = pty.openpty()
        self.process = subprocess.Popen(
            ["bash", "--norc", "-i"],
            cwd=folder,
            env=os.environ | {"INPUTRC": str(folder / "keys"), "TERM": "dumb", "HISTFILE": ""},
            stdin=terminal,
            stdout=terminal,
            stderr=terminal,
            start_new_session=True,
        )
        os.close(terminal)
        # `yoke` only shows its words, once readline has the terminal again.
        self.type(f"source <({shlex.quote(str(BINARY))} completion bash); PS1='ready''>'\n")
        self.type('yoke() { echo "<""$*"">"; }\n')

    def type(self, keys):
        os.write(self.screen, keys.encode())
        shown = ""
        while not shown.endswith("ready>"):
            assert select.select([self.screen], [], [], 30)[0], shown
            shown += os.read(self.screen, 4096).decode()
        return shown

    def after(self, keys):
        """The command's words, after these keys and Enter."""
        return re.findall(r"^<(.*)>\r$", self.type(f"yoke {keys}\n"), re.MULTILINE)[-1]

    def offers(self, line):
        return set(self.after(line + "\x14").split()) - set(line.split())

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.screen)


@pytest.fixture(scope="module")
def bash(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shell")
    (folder / "roads of 2020.gr").touch()
    shell = Bash(folder)
    yield shell
    shell.close()


def test_bash_offers_the_commands_and_options_that_the_help_lists(bash, helps):
    for command, text in helps.items():
        line = "".join(word + " " for word in command)
        assert bash.offers(line + "-") == options_in(text), command
        if commands_in(text):
            assert bash.offers(line) == set(commands_in(text))


def test_bash_offers_the_choices_of_an_argument(bash):
    assert bash.offers("graph ") >= set(ALGORITHMS)
    assert bash.offers("completion ") == {"bash", "zsh", "fish"}


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("geo pre", "geo predict"),
        ("remote place", "remote place"),
        ("graph --device cuda:0,1 --json pager", "graph --device cuda:0,1 --json pagerank"),
        ("graph --threads=2 pager", "graph --threads=2 pagerank"),
        ("graph bfs ro", "graph bfs roads of 2020.gr"),
        ("graph bfs pager", "graph bfs pager"),
        ("graph bfs g --direction ro", "graph bfs g --direction ro"),
        ("spgemm a --semiring mi", "spgemm a --semiring min-plus"),
        ("spgemm a --semiring=mi", "spgemm a --semiring=min-plus"),
        ("spgemm a -o ro", "spgemm a -o roads of 2020.gr"),
        ("spgemm a --mask=ro", "spgemm a --mask=roads of 2020.gr"),
        ("remote migrate job --to ", "remote migrate job --to local"),
        ("remote run -- sha256s", "remote run -- sha256sum"),
        ("remote run -- cat --serv", "remote run -- cat --serv"),
    ],
)
def test_tab_completes_a_word_by_where_it_stands(bash, typed, completed):
    assert bash.after(typed + "\t") == completed
