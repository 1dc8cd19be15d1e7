"""What a consolidation run did."""

from dataclasses import dataclass, field

from journal.models.report import ModelReport


@dataclass
class RunReport(ModelReport):
    sessions: set[str] = field(default_factory=set)
    digests: int = 0
    cues: int = 0  # memories that got them
    guards: int = 0  # that were proposed
