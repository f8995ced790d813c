from ...models.tagger.reading import Polarity
from ..events import TaggedReview
from ..store.interface import key


def user_contribution(
    review: TaggedReview, verdicts: dict[str, Polarity]
) -> tuple[list[tuple[str, str]], list[str]]:
    return [], [key("user", review.user_id or "")]
