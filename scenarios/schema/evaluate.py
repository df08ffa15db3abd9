"""What a scenario says about the one-shot study."""

from typing import Any, Literal

from pydantic import Field

from recloop.options import Options


class EvaluateOptions(Options):
    """The one-shot study of `recloop evaluate`. The loop does not read these."""

    form: Literal["lists", "engagement"] = Field(
        "lists", description="Top-k lists, or a prediction for each held-out pair"
    )
    split: Literal["random", "time", "user-time"] = Field(
        "random", description="Hold out any events, the log's last, or each user's last"
    )
    test_share: float = Field(0.2, gt=0, lt=1, description="Share of events that is held out")
    positive_rating: float | None = Field(
        None, description="To predict engagement: a rating below this counts as ignored"
    )
    in_sample: bool = Field(
        False, description="Also test lists on the training data, only to match a paper that did"
    )
    in_sample_min_rating: dict[str, float] = Field(
        {}, description="By arm: a further rating filter for its in-sample row"
    )
    tune: dict[str, Any] = Field(
        {}, description="Options of models, each with the values to try on a validation split"
    )
    tune_by: Literal["precision", "recall", "ndcg", "pr_auc", "rce"] | None = Field(
        None, description="What tuning maximises: precision or pr_auc, unless set"
    )
    published: Literal["klimashevskaia-2022", "elahi-2021"] | None = Field(
        None, description="The paper whose figures to print beside these"
    )
    notes: list[str] = Field([], description="Sentences to print under the results")
