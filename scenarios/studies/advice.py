"""What a log shows that its scenario does not model, and what to set."""

import numpy as np

from recloop.catalogue import FOREVER
from recloop.scenarios.schema.scenario import Scenario
from recloop.scenarios.studies.setting import Setting
from recloop.turnover import first_seen

_HEAVY_REPEATS = 0.2
_HEAVY_TURNOVER = 0.3


def advice(scenario: Scenario, setting: Setting) -> list[str]:
    if setting.items is None:
        return []
    data, notes = setting.start, []
    repeats = data.repeats / len(data.events)
    if repeats > _HEAVY_REPEATS and not scenario.audience.repeats:
        notes.append(
            f"{repeats:.0%} of this log's events are repeats, and this run has none. "
            "To model them, set audience.repeats=true."
        )
    times = data.events.times
    fixed = not setting.items.new.any() and (setting.items.last_round == FOREVER).all()
    if times is not None and fixed:
        cut = times[len(times) * 4 // 5]
        share = np.mean(first_seen(data)[data.events.items[len(times) * 4 // 5 :]] >= cut)
        if share > _HEAVY_TURNOVER and times[0] < cut:
            notes.append(
                f"{share:.0%} of the last fifth of this log is on items that were new, and this "
                "run's catalogue is fixed. To model turnover, set catalogue.lifetime, or round "
                "and catalogue.replay_from."
            )
    return notes
