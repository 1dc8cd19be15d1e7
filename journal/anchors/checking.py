"""Working out the verdicts. Only a file that has been written since the last time is read."""

import json
import os
from collections import defaultdict
from contextlib import suppress
from functools import cache

import msgspec
from msgspec import Struct

from journal.anchors import baselines
from journal.anchors.compare import code_hash, compare, missing_commit
from journal.anchors.past import PastCode
from journal.anchors.tree import Tree, Trees
from journal.anchors.verdicts import BEST_FIRST, Outcome, Verdict
from journal.base import files
from journal.base.errors import JournalError
from journal.hooks.files import modified
from journal.projects.commits import GitFailed
from journal.store.cache import database, verdict_table, views
from journal.store.cache.items import Item
from journal.store.journal import Journal
from journal.store.records import Anchor, Baseline, encode
from journal.text.names import short_id

Times = dict[str, int | None]


class _Compared(Struct):
    outcome: Outcome
    rests_on: Times


class _Memo(Struct):
    """What the last check worked out."""

    compared: dict[str, _Compared] = {}
    tried: dict[str, str] = {}  # by memory, the state in which a baseline was last tried


class Check:
    def __init__(self, journal: Journal, trees: Trees, thorough: bool) -> None:
        self._journal, self._trees, self._device = journal, trees, journal.device
        self._earlier, self._memo = _Memo(), _Memo()
        with suppress(msgspec.DecodeError):
            stored = "" if thorough else database.get(journal.db, "verdicts-memo")
            self._earlier = msgspec.json.decode(stored or "{}", type=_Memo)
        # Hashes alone. They outlive the cache, since nothing else recalls an uncommitted span.
        self._seen_file = journal.home.state("spans-seen.json")
        self._seen: dict[str, list[str]] = {}
        with suppress(JournalError):
            self._seen = files.read_json(self._seen_file)
        self._seen_before = json.dumps(self._seen)
        self._time = cache(modified)

    def run(self, inputs: str, only: str) -> None:
        db, trees = self._journal.db, self._trees
        active = views.in_force_among(db, [only]) if only else views.items(db, "active")
        items = [item for item in active if item.kind in ("fact", "rule")]
        known = self._baselines(items)
        rows, watched = [], defaultdict[str, Times](dict)
        for item in items:
            choices = [baseline.anchors for baseline in known[item.id] if baseline.holds]
            if item.anchors and (not choices or all(anchor.hash for anchor in item.anchors)):
                choices.insert(0, item.anchors)
            if not choices:
                continue
            projects = {anchor.project for anchors in choices for anchor in anchors}
            others = [t.checkout.root for project in projects for t in trees.of(project)[1:]]
            own = [t.checkout.root for t in trees.of(item.project or "")]
            readers = own if item.project else trees.roots
            for root in dict.fromkeys(["", *others]):
                rests_on: Times = {}
                verdict = min(
                    (self._verdict(anchors, root, rests_on) for anchors in reversed(choices)),
                    key=lambda verdict: BEST_FIRST.index(verdict.state),
                )
                rows.append((root, item.id, verdict.state, msgspec.json.encode(verdict)))
                for reader in [root] if root else ["", *(r for r in readers if r not in others)]:
                    watched[reader] |= rests_on
        if json.dumps(self._seen) != self._seen_before:
            files.write(self._seen_file, json.dumps(self._seen), durable=False)
        with database.transaction(db):
            verdict_table.replace(db, rows, only)
            if only:
                return
            database.put(db, "verdicts-watch", json.dumps(watched))
            database.put(db, "verdicts-memo", msgspec.json.encode(self._memo).decode())
            database.put(db, "verified", inputs)

    def _baselines(self, items: list[Item]) -> dict[str, list[Baseline]]:
        """Each memory's baselines, with those that this device can add."""
        stored, found, new = baselines.by_basis(self._journal), {}, []
        places: dict[tuple[object, ...], tuple[list[Tree], str]] = {}
        for item in items:
            basis = baselines.basis(item)
            found[item.id] = [p for id in (item.id, *item.aliases) for p in stored[id, basis]]
            projects = {anchor.project for anchor in item.anchors} or {item.project or ""}
            if (key := (bool(item.anchors), *sorted(projects))) not in places:
                trees = [tree for project in sorted(projects) for tree in self._trees.of(project)]
                # A lead may be waiting for a commit; a tool that was in no manifest never will be.
                where = [tree.position if item.anchors else tree.root for tree in trees]
                places[key] = trees, short_id(repr(where))
            trees, place = places[key]
            with suppress(OSError, GitFailed):  # then it does not count as tried
                untried = self._earlier.tried.get(item.id) != basis + place
                due = untried and trees and baselines.is_due(item, found[item.id], self._device)
                if due and (baseline := self._new_baseline(item)):
                    new.append(baseline)
                    found[item.id].append(baseline)
                self._memo.tried[item.id] = basis + place
        if new:
            self._journal.add(new)
        return found

    def _new_baseline(self, item: Item) -> Baseline | None:
        anchors: list[Anchor] = []
        own = [item.project] if item.project and not any(a.commit for a in item.anchors) else []
        for project in dict.fromkeys([*own, *(anchor.project for anchor in item.anchors)]):
            if not (trees := self._trees.of(project)):
                return None
            past = PastCode(self._journal, item, trees, self._device)
            for lead in (anchor for anchor in item.anchors if anchor.project == project):
                found = past.anchors_for(lead)
                if lead.commit and not found:
                    return None
                anchors += [anchor for anchor in found if anchor not in anchors]
            anchors += past.tools(project) if project in own else []
        return baselines.new(item, anchors, past.time, self._device) if anchors else None

    def _verdict(self, anchors: list[Anchor], root: str, rests_on: Times) -> Verdict:
        outcomes = []
        for anchor in anchors:
            tree = self._trees.choose(anchor.project, root)
            if not tree:
                reason = f"there is no checkout of {anchor.project} on this machine"
                outcomes.append(Outcome(anchor, "unverified", reason))
                continue
            rests_on |= tree.position
            if anchor.hash:
                compared = self._compared(tree, anchor)
                rests_on |= compared.rests_on
                outcomes.append(compared.outcome)
            elif anchor.path:
                outcomes.append(Outcome(anchor, "unverified", _why_no_baseline(tree, anchor)))
        states = [outcome.state for outcome in outcomes]
        return Verdict(max(states, key=BEST_FIRST.index, default="unverified"), outcomes)

    def _compared(self, tree: Tree, anchor: Anchor) -> _Compared:
        key = short_id(tree.checkout.root, encode(anchor).decode(), length=16)
        known = self._memo.compared.get(key) or self._earlier.compared.get(key)
        if not known or any(self._time(p) != time for p, time in known.rests_on.items()):
            try:
                known = self._compare(tree, anchor, key)
            except GitFailed as error:  # not remembered, so the next check asks again
                outcome = Outcome(anchor, "unverified", str(error))
                return _Compared(outcome, self._times(tree, anchor.path))
        self._memo.compared[key] = known
        return known

    def _compare(self, tree: Tree, anchor: Anchor, key: str) -> _Compared:
        # Before reading, so that a write in between shows as a change the next time.
        rests_on, branch = self._times(tree, anchor.path), short_id(tree.branch)
        try:
            seen = self._seen.get(key, [])
            outcome = compare(tree, anchor, branch in seen, seen)
        except OSError as error:
            reason = f"{anchor.path} cannot be read ({error.strerror})"
            outcome = Outcome(anchor, "unverified", reason)
        settled = outcome.state == "verified" and _is_committed(tree, anchor)
        if outcome.state == "verified" and outcome.now and not settled:
            self._seen[key] = sorted({*seen, branch, code_hash(tree, outcome.now)})
        if outcome.now:
            rests_on |= self._times(tree, outcome.now.path)
        else:
            # A file that appears beside it may be the lost one under a new name.
            rests_on |= self._times(tree, os.path.dirname(anchor.path))
            rests_on |= self._times(tree, *tree.manifests()) if anchor.mention else {}
        if not settled:
            rests_on |= tree.position
        return _Compared(outcome, rests_on)

    def _times(self, tree: Tree, *paths: str) -> Times:
        return {(full := os.path.join(tree.root, path)): self._time(full) for path in paths}


def _is_committed(tree: Tree, anchor: Anchor) -> bool:
    committed, now = tree.read(anchor.path, "HEAD"), tree.read(anchor.path)
    return bool(committed and now and committed.text == now.text and tree.has(anchor.commit))


def _why_no_baseline(tree: Tree, anchor: Anchor) -> str:
    if anchor.commit and not tree.has(anchor.commit):
        return missing_commit(tree, anchor.commit)
    lack = "this clone is shallow" if tree.is_shallow else "no commit here holds it"
    return f"{anchor.path} as it was then is unknown: {lack if tree.is_git else 'there is no git'}"
