"""What a listener keeps in mind from one clause to the next."""

from dataclasses import dataclass, field

from scenegauge.suites.grounding.sentences.account import Account, Steps
from scenegauge.suites.grounding.sentences.clauses import SpokenClause
from scenegauge.suites.grounding.sentences.tree import Thing
from scenegauge.suites.grounding.sentences.vocabulary import SceneVocabulary


@dataclass(slots=True)
class Discourse:
    vocabulary: SceneVocabulary
    account: Account
    target: Thing | None = None
    unread: list[str] = field(default_factory=list)
    topics: list[Thing] = field(default_factory=list)  # objects brought up, which "it" may mean
    last: Steps = field(default_factory=list)  # the place that was named last, in whatever way
    last_was_denied: bool = False
    aside: Steps = field(default_factory=list)  # where the speaker is, or the target is to be put
    is_corrected: bool = False  # a correction was announced, and its place is still to come
    is_story: bool = False  # the sentence has told of the past, so "put" is no order
    is_search: bool = False  # it tells where to look, so "then" offers another place

    def pass_over(self, clause: SpokenClause) -> None:
        self.unread.append(" ".join(clause.words))
