"""The answer that a report opens with: who amplifies bias, and by how much."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import isnan

from recloop.report.headline import Headline
from recloop.report.sentences import VERBS, listed
from recloop.results.cases import CONTROL, describe
from recloop.results.results import Results


def verdict_sentences(lines: Sequence[Headline]) -> list[str]:
    """One for each verdict that some arms always get, then one for each arm that gets several."""
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for line in lines:
        if line.arm != CONTROL:
            tallies[line.arm][line.verdict] += 1
    if all(len(line.case.cells) == 1 for line in lines):
        return ["One seed gives no verdict. Use at least two."]
    sentences: list[str] = []

    def does(verdict: str, several: bool, first: bool = True) -> str:
        return VERBS[verdict][several].format(
            "popularity bias" if first and not sentences else "it"
        )

    for verdict in VERBS:
        if arms := [arm for arm, tally in tallies.items() if set(tally) == {verdict}]:
            sentences.append(f"{listed(arms)} {does(verdict, len(arms) > 1)}.")
    mixed = {arm: tally for arm, tally in tallies.items() if len(tally) > 1}
    if len(mixed) > 2:
        bias = "it" if sentences else "popularity bias"
        return [*sentences, f"What {listed(list(mixed))} do to {bias} depends on the settings."]
    for arm, tally in mixed.items():
        first, *rest = (verdict for verdict in VERBS if verdict in tally)
        parts = [f"{does(first, False)} at {tally[first]:,} of {tally.total():,} settings"]
        parts += [f"{does(verdict, False, first=False)} at {tally[verdict]:,}" for verdict in rest]
        sentences.append(f"{arm} {listed(parts)}.")
    return sentences


def size_sentences(results: Results, lines: Sequence[Headline]) -> list[str]:
    """The two ends of the range, and what they are measured against."""
    known = [line for line in lines if line.arm != CONTROL and not isnan(line.change[0])]
    if not known:
        return []
    known.sort(key=lambda line: line.change[0])
    meaning = "Raw is the Gini that lists drawn by starting popularity would have."
    most, least = known[-1], known[0]
    sentences = [
        f"{_named(most)} {'gives' if most is least else 'concentrates its lists most, at'} an "
        f"exposure Gini of {most.gini:.3f} against {most.raw:.3f} for raw "
        f"({most.change[0]:+.3f})."
    ]
    if most is not least:
        sentences.append(
            f"{_named(least)} does so least, at {least.gini:.3f} ({least.change[0]:+.3f})."
        )
    level = results.experiment.level
    scale = f"Gini is 0 if every {level} is shown equally often, and nears 1 if a few take all."
    return [" ".join(sentences), f"{scale} {meaning}"]


def _named(line: Headline) -> str:
    return f"{line.arm} ({describe(line.case.values)})" if line.case.values else line.arm
