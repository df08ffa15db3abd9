"""Every constant of the audience, with its reason. A change to any of them moves the numbers."""

# What is assumed about users, which a log cannot show. Those down to `HIDDEN_TASTE` were chosen
# against the real answers of Yahoo! R3 and KuaiRec together; see docs/costs.md.

APPEAL = 1.15
"""Twice the log odds of liking for a unit of log popularity."""
BREADTH = 1.5
"""The log odds for a unit of breadth: of how much lighter an item's users are than is usual."""
LENIENCY = 0.8
"""The log odds for a unit of log activity: a long history comes mostly of liking more."""
LIKE_RATE, LOWEST_LIKE_RATE = 0.1, 0.002
"""Of what users come across, beyond their log. Below the lowest, a visit takes too many pages."""
LIKE_RATE_IN_TIME = 0.15
"""The least where items come and go: with few of them live, users would not find their fill."""
LATENT_WEIGHT, WALK_WEIGHT = 0.12, 0.24
"""Of the two families in the blend."""
HIDDEN_TASTE = 0.5
"""The standard deviation of the taste that a log does not show, as a share of that of the rest."""
MOST_LIFT = 5.0
"""Taste makes an item at most this many times as easy to come across, which keeps draws cheap."""
POSITION_BIAS = 1.0
"""The discount of NDCG, which Zhu et al. (2021) also take for the chance of a look."""
REPOST_TYPES = ("retweet", "quote", "repost", "share", "rt")
"""The engagement types that pass a post on to the user's followers."""

# How far those may be off, as standard deviations.

LEVEL_DOUBT, KNOWN_LEVEL_DOUBT, UNKNOWN_LEVEL_DOUBT = 0.5, 0.1, 1.5
"""Of the log odds of the like rate: as assumed, as logged, and as a trial starts from."""
POPULARITY_DOUBT, HEAD_DOUBT, BREADTH_DOUBT, LENIENCY_DOUBT = 0.25, 0.3, 1.4, 0.45
"""The root mean square of how far those data sets' own slopes are from the defaults."""
TASTE_DOUBT, LEAST_TASTE_DOUBT = 1.0, 0.5
"""The same as a share of the fitted strength, and a floor for a log that shows no taste."""
ITEM_DOUBT = 0.4
"""Of an item's log odds, beyond all that its signs give. Both data sets have about this much."""
ITEM_MIXES = 32
"""Random mixes that stand for all items' doubts, whose size they keep to within about an eighth."""

# Real answers.

BREADTH_PRIOR_EVENTS = 10
"""An item's breadth is pulled towards none, as if by this many more events."""
PRIOR_PAIRS, FEW_ENGAGEMENTS = 30, 100
"""A trial's like rate is pulled to the default by this many pairs; with fewer likes it is small."""
LIKES_SAMPLED = 400_000
"""Pairs of `data.likes` by which browsing is fitted to them."""
ROOM_FOR_ANSWERS = 4
"""How many times `MOST_LIFT` a pair may weigh in browsing, once its real answer is counted."""
RATE_EVENTS, RATE_RUNS = 3000, 10
"""The engagements that measure the control's rate to 2%, and the most runs spent on them."""
MOST_RANKED = 2_000_000
"""Impressions from which position bias is fitted. More would only take longer."""
CLEAR_BIAS, WIDEST_BIAS_ERROR = 3, 0.25
"""A fitted position bias counts if it is this many standard errors, each no more than this."""

# The fit.

HELD_OUT = 0.2
"""The end of each history that the fit learns to predict: the field's usual test share."""
FEWEST_HELD_OUT = 20
"""With fewer held-out events, plain popularity is the better guess."""
MOST_SCORED = 10_000
"""Held-out events by which the strength of taste is chosen. More would only take longer."""
STRONGEST_TASTE = 50.0
"""The end of the search for that strength, by which liking is all but 0 or 1."""
UNSEEN_ITEM_EVENTS = 0.5
"""What an item with no events counts as, so that it can still be come across."""

# The popularity forecast.

RECENT = 0.25
"""The share of a history, or of the log, that counts as recent: as long as the held-out part."""
FORECAST_PRIOR = (1.0, -2.0, -2.0, 0.0, 0.0)
"""Plain popularity: the exponent, the log weights of the two recent counts, and two log offsets."""
FORECAST_PULL = (2, 0.1, 0.1, 0.1, 0.1)
"""A weak pull towards that prior, which settles a log too small to decide."""
FORECAST_BOUNDS = ((0, 2), (-5, 3), (-5, 3), (-5, 5), (-5, 5))
"""Wide enough to hold any plausible fit, and there to keep the search finite."""
WIDEST_NOISE = 2.0
"""The most that log visibility may deviate. With more, a seed's luck would pick the hits."""
NOISE_UNITS = 20_000
"""A small catalogue is repeated up to this size, so that its draws of noise average out."""

# Calibrating visibility.

SAMPLE_USERS, SAMPLE_ITEMS = 1000, 2000
"""The sample on which it is balanced, whose table of likings stays small for any log."""
BALANCING_STEPS = 3
"""Of iterative proportional fitting. All but the last also correct the like rate."""
DEPLETION_TRIALS, TRIAL_EVENTS = 3, 40_000
"""Trial runs that measure how far hits run out, each long enough for a steady Gini."""
FEWEST_TRIAL_EVENTS = 1000
"""With fewer, a trial's Gini is mostly noise."""
TILT_STEP, LEAST_SLOPE, MOST_TILT = 0.1, 0.01, 0.3
"""The step that finds Gini's slope, the slope too flat to steer by, and a cap on the tilt."""

# Latent tastes.

FACTORS = 32
"""As many as `als` and `bpr` have by default, so that the truth is no simpler than the models."""
PENALTY, LEARNING_RATE = 3.0, 0.08
"""The L2 penalty for each vector and pass, and the first step size, which falls to 0."""
STEPS, FEWEST_PASSES, MOST_PASSES = 15_000_000, 4, 80
"""Steps in all, so that a small log gets many passes, a large one few, and both take seconds."""

# Random-walk tastes.

WALK_ITEM_PRIOR, WALK_USER_PRIOR = 10, 2
"""Added to each item's and user's count, since walks from few events are mostly chance."""
UNWALKED = 0.2
"""The share of walks that end anywhere, by popularity, which keeps the logarithm finite."""
WALK_PASSES, WALK_SPARE_FACTORS = 6, 16
"""Of subspace iteration, and the further vectors that help the kept ones to converge."""

# Neighbourhood tastes.

NEIGHBOURS = 50
"""Kept for each item, so that the table of cosines grows only with the catalogue."""
SHRINKAGE = 5
"""Added to each item's count, since an overlap between two rare items is mostly chance."""
CLOSENESS_SCALE = 0.2
"""Brings the log of relative closeness to about -1 to 1, the scale of latent affinity."""

# Ratings and types of engagement.

RATING_PRIOR_EVENTS, TYPE_PRIOR_EVENTS = 5, 10
"""A mean or a share of few events is pulled towards everyone's, as if by this many more."""
RATING_QUANTILES = 1000
"""Finer than any rating scale."""

# Fitted dynamics.

PATIENCE, SPARE_PAGES = 3, 2
"""A visitor gives up after this many times the pages that a typical one would need, and these."""
PICKS_A_PAGE = 0.5
"""About what a page brings, where one item at most is taken from it."""
TRIADS_SAMPLED = 1000
"""Ties from which the share that goes to friends of friends is fitted, to within a few points."""
FAINTEST = 1 / 20
"""However little attention an item gets, its appeal is that of this share of a typical item's."""

# Browsing. These bound the work, and leave the distribution of the draws as it is.

BROWSE_PASSES, PROPOSALS_A_SLOT = 12, 4
"""Two passes fill most pages. Users left short get an exact draw."""
LONG_PASS = 1000
"""Proposals in each further pass, which in a large catalogue are cheaper than the exact draw."""
MIX_ATTEMPTS = 12
"""Tries at an eligible item from a feed or a history, after which a slot keeps its own."""
FILLED_AT_ONCE = 0.85
"""Each draw of pages is deep enough for about this share of the visitors who want more."""
ITEMS_A_SLOT = 25
"""With fewer live items than this for each slot of a long visit, the exact draw is the cheaper."""
MOST_PAGES, MOST_PAGES_A_VISIT = 500, 5000
"""Stops a visitor who seeks more engagements than they can find."""
