"""Whether a text shares enough telling words with a memory. `recall/weights.py` weighs them."""

from journal.hooks.recall.table import Table
from journal.hooks.recall.terms import terms

# The score that each kind of text has to reach, before what the crowd adds.
PROMPT, LINE, FILE, COMMAND, FAILURE = 65, 85, 50, 110, 115
# A share of the fifth best score is added, which grows with the journal and with a busy topic.
CROWD, CROWD_PLACE = 0.35, 5
NEAR_BEST = 0.8  # of the best score, under which a further match is left out
PASSAGE = 30  # terms. Words further apart than this do not add up
LENGTH = 0.4  # the power by which a text of more than one passage has to score more
SHORTLIST = 20


class Match:
    def __init__(self, number: str, score: float, why: str) -> None:
        self.number, self.score, self.why = number, score, why


def by_words(
    index: Table, text: str, bar: float, sure: dict[str, str] | None = None
) -> list[Match]:
    """Those in `sure`, each with its reason, start at the bar, and their words only rank them."""
    found = terms(text)
    sure = {number: why for number, why in (sure or {}).items() if number not in index.barred}
    weights = {term: _weights(index, term) for term in dict.fromkeys(found)}
    totals: dict[str, int] = {}
    for holders in weights.values():
        for number, weight in holders.items():
            totals[number] = totals.get(number, 0) + weight
    starts = range(0, max(1, len(found) - PASSAGE // 2), PASSAGE // 2)
    passages = [set(found[start : start + PASSAGE]) for start in starts]
    scored = {}
    for number in [*sorted(totals, key=totals.__getitem__, reverse=True)[:SHORTLIST], *sure]:
        held = {term: holders[number] for term, holders in weights.items() if number in holders}
        scored[number] = max(_shared(held, passage) for passage in passages)
    crowd = sorted((score for score, _ in scored.values()), reverse=True)[CROWD_PLACE - 1 :]
    bar += CROWD * max(crowd, default=0)
    bar *= max(1, len(weights) / PASSAGE) ** LENGTH
    matches = [Match(number, scored[number][0] + bar, why) for number, why in sure.items()]
    for number, (score, shared) in scored.items():
        if score >= bar and set(shared).difference(index.get("everyday").split()):
            why = f"{score} points of {bar:.0f} for: {', '.join(shared)}"
            matches.append(Match(number, score, why))
    return best(index, matches)


def best(index: Table, found: list[Match]) -> list[Match]:
    """Among equals, the memory of more worth."""
    order = index.get("order") if len(found) > 1 else ""
    found = sorted(found, key=lambda match: (-match.score, order.find(f" {match.number} ")))
    return [match for match in found if match.score >= NEAR_BEST * found[0].score]


def _weights(index: Table, term: str) -> dict[str, int]:
    listed = index.get(f"word {term}").split()
    weights = dict(zip(listed[::2], map(int, listed[1::2]), strict=True))
    for number in index.barred.intersection(weights) if index.barred else ():
        del weights[number]
    return weights


def _shared(held: dict[str, int], passage: set[str]) -> tuple[int, list[str]]:
    shared = [term for term in held if term in passage]
    return sum(held[term] for term in shared), shared
