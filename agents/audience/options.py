"""What a scenario says about its audience."""

from pydantic import Field

from recloop.options import Options


class AudienceOptions(Options):
    """What is assumed about the users. Their tastes are fitted to the starting log."""

    adoption: float = Field(0.5, ge=0, le=1, description="Chance that a visitor follows the list")
    visiting: float = Field(1.0, gt=0, le=1, description="Share of users who visit in a round")
    position_bias: float = Field(
        1.0, ge=0, le=20, description="b: rank r is looked at with chance 1 / log2(1 + r)^b"
    )
    like_rate: float = Field(
        0.3, ge=0.01, le=0.9, description="Share of the items that users find alone which they like"
    )
    # In MovieLens, the log odds of 4 or 5 stars rise by about 0.4 = appeal / 2 for each log event.
    appeal: float = Field(
        0.8, ge=0, le=1, description="How far popularity comes from being liked, not being seen"
    )
