"""Which projects are in the journal: what all machines share, and this machine's own limits."""

import glob
from collections.abc import Iterable
from typing import Literal

from journal.base import files
from journal.base.home import Home
from journal.base.locks import lock
from journal.projects import Checkouts, Scope, claims, matches, portable
from journal.store.cache.decision_table import scope, values
from journal.store.journal import Journal

_LOCAL = "scope.json"
CLAIMED = "profile"  # the value of an ignore that stands for another profile's claim


def local_scope(journal: Journal) -> Scope:
    """For whatever is taken from this machine's checkouts, or given to them."""
    home = journal.home
    only, allowed = get_local(home, "only"), get_local(home, "allowed")
    claimed = claims.load(home)
    elsewhere = [name for name in _claimed(journal) if not claimed.claimant(name)]
    return scope(journal.db)._replace(
        local_only=only, allowed=allowed, claims=claimed, elsewhere=elsewhere
    )


def _claimed(journal: Journal) -> list[str]:
    return [name for name, why in values(journal.db, "ignore").items() if why == CLAIMED]


def sending_scope(journal: Journal) -> Scope:
    """For stored records. They do not show that theirs is an ignored repository's submodule, say.

    This machine's limit has no part in it, since it carries the other machines' records too.
    """
    shared = scope(journal.db)
    known = Checkouts(journal.home).known.values() if shared.ignore else ()
    ignored = [checkout for checkout in known if shared.ignores(checkout)]
    elsewhere = {checkout.project for checkout in known if checkout not in ignored}
    names = {portable(c.root) for c in ignored} | ({c.project for c in ignored} - elsewhere)
    return shared._replace(ignore=[*shared.ignore, *map(glob.escape, sorted(names))])


def ignore_claimed(journal: Journal, stored: Iterable[str] = ()) -> None:
    """Other machines may lack the profile that claims a project, but all obey an ignore.

    `stored` are such projects that this journal holds. It is not told of any that it could not
    have captured.
    """
    claimed, home = claims.load(journal.home), journal.home
    ours = claimed.globs.get(home.profile, [])
    theirs = [g for name, globs in claimed.globs.items() if name != home.profile for g in globs]
    within = [g for g in theirs if home == home.first or any(matches(own, [g]) for own in ours)]
    if new := {*within, *stored}.difference(_claimed(journal)):
        from journal.store import decisions

        decisions.set_values(journal, "ignore", dict.fromkeys(sorted(new), CLAIMED))


def get_local(home: Home, topic: Literal["only", "allowed"]) -> list[str]:
    return list(files.read_json(home.state_folder / _LOCAL).get(topic, []))


def set_local(home: Home, topic: Literal["only", "allowed"], globs: dict[str, bool]) -> None:
    """Add to this machine's own globs, or with False take from them."""
    with lock(home, "scope"):
        local = files.read_json(home.state(_LOCAL))
        wanted = dict.fromkeys(local.get(topic, []), True) | globs
        local[topic] = [name for name, kept in wanted.items() if kept]
        files.write_json(home.state(_LOCAL), local)
