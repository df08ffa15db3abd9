"""What changes around the platform from round to round."""

from recloop.contracts import Audience, Feedback, Visit
from recloop.data.dataset import Dataset
from recloop.eligibility import Eligibility
from recloop.luck import Luck


class World:
    """Keeps track of who visits and of what each user has already seen."""

    def __init__(self, data: Dataset, audience: Audience, luck: Luck) -> None:
        self._audience = audience
        self._luck = luck
        self._eligibility = Eligibility.apart_from(data.matrix())

    def advance(self, number: int) -> Visit:
        luck = self._luck.at(number)
        return Visit(number, self._audience.visitors(luck), self._eligibility, luck)

    def remember(self, feedback: Feedback) -> None:
        # Liked or not: if rejected items stayed eligible, they would soon fill every list.
        self._eligibility = self._eligibility.without(feedback.looked)
