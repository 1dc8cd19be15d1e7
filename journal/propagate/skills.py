"""Accepted skills, and the journal's own, in the agents' skill folders."""

import os
from collections.abc import Iterable

from journal.agents import registry
from journal.agents.base import Agent
from journal.agents.launcher import machine_tag
from journal.base import files
from journal.base.program import own_command
from journal.base.strings import one_line
from journal.propagate import seals
from journal.propagate.written import Wanted, Written
from journal.proposals.wording import DESCRIPTION_LIMIT, skill_name
from journal.store.cache.items import Item
from journal.text import frontmatter
from journal.text.inert import inert

OWN = "journal"
# Machines may share the folder, so each leaves a mark that holds its way to call the program.
_MARK = f"{OWN}/.machine-"
_SHARED_NOTE = """
Several machines share this file. If the shell cannot find `journal`, each `.machine-*` file beside
this one holds a path to it: use the one that exists here.
"""


def _own_files(written: Written, agent: Agent) -> dict[str, Wanted]:
    """In a shared folder every machine writes the same skill."""
    if _is_theirs(written, OWN) and not any(written.folder.glob(f"{_MARK}*")):
        return {}
    template = files.read_text(agent.skill_template)
    skill, name = template.replace("{journal}", "journal") + _SHARED_NOTE, f"{OWN}/SKILL.md"
    if not _is_shared(written) and written.read(name) != skill.encode():
        skill = template.replace("{journal}", own_command())
    return {name: Wanted(skill), _mark(written): Wanted(f"{own_command()}\n")}


def _mark(written: Written) -> str:
    return f"{_MARK}{machine_tag(written.home.first)}"


def _is_shared(written: Written) -> bool:
    marks = set(written.folder.glob(f"{_MARK}*"))
    return bool(marks - {written.folder / _mark(written)})


def leave_to_others(written: Written) -> None:
    """Before a folder is emptied: what another machine uses too is no longer ours to remove."""
    if _is_shared(written):
        written.disown(keep=_mark(written))


def _is_theirs(written: Written, name: str) -> bool:
    path = written.folder / name
    emptied = path.is_dir() and not path.is_symlink() and not any(path.iterdir())
    return os.path.lexists(path) and not emptied and f"{name}/SKILL.md" not in written


def prune(written: Written, in_force: Iterable[Item]) -> None:
    """Bring the skills that a folder has up to date, and add none."""
    held, agent = written.items(), registry.owner_of_skills(written.folder)
    update(
        written,
        [item for item in in_force if item.id in held.values()],
        own_for=agent if f"{OWN}/SKILL.md" in held else None,
        in_checkout=any(name.endswith("/.gitignore") for name in held),
    )


def update(
    written: Written, skills: Iterable[Item], *, own_for: Agent | None, in_checkout: bool
) -> None:
    """With the journal's own skill for the agent `own_for`, if one is named."""
    wanted = _own_files(written, own_for) if own_for else {}
    for skill in sorted(skills, key=lambda item: (item.added, item.id)):
        name = skill_name(skill.title, skill.id)
        if name == OWN or f"{name}/SKILL.md" in wanted or _is_theirs(written, name):
            name = f"{name[:57].rstrip('-')}-{skill.id[:6]}"
        # Angle brackets are not allowed in a description.
        about = inert(one_line(skill.description or skill.text)).replace("<", "").replace(">", "")
        fields = {"name": name, "description": about[:DESCRIPTION_LIMIT]}
        text = frontmatter.dump(fields, inert(skill.text))
        wanted[f"{name}/SKILL.md"] = Wanted(seals.sealed(text, skill.id), skill.id)
        if in_checkout:
            wanted[f"{name}/.gitignore"] = Wanted("*\n")
    written.update(wanted)
