"""What a scenario says about its audience."""

from typing import Any, Literal, Self

from pydantic import Field

from recloop.agents.audience.constants import APPEAL, LOWEST_LIKE_RATE, POSITION_BIAS
from recloop.options import Options


class AudienceOptions(Options):
    """What is assumed about the users. Their tastes are fitted to the starting log."""

    type: Any = Field(None, description='An audience of your own, as "module:Class"')
    code_digest: str | None = None
    adoption: float = Field(
        0.5, ge=0, le=1, description="Share of pages that visitors take from the recommender"
    )
    visiting: float = Field(
        1.0, gt=0, le=1, description="Share of users who visit in a round, or of a fitted activity"
    )
    truth: Literal["blend", "factors", "neighbours"] = Field(
        "blend", description="Taste as a blend with a hidden part, or as one family alone"
    )
    choice: Literal["clicks", "logit", "rank"] = Field(
        "clicks", description="Independent clicks, one pick by logit, or one pick by rank alone"
    )
    position_bias: float | None = Field(
        None,
        ge=0,
        le=20,
        description="b: rank r is looked at with chance 1 / log2(1 + r)^b. "
        f"Unset: as logged ranks show, or else {POSITION_BIAS:g}",
    )
    rank_decay: float = Field(
        0.5,
        ge=0,
        le=20,
        description='a: with choice "rank", r is picked in proportion to exp(-a r)',
    )
    like_rate: float | None = Field(
        None,
        ge=LOWEST_LIKE_RATE,
        le=0.9,
        description="Share of the items that users find alone which they like. "
        "Unset: by the log's density, and any trial or impressions",
    )
    appeal: float | None = Field(
        None,
        ge=0,
        le=3,
        description="How far popularity comes from being liked, not being seen. "
        f"Unset: as a trial shows, or else {APPEAL:g}",
    )
    drift: float = Field(
        0.0, ge=0, le=1, description="How far each engagement pulls taste towards the item"
    )
    repeats: bool | None = Field(
        None,
        description="Let lists offer what users have had. Unset: with fitted dynamics, users go "
        "back by themselves, as in the log",
    )
    feed: float = Field(
        0.5, ge=0, le=1, description="Share of browsing that is among people whom the user follows"
    )
    follow_rate: float = Field(
        0.05, ge=0, le=1, description="Chance that engaging with a stranger's post brings a follow"
    )

    def for_people(self) -> Self:
        """The options for choosing whom to follow: nobody is followed twice."""
        return self.model_copy(update={"repeats": False})


FITTED_WITH = {"truth", "choice", "like_rate", "appeal", "repeats"}
"""The options that the fit depends on."""
