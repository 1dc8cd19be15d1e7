"""Giving a profile its projects, and taking them out of the others."""

from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path

from journal.activity import commit_hook
from journal.app import passes, projects, routes
from journal.base import problems
from journal.base.errors import JournalError
from journal.base.files import Json
from journal.base.home import Home
from journal.base.settings import Settings
from journal.capture.enrolment import enrol_folders
from journal.projects import Checkouts, claims, holds_home, matches, normalise_glob
from journal.projects.identity import comparable, is_path, normalise_remote
from journal.projects.scope import require_whole_project
from journal.store import decisions, moving, scopes
from journal.store.cache import decision_table, views
from journal.store.journal import Journal
from journal.store.keys import Key
from journal.store.sync.remote import shown
from journal.store.vault import saved_keys


def listed(home: Home, here: str) -> list[Json]:
    globs = claims.load(home).globs
    return [
        {
            "name": each.profile,
            "for": globs.get(each.profile, []),
            "remote": shown(Settings(each).remote) or None,
            "home": str(each.root),
            "current": each.profile == here,
            "installed": each.repository.exists() and not each.uninstalled.exists(),
        }
        for each in (home.first, *home.first.others())
    ]


def checked_globs(home: Home, names: Iterable[str]) -> list[str]:
    """As they are stored, each with its remote's other spellings."""
    globs, taken = [], claims.load(home).globs
    for name in names:
        glob = normalise_glob(name)
        if holds_home(glob.rstrip("/*") or "/"):
            raise JournalError(f"{name} holds every project; give a narrower folder, or a remote")
        require_whole_project(glob.removesuffix("/*"))
        globs += [glob, *projects.other_spellings(name, [])]
    for profile, theirs in taken.items():
        if profile != home.profile and (both := set(globs).intersection(theirs)):
            raise JournalError(f"{min(both)} is claimed by {profile}; remove that profile first")
    return list(dict.fromkeys(globs))


def require_apart(home: Home, url: str, key: Key | None = None) -> None:
    """Two profiles with one remote or one key would be one journal."""
    for other in home.others():
        remote = Settings(other).remote
        same_key = key and key.fingerprint in {each.fingerprint for each in saved_keys(other)}
        if same_key or _same_remote(url, remote):
            raise JournalError(
                f"that remote or key is the profile {other.profile}'s, and {home.profile} needs "
                f"its own; give another, or add `--profile {other.profile}` to `init` or `join`"
            )


def _same_remote(one: str, other: str) -> bool:
    names = {comparable(normalise_remote(url)) for url in (one, other)}
    return bool(one and other) and len(names) == 1


def carried_over(home: Home, url: str, key: Key) -> int:
    """How many sessions and memories joining would send to a journal that is not theirs."""
    with suppress(JournalError), closing(Journal.open(home)) as journal:
        same_key = journal.vault.marker.fingerprint == key.fingerprint
        if not (same_key or _same_remote(url, journal.settings.remote)):
            return len(views.sessions(journal.db)) + len(views.items(journal.db))
    return 0


def others(home: Home) -> Iterator[Journal]:
    for other in home.others():
        if other.repository.exists():
            with closing(Journal.open(other)) as journal:
                yield journal


def claim(journal: Journal, globs: list[str], *, joined: bool) -> list[str]:
    """Returns what another profile ignores among them, which a new journal then ignores too."""
    home, carried = journal.home, []
    is_new = not joined and home.profile not in claims.load(home).globs
    for other in others(home):
        commit_hook.collect(other)  # its notes go with the hook
        passes.propagate(other)  # takes back edits to its files, while they are its
        passes.try_sync(other)
        moving.inherit_erasures(other, home)
        carried += _exceptions(other, globs) if is_new else []
    decisions.set_values(journal, "ignore", dict.fromkeys(carried, True))
    claims.add(home, globs)
    checkouts = Checkouts(home)
    present = [checkouts.locate(root) for root in checkouts.seen if Path(root).is_dir()]
    claimed = claims.load(home)
    own = [checkout for checkout in present if not claimed.is_foreign(checkout)]
    claims.add(home, [name for checkout in own for name in claims.by_remote(claimed, checkout)])
    for root in _repositories_in(globs):
        claims.extend_to_clones(home, checkouts, checkouts.locate(root))
    for other in others(home):
        stored = moving.claimed_projects(other, home)
        claims.add(home, sorted(p for p in stored if not claims.load(home).claimant(p)))
        scopes.ignore_claimed(other, stored)
        for checkout in own:
            if commit_hook.remove(other.home, Path(checkout.root)):
                commit_hook.install(home, Path(checkout.root))
        passes.propagate(other)
        passes.try_sync(other)
    enrol_folders(journal, [checkout.root for checkout in own])
    routes.write(home, {checkout.root for checkout in present})
    return carried


def _exceptions(journal: Journal, globs: list[str]) -> list[str]:
    """Its ignores within these claims. A claim that it ignored whole only lacked a profile."""
    values = decision_table.values(journal.db, "ignore")
    ignored = [name for name, why in values.items() if why != scopes.CLAIMED]
    wider = [glob for glob in globs if not any(matches(name, [glob]) for name in values)]
    return [name for name in ignored if any(matches(glob, [name]) for glob in wider)]


def _repositories_in(globs: list[str]) -> Iterator[Path]:
    """So that other machines hear of their remotes before any session has run in them here."""
    for glob in filter(is_path, globs):
        top = Path(glob.removesuffix("/*")).expanduser()
        yield from (found.parent for below in (".git", "*/.git") for found in top.glob(below))


def move(planned: moving.Move) -> None:
    """Whenever it is stopped, one of the two holds all of it, and doing it again finishes it."""
    source, target = planned.source, planned.target
    planned.copy()
    sent = passes.try_sync(target)
    if not sent:
        cause = problems.current(target.home).get("sync", "it could not sync")
        raise JournalError(
            f"nothing was purged from {source.home.profile}, since the copy is not on the remote "
            f"of {target.home.profile} yet; mend this and run the command again: {cause}"
        )
    planned.purge()


def left_behind(home: Home) -> dict[str, set[str]]:
    """This profile's projects that others still hold, by their name."""
    found = {o.home.profile: moving.claimed_projects(o, home) for o in others(home)}
    return {name: projects for name, projects in found.items() if projects}
