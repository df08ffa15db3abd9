"""What each fix costs, and which to take, in a table and in words."""

from collections.abc import Mapping
from math import inf, isnan
from typing import Any

import numpy as np

from recloop.report.sections import Section
from recloop.report.sentences import number
from recloop.results.cases import CONTROL, model_of
from recloop.results.costs import OVER, UNKNOWN, UNSURE, takes_anything, unit_of
from recloop.results.results import Results
from recloop.results.tradeoff import best, budget_of, choices

UNITS = {
    "value": "the value that the lists bring",
    "list_events": "the engagements that the lists bring",
    "events": "all engagement",
}
_VERDICTS = {"within": "within", "unsure": "may not be", "over": "over", "unknown": "-"}

Row = Mapping[Any, Any]


def has_a_choice(results: Results) -> bool:
    """Whether a platform has more than one recommender to choose from, at some point."""
    return any(sum(case.arm != CONTROL for case in choice.cases) > 1 for choice in choices(results))


def cost_section(results: Results, room: int, mark: str = "") -> Section | None:
    """A row for each case that is held against another, or for `room` of them."""
    if not has_a_choice(results):
        return None
    table = results.trade_off()
    table = table[table["possible"] & (table["case"] != table["against"]) & table["cost"].notna()]
    if table.empty:
        return None
    shown = table.iloc[np.linspace(0, len(table) - 1, min(room, len(table))).round().astype(int)]
    offline = bool(table["offline_loss"].notna().any())
    rows = [
        [
            ", ".join(filter(None, [row["case"], row["where"]])),
            row["against"],
            _VERDICTS[row["budget"]],
            number(row["change"], "+.3f"),
            number(row["cost"], "z.1%"),
            _span(row["cost_low"], row["cost_high"]),
            _span(row["cost_best"], row["cost_worst"]),
            number(row["engagement"], "+.1%"),
            *[number(row["offline_loss"], "z.1%")] * offline,
        ]
        for row in shown.to_dict("records")
    ]
    headers = ["fix", "against", f"{_share(budget_of(results))} budget", "gini", f"cost{mark}"]
    headers += ["interval", "plausible", f"engaged{mark}", *["offline"] * offline]
    key = [
        f"cost is the loss in {UNITS[unit_of(results)]}; below 0, it is a gain.",
        "interval is where 95% of repeats of the study would land.",
        _of_the_range(results),
        "engaged is the change in all engagement, browsing included.",
        *["offline is the loss in precision on held-out events, which favours hits."] * offline,
    ]
    if len(shown) < len(table):
        key.append(f"These are {len(shown)} of {len(table):,} rows; trade-off.csv has all.")
    unsure = shown[shown["budget"] == UNSURE].to_dict("records")
    remedies = [
        f"To settle {row['case']} would take {_remedy(row, budget_of(results))}." for row in unsure
    ]
    remedies = [] if results.experiment.grid else remedies  # of a sweep, only the pick's rival
    return Section("What each fix costs", [], headers, rows, 3, [*remedies, " ".join(key)])


def _of_the_range(results: Results) -> str:
    if unit_of(results) == "events":
        return "This folder is of 0.1.0, which had no plausible range, and whose costs ran too low."
    if results.open_run(results.experiment.cells[0].key).doubt is None:
        return "plausible is the same, since this audience is taken as it is."
    if any(log.get("trial") or log.get("propensities") for log in results.experiment.starting_logs):
        return "plausible adds the doubt about the audience that the trial leaves."
    return (
        "plausible adds the audiences that real answers from other platforms show to be possible; "
        "a trial of your own (data.trial) narrows it."
    )


def pick_sentences(results: Results) -> list[str]:
    """A heading, and a sentence for each setting of the data and the audience. Or nothing."""
    if not has_a_choice(results):
        return []
    budget = budget_of(results)
    picks, rivals = (
        {
            row["where"]: row
            for row in best(results, budget, "gini", "exposure", own).to_dict("records")
        }
        for own in (False, True)
    )
    if not (first := next(iter((picks | rivals).values()), None)):
        return []
    picking, reporting = (_seeds(first[name]) for name in ("picked_on", "reported_on"))
    return [
        f"The least bias for at most {_share(budget)} of {UNITS[unit_of(results)]} "
        f"(Gini picked on {picking}, reported on {reporting}):",
        *(
            f"At {where}: " * bool(where)
            + _sentence(picks.get(where))
            + _rival(picks.get(where), rival, budget)
            for where, rival in rivals.items()
        ),
    ]


def cost_notes(results: Results) -> list[str]:
    """Why a cost, or a pick, is missing."""
    if not has_a_choice(results) and not any("+" in arm for arm in results.arms):
        return []
    table, cells = results.trade_off().query("possible"), results.experiment.cells
    models = dict.fromkeys(map(model_of, table.loc[table["against"] == "", "arm"]))
    notes = [f"To see what its fixes cost, add the arm {model}." for model in models]
    if any(takes_anything(results, cell) for cell in cells):
        return [*notes, 'With choice = "rank", users take from any list, so no fix has a cost.']
    if ((table["budget"] == UNKNOWN) & (table["against"] != "")).any():
        notes.append("Where the lists bring nothing, as at adoption 0, no fix has a cost.")
    elif results.scenario["baseline"] != CONTROL and (table["budget"] == OVER).all():
        notes.append("Against this baseline, every choice is over the budget.")
    return notes


def _sentence(pick: Row | None) -> str:
    if pick is None:
        return "None is surely within the budget."
    gini = number(pick["value"])
    if pick["case"] == pick["against"]:
        return (
            f"{pick['case']}, at exposure Gini {gini}. Costs are measured from it, "
            "and no other that is surely within the budget has less bias."
        )
    low, high = pick["change_low"], pick["change_high"]
    ends = "" if isnan(low) else f" ({low:+.3f} to {high:+.3f})"
    warning = "" if pick["held"] else " On the reporting seeds alone it costs more than the budget."
    return (
        f"{pick['case']}. Against {pick['against']}, exposure Gini changes by "
        f"{pick['change']:+.3f}{ends} to {gini}, and it {_costs(pick)}.{warning}"
    )


def _rival(pick: Row | None, rival: Row, budget: float) -> str:
    """Of the least biased that is not surely over the budget, if that is another."""
    if rival["budget"] != UNSURE or (pick and not rival["value"] < pick["value"]):
        return ""
    return (
        f" {rival['case']}, at {number(rival['value'])}, may not be within the budget: "
        f"against {rival['against']}, it {_costs(rival)}. "
        f"To tell would take {_remedy(rival, budget)}."
    )


def _remedy(row: Row, budget: float) -> str:
    pairs, slots = row["trial_pairs"], row["test_slots"]
    noise, gap = row["cost_high"] - row["cost"], abs(row["cost"] - budget)
    needs = [f"a trial of about {pairs:,.0f} random pairs"] * (0 < pairs < inf)
    if not pairs > 0 or noise > gap / 2:
        needs.insert(0, "more seeds")
    if not pairs > 0 or noise > gap:
        return " and ".join(needs)
    test = f"a live test of the two, on at least {slots:,.0f} slots each"
    if pairs == inf:
        return f"{test}; no trial of random pairs would"
    return f"{' and '.join(needs)}, or {test}"


def _costs(row: Row) -> str:
    loss = row["offline_loss"]
    offline = "" if isnan(loss) else f"; offline, {loss:z.1%} of precision"
    plausible = _span(row["cost_best"], row["cost_worst"])
    return f"costs {row['cost']:z.1%} (plausibly {plausible}{offline})"


def _span(low: float, high: float) -> str:
    return "-" if isnan(low) else f"{low * 100:z.1f} to {high:z.1%}"


def _share(budget: float) -> str:
    return f"{budget * 100:g}%"


def _seeds(seeds: list[int]) -> str:
    return f"seed {seeds[0]}" if len(seeds) == 1 else f"seeds {seeds[0]} to {seeds[-1]}"
