"""Word clouds by language."""

from collections.abc import Mapping

from matplotlib.figure import Figure
from wordcloud import WordCloud

from recloop.report.fonts import characters_of, installed_fonts
from recloop.report.sentences import plural
from recloop.report.style import data_label, panels
from recloop.results.results import Results

_WIDTH, _HEIGHT = 800, 520


def word_clouds(results: Results) -> Figure:
    data = results.experiment.data
    title = f"{data_label(data)}: words by tf-idf"
    with panels(len(data["words"]), title, columns=2, size=(3.6, 2.7)) as (figure, axes):
        for panel, (language, words) in zip(axes, data["words"].items(), strict=True):
            font, drawable = _best_font(words)
            panel.set(title=language, xticks=[], yticks=[], xlim=(0, _WIDTH), ylim=(_HEIGHT, 0))
            panel.set_aspect("equal")
            panel.spines[:].set(visible=True, color="#d0d0d0")
            if len(drawable) < len(words):
                missing = plural(len(words) - len(drawable), "word")
                panel.set_xlabel(f"No installed font can draw {missing}", fontsize=8)
            if drawable:
                cloud = WordCloud(
                    font,
                    _WIDTH,
                    _HEIGHT,
                    margin=18,
                    prefer_horizontal=1,
                    max_font_size=_HEIGHT // 7,
                    background_color="white",
                    random_state=0,
                    color_func=lambda *_, **__: "#0b4a75",
                )
                panel.imshow(cloud.generate_from_frequencies(drawable).to_array())
    return figure


def _best_font(words: Mapping[str, float]) -> tuple[str, dict[str, float]]:
    """The installed font that can draw the most of the words, and those words."""
    best: tuple[str, dict[str, float]] = "", {}
    for font in installed_fonts():
        known = characters_of(font.fname)
        drawable = {word: weight for word, weight in words.items() if known.issuperset(word)}
        if len(drawable) > len(best[1]):
            best = font.fname, drawable
        if len(drawable) == len(words):
            break
    return best
