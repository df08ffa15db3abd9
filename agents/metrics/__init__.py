"""Metrics that follow each user over a run. A scenario asks for them with `track`."""

METRICS = {
    "homogenisation": "homogenisation:Homogenisation",
    "taste_shift": "genre_mix:TasteShift",
    "taste_gap": "genre_mix:TasteGap",
}
