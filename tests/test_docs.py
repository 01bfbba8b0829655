"""The manual is true: its links lead somewhere, its commands exist, and its examples run.

A block marked `sh` on a page under docs/ is run against the sample. Mark one that cannot be as `console`, and its
commands are only parsed. In a `text` block, a synopsis or a sentence, a command may leave out its arguments.
"""

import argparse
import re
import shlex
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

import indexer.cli
import service.cli
from tests.service.serving import KEYS, PROGRAMS, Server, environment

ROOT = Path(__file__).parent.parent
MANUAL = sorted((ROOT / "docs").glob("*.md"))
PARSERS = {"indexer": indexer.cli.build_parser(), "clickrank": service.cli.build_parser()}
COMMAND = re.compile(r"(?m)(?:^\s*(?:\$ )?(?:\w+=\S* )*|[;&|] +|bin/)((?:indexer|clickrank) [a-z-].*)")
STRICT_CURL = 'curl() { command curl --fail-with-body --no-progress-meter --noproxy "*" "$@"; }\n'


def pages(paths):
    return pytest.mark.parametrize("page", paths, ids=lambda path: path.name)


def parts(page, *kinds):
    tokens = MarkdownIt().enable("table").parse(page.read_text("utf-8"))
    return [part for token in tokens for part in (token, *(token.children or ())) if part.type in kinds]


def examples(page):
    return [block.content for block in parts(page, "fence") if block.info == "sh"]


def anchors(page):
    headings = (text for mark, text in re.findall(r"(?ms)^```.*?^```|^(#+) ([^\n]*)", page.read_text("utf-8")) if mark)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands(code):
    for line in COMMAND.findall(code.replace("\\\n", " ")):
        first, *rest = re.split(r" (?:&&?|\|\|?|2?>|<)(?: |(?=/))|; ", line, maxsplit=1)
        yield shlex.split(first, comments=True)
        yield from commands("".join(rest))


def check_names(parser, words):
    for word in words:
        choices = next((a.choices for a in parser._actions if isinstance(a, argparse._SubParsersAction)), None)
        if word.lstrip("[").startswith("--"):
            assert word.strip("[]").partition("=")[0] in parser._option_string_actions, f"{parser.prog}: no {word}"
        elif choices and word.islower():
            assert word in choices, f"{parser.prog}: no {word}"
            parser = choices[word]


@pages([ROOT / "README.md", *MANUAL])
def test_links_lead_somewhere(page):
    broken = []
    for link in (part.attrs.get("href") or part.attrs["src"] for part in parts(page, "link_open", "image")):
        url = urlsplit(link)
        target = page.parent / unquote(url.path) if url.path else page
        anchor = unquote(url.fragment) if target.suffix == ".md" else ""
        if not url.scheme and (not target.exists() or (anchor and anchor not in anchors(target))):
            broken.append(link)
    assert broken == []


@pages([ROOT / "README.md", *MANUAL])
def test_commands_exist_and_parse(page):
    for code in parts(page, "fence", "code_inline"):
        for program, *words in commands(code.content):
            check_names(PARSERS[program], words)
            synopsis = code.type != "fence" or code.info == "text" or re.search(r"\[--|\w\|\w|--help", " ".join(words))
            if not synopsis:
                PARSERS[program].parse_args(words)


@pytest.fixture(scope="module")
def server(trained_data, tmp_path_factory):
    data = shutil.copytree(trained_data, tmp_path_factory.mktemp("manual") / "data")
    with Server(data=data, allow_anonymous=True, **KEYS) as running:
        yield running


@pages([page for page in MANUAL if examples(page)])
def test_examples_run(page, sample, trained_data, server, require, tmp_path):
    """A page's blocks run in order, in a folder with the sample's files and a trained data folder of its own."""
    require(shutil.which("curl"), "no curl")
    shutil.copytree(sample, tmp_path, dirs_exist_ok=True)
    shutil.copytree(trained_data, tmp_path / "clickrank-data")
    script = re.sub(r"(localhost|127\.0\.0\.1):8000", f"127.0.0.1:{server.port}", "".join(examples(page)))
    variables = environment({"encoder": "none", **KEYS})
    variables["PATH"] = f"{PROGRAMS}:{variables['PATH']}"
    command = ["bash", "-euxo", "pipefail", "-c", STRICT_CURL + script]
    done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
