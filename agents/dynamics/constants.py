"""Every constant of the dynamics, with its reason. A change to any of them moves the numbers."""

DEFAULT_HORIZON = 0.2
"""The share of the log, counted from its end, whose duration a run covers by default."""

STRAYS = 0.05
"""The share of events at either end of a log that may be misdated."""

# A log with times. Lengths are in stretches, each of which holds a tenth of its events.

STRETCHES = 10
"""With shorter ones, redrawing each life so often flattens the differences between them."""
DONOR_STRETCHES = 4
"""The last of them, whose lives are resampled. Fewer follow a trend faster, and noise too."""
NEAREST_DONORS = 4
"""A unit draws among this many. At the very top, that is about one from each stretch."""
FADING = 0.5
"""What an event counts for in a unit's recent activity, for each stretch that has passed."""
LONGEST_SILENCE = STRETCHES
"""The log cannot show a return after longer than itself, so nobody makes one."""
LAPSE = 2
"""A user counts as active for this long after a visit: as long as the default horizon."""
ATTENTION_SPAN = 0.5
"""How long an event of an item's drawn life keeps attention on it."""
SPENT = 1 / 20
"""An item retires once it can expect under this share of its mean rate in the log."""

# A log with no times.

STEADY_ROUND = 0.01
"""The share of the log's events that a round brings. The default 20 rounds then add a fifth."""

MOST_EVENTS, MOST_NEWCOMERS, MOST_LOGS = 200_000_000, 20_000_000, 100
"""A horizon that would bring more, or more than this many times the log, is refused."""
