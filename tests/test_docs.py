import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from journal.cli.commands import cli
from journal.store import records

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def test_the_command_reference_is_what_its_script_prints():
    printed = subprocess.check_output([sys.executable, ROOT / "scripts/reference"], text=True)
    assert (ROOT / "docs/commands.md").read_text() == printed


def links(page):
    """Each as its file and its heading."""
    prose = re.sub(r"`[^`\n]*`", "", page.read_text())
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose)
    return [((page.parent / (name or page.name)).resolve(), heading) for name, heading in found]


def headings(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


@every_page
def test_links_lead_somewhere(page):
    for target, heading in links(page):
        assert target.exists()
        assert not heading or heading in headings(target)


def test_the_readme_leads_to_every_page():
    readme, *others = PAGES
    assert {page.resolve() for page in others} <= {target for target, _ in links(readme)}


@every_page
def test_every_command_and_flag_that_a_page_names_exists(page):
    text = page.read_text()
    scripts = "\n".join(re.findall(r"```(?:sh|console)\n(.*?)```", text, re.DOTALL))
    lines = re.findall(r"`journal ([a-z-][^`]*)`", text)
    lines += re.findall(r"^(?:\$ )?journal ([^#\n\\'\"]+)", scripts, re.MULTILINE)
    for line in lines:
        command, words = cli, shlex.split(line.partition(" -- ")[0])
        while (
            words and isinstance(command, click.Group) and words[0].islower() and words[0][0] != "-"
        ):
            command = command.get_command(None, words.pop(0).partition("|")[0])
            assert command, line
        known = {"--help", *(name for parameter in command.params for name in parameter.opts)}
        assert set(re.findall(r"(?<![\w-])--[a-z-]+", " ".join(words))) <= known, line


def test_the_format_page_names_every_record_kind_and_field():
    rows = re.findall(r"^\| (.+?) \| (.+) \|$", (ROOT / "docs/format.md").read_text(), re.MULTILINE)
    named = {label: set(re.findall(r"`(\w+)`", text)) for label, text in rows}
    common = set(records.Record.__struct_fields__)
    assert common <= {name for label in named for name in re.findall(r"`(\w+)`", label)}
    parts = {
        "turn": records.Turn,
        "finding, item": records.Finding,
        "evidence": records.Evidence,
        "anchor": records.Anchor,
    }
    for label, part in parts.items():
        assert set(part.__struct_fields__) <= named[label]
    for kind in vars(records).values():
        if (
            isinstance(kind, type)
            and issubclass(kind, records.Record)
            and not kind.__subclasses__()
        ):
            assert set(kind.__struct_fields__) - common <= named[f"`{records.kind_of(kind)}`"]


@pytest.mark.parametrize("name", ["architecture.md", "extending.md"])
def test_the_source_files_that_a_newcomer_is_sent_to_exist(name):
    paths = re.findall(r"`([a-z_/]+\.py)`", (ROOT / "docs" / name).read_text())
    files = [file for folder in ("journal", "tests") for file in (ROOT / folder).rglob("*.py")]
    assert [path for path in paths if not any(file.match(path) for file in files)] == []
