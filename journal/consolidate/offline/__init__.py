"""The extractor that needs no model. It keeps only what the person plainly asked to have kept."""

from collections.abc import Sequence

from msgspec.structs import replace

from journal.consolidate.candidates import Extraction
from journal.consolidate.offline.statements import find_statements
from journal.consolidate.offline.summary import summarise
from journal.consolidate.offline.techniques import find_techniques, same_technique
from journal.store.records import Turn

__all__ = ["extract", "same_technique"]


def extract(turns: Sequence[Turn]) -> Extraction:
    """What one session's redacted turns of one day hold."""
    whole: list[Turn] = []
    for turn in turns:
        # A paste or a code fence can run on into a long turn's next part.
        if turn.part and whole and whole[-1].id == turn.id:
            whole[-1] = replace(whole[-1], text=whole[-1].text + turn.text)
        else:
            whole.append(turn)
    return Extraction(summarise(whole), [*find_statements(whole), *find_techniques(whole)])
