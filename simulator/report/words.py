"""Word clouds by language."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from matplotlib import font_manager
from matplotlib.figure import Figure
from wordcloud import WordCloud

from recloop.report.style import data_label, panels

if TYPE_CHECKING:
    from recloop.results.results import Results


def word_clouds(results: "Results") -> Figure:
    data = results.experiment.data
    with panels(len(data["words"]), f"{data_label(data)}: words by tf-idf", columns=2) as (
        figure,
        axes,
    ):
        for panel, (language, words) in zip(axes, data["words"].items(), strict=True):
            font, drawable = _best_font(words)
            panel.set_title(
                language
                if len(drawable) == len(words)
                else f"{language} (no installed font has every word)"
            )
            panel.set_axis_off()
            if drawable:
                cloud = WordCloud(
                    font,
                    800,
                    600,
                    background_color="white",
                    random_state=0,
                    color_func=lambda *_, **__: "#0b4a75",
                )
                panel.imshow(cloud.generate_from_frequencies(drawable).to_array())
    return figure


def _best_font(words: Mapping[str, float]) -> tuple[str, dict[str, float]]:
    """The installed font that can draw the most of the words, and those words."""
    best: tuple[str, dict[str, float]] = "", {}
    others = sorted(
        {font.fname for font in font_manager.fontManager.ttflist if "LastResort" not in font.fname}
    )
    for path in (font_manager.findfont("DejaVu Sans"), *others):
        known = font_manager.get_font(path).get_charmap()
        drawable = {
            word: weight
            for word, weight in words.items()
            if all(ord(letter) in known for letter in word)
        }
        if len(drawable) > len(best[1]):
            best = str(path), drawable
        if len(drawable) == len(words):
            break
    return best
