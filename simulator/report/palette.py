"""How each arm is drawn, and what each measure is called, in figures and in the report alike."""

from collections.abc import Sequence
from typing import Any

from recloop.results.cases import CONTROL, Case

# Okabe and Ito's palette and two of Tol's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#882255", "#999933")
_DASHES = ("-", "-.", ":")
_MARKERS = {"-": "o", "-.": "s", ":": "^", "--": "D"}
RAW: dict[str, Any] = {"color": "#b5b5b5", "linewidth": 4.5, "zorder": 1, "solid_capstyle": "round"}

METRIC_NAMES = {
    "gini": "Gini",
    "entropy": "Entropy",
    "entropy_bits": "Entropy in bits",
    "tail_share": "Tail share",
    "coverage": "Coverage",
    "aplt": "Mid and tail share (APLT)",
    "aclt": "Mid and tail coverage (ACLT)",
    "arp": "Mean popularity (ARP)",
    "upd": "Miscalibration (UPD)",
    "upd_distance": "UPD as a distance",
    "utility": "Utility",
}
POPULATION_NAMES = {
    "active_users": "Active users",
    "active_creators": "Active creators",
    "new_user_share": "Share of engagement by new users",
    "new_item_share": "Share of engagement on new items",
    "retention": "Retention of the starting users",
}
METRIC_NAMES |= POPULATION_NAMES
BASIS_NAMES = {"exposure": "exposure", "engagement": "engagement", "total": "the whole log"}


def arm_styles(arms: Sequence[str]) -> dict[str, dict[str, Any]]:
    """A colour and a dash for each arm. The control is dashed black."""
    others = [arm for arm in arms if arm != CONTROL]
    styles = {
        arm: {
            "color": _COLOURS[place % len(_COLOURS)],
            "linestyle": _DASHES[place // len(_COLOURS) % len(_DASHES)],
        }
        for place, arm in enumerate(others)
    }
    return styles | {CONTROL: {"color": "#000000", "linestyle": "--"}}


def dot_styles(arms: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Where there is no line to dash, arms of one colour differ in their marker."""
    return {
        arm: {"color": style["color"], "marker": _MARKERS[style["linestyle"]], "ls": "", "ms": 4.5}
        for arm, style in arm_styles(arms).items()
    }


def case_styles(cases: Sequence[Case], arms: Sequence[str]) -> dict[str, dict[str, Any]]:
    """By label: the arm's style, from pale in its first case to full in its last."""
    styles, by_arm = {}, arm_styles(arms)
    for arm in arms:
        own = [case for case in cases if case.arm == arm]
        for place, case in enumerate(own):
            pale = 0.7 * (len(own) - 1 - place) / max(len(own) - 1, 2)
            full = bytes.fromhex(by_arm[arm]["color"][1:])
            colour = bytes(round(255 * pale + (1 - pale) * part) for part in full)
            styles[case.label] = by_arm[arm] | {"color": f"#{colour.hex().upper()}"}
    return styles


def metric_name(metric: str) -> str:
    return METRIC_NAMES.get(metric, metric.replace("_", " ").capitalize())


def measure_name(metric: str, basis: str) -> str:
    return POPULATION_NAMES.get(metric) or f"{metric_name(metric)} of {BASIS_NAMES[basis]}"
