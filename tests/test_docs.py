"""The manual's commands exist as written, and its links lead somewhere."""

import re
import shlex

import pytest
from conftest import ROOT
from synth import class_folders, season
from typer.main import get_command

from wingbeat.cli.main import app

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_options_and_links_exist(page):
    text = page.read_text("utf-8")
    for block in re.findall(r"```sh.*?\n(.*?)```", text, re.DOTALL):
        for line in re.findall(r"(?<![-/\w])wingbeat ([a-z].*)", block):
            command, words = get_command(app), shlex.split(line, comments=True)
            while hasattr(command, "commands"):
                command = command.commands[words.pop(0)]
            known = {option for own in command.params for option in own.opts}
            assert set(re.findall(r"--[a-z-]+", " ".join(words))) <= known, line
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        path = page.parent / (target or page.name)
        assert path.exists(), target
        if heading:
            titles = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
            assert heading in {
                re.sub(r"[^\w -]", "", own).lower().replace(" ", "-") for own in titles
            }


def test_the_readmes_way_from_examples_to_a_report_runs(cli, tmp_path, rng):
    class_folders(tmp_path / "my-recordings", rng, {"rise": 3, "background": 3})
    season(tmp_path / "field-season", rng, files=1)
    block = (ROOT / "README.md").read_text("utf-8").split("```sh")[2].split("```")[0]
    for line in re.findall(r"wingbeat ([a-z].*)", block):
        words = shlex.split(line, comments=True)
        if words[0] != "review":  # it waits for a person, and has a test of its own
            assert cli(*words, *["--steps", 20] * (words[0] == "train")).returncode == 0, line
    assert (tmp_path / "results/report/report.html").exists()
