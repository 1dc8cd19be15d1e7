"""The guards in force in each checkout, prepared for the hook to read."""

import json

from journal.base import files
from journal.base.strings import one_line
from journal.guards.state import Guards
from journal.hooks import prepared
from journal.hooks.guards import index
from journal.memory.visible import Visible
from journal.projects import Checkout
from journal.text.inert import inert

RULE_LIMIT = 600


def write(visible: Visible, checkouts: list[Checkout]) -> None:
    """One file a checkout, and one for folders not yet known. With no guards there is none."""
    home = visible.journal.home
    unwanted = set(home.ours(home.guards))
    by_rule = {guard.rule.id: guard for guard in Guards(visible.journal).all("active")}
    for checkout in (None, *checkouts) if by_rule else ():
        served = visible.served_among((guard.rule for guard in by_rule.values()), checkout)
        guards = [by_rule[rule.id] for rule in served]
        entries = sorted((g.id, inert(one_line(g.rule.text, RULE_LIMIT)), g.text) for g in guards)
        if entries:
            folders = {guard.id: guard.rule.folder for guard in guards}
            root = checkout.root if checkout else ""
            path = home.make(home.guards) / prepared.file_name(root)
            text = json.dumps({"root": root} | index.build(entries, folders))
            if path not in unwanted or path.read_bytes() != text.encode():
                files.write(path, text, durable=False)
            unwanted.discard(path)
    for path in unwanted:
        path.unlink(missing_ok=True)
