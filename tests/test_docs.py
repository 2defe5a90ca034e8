"""The manual names only what exists."""

import argparse
import re
from pathlib import Path

import pytest

from limner.cli.parser import build_parser

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src/limner"
PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted((ROOT / "docs").glob("*.md"))]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def options(parser):
    for action in parser._actions:
        yield from action.option_strings
        if isinstance(action, argparse._SubParsersAction):
            yield from (option for each in action.choices.values() for option in options(each))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_relative_links_lead_somewhere(page):
    def leads_somewhere(link):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r'(?:\]\(|src=")(?!\w+:)([^)"\s]+)', prose(page))
    assert [link for link in links if not leads_somewhere(link)] == []


def test_the_architecture_names_real_modules():
    """A module may be named without the folder of its neighbour in the text."""
    named = re.findall(r"`([\w/]+\.py)`", prose(ROOT / "docs/architecture.md"))
    modules = [path.as_posix() for path in PACKAGE.rglob("*.py")]
    assert named
    assert [name for name in named if not any(each.endswith(f"/{name}") for each in modules)] == []


def test_each_part_of_the_papers_has_its_module_and_recipe():
    section = prose(ROOT / "docs/architecture.md").partition("\n## The papers\n")[2].partition("\n## ")[0]
    rows = [line.split("|")[-3:-1] for line in section.splitlines() if line.startswith("|") and "`" in line]
    modules, recipes = (re.findall(r"`(.+?)`", " ".join(column)) for column in zip(*rows, strict=True))
    files = [*modules, *(f"training/recipes/{name}.toml" for name in recipes)]
    assert modules and recipes
    assert [name for name in files if not (PACKAGE / name).is_file()] == []


def test_every_option_is_in_the_manual():
    written = set(re.findall(r"--[a-z-]+", "".join(page.read_text("utf-8") for page in PAGES)))
    assert set(options(build_parser())) - written <= {"-h", "--help", "--version"}
