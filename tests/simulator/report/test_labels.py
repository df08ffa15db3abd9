import warnings
from pathlib import Path

import pandas as pd
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager
from matplotlib.text import Text

from recloop.report.figures import in_turn, render_all
from recloop.report.style import panels
from samples import quick, random_log

HOSTILE = ["=1*1", "$\\x$", "[/bold]<script>", "_hidden"]


def test_a_users_labels_stay_text():
    models = {name: {"type": "popular"} for name in HOSTILE}
    results = quick(random_log(0), HOSTILE, models=models, name="../a", out=True)
    assert results.folder.parent == Path("outputs")
    assert "'=1*1" in set(pd.read_csv(results.folder / "summary.csv")["arm"])
    assert all(name in str(results) for name in HOSTILE)
    legend = [text.get_text() for text in results.plot().legends[0].get_texts()]
    assert set(HOSTILE) <= set(legend)


def test_printed_results_hold_no_control_codes(cli):
    results = quick(random_log(0), ["a\x1bz"], models={"a\x1bz": {"type": "popular"}}, out="here")
    for text in (str(results), cli("report", "here", "--latex")[1]):
        assert "organic" in text
        assert "\x1b" not in text


@pytest.fixture
def install_font(monkeypatch):
    """A machine with only matplotlib's own font. The function adds one with these characters."""
    own = [font for font in font_manager.fontManager.ttflist if font.name == "DejaVu Sans"]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", own)
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: map(str, Path.cwd().glob("*.ttf")))

    def install(family, characters):
        pen = TTGlyphPen(None)
        pen.moveTo((100, 0))
        pen.lineTo((500, 800))
        pen.lineTo((900, 0))
        pen.closePath()
        glyphs = dict.fromkeys([".notdef", "triangle"], pen.glyph())
        font = FontBuilder(1000)
        font.setupGlyphOrder(list(glyphs))
        font.setupCharacterMap(dict.fromkeys(map(ord, characters), "triangle"))
        font.setupGlyf(glyphs)
        font.setupHorizontalMetrics(dict.fromkeys(glyphs, (1000, 100)))
        font.setupHorizontalHeader(ascent=800, descent=-200)
        font.setupNameTable({"familyName": family, "styleName": "Regular", "psName": family})
        font.setupOS2()
        font.setupPost()
        font.save(f"{family}.ttf")

    return install


def drawn_text():
    """All the text in a figure that has a user's labels in its title, ticks and legend."""
    with panels(1, "映画") as (figure, [panel]):
        panel.plot([0, 1], gid="人気")
        panel.set_xticks([0, 1], ["東京", "서울"])
    with warnings.catch_warnings(action="error", category=UserWarning):  # of a missing glyph
        list(render_all([("labels", lambda: figure)], in_turn))
    return "\n".join(text.get_text() for text in figure.findobj(Text))


def test_labels_are_drawn_in_whichever_installed_fonts_have_their_script(install_font):
    install_font("Kanji", "映画人気東京")
    install_font("Hangul", "서울")
    text = drawn_text()
    assert {"映画", "人気", "東京", "서울"} <= set(text.split())
    assert "No installed font" not in text


def test_labels_that_no_font_has_can_still_be_told_apart(install_font):
    text = drawn_text()
    assert {r"\u6620\u753b", r"\u4eba\u6c17", r"\u6771\u4eac", r"\uc11c\uc6b8"} <= set(text.split())
    assert "No installed font" in text
