"""Fonts for labels in scripts that matplotlib's own font lacks."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, partial

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.font_manager import FontEntry, FontProperties
from matplotlib.text import Text
from matplotlib.ticker import Formatter

_NO_FONT = "No installed font has the characters shown as \\u codes. Install one, such as Noto."


def make_legible(figure: Figure) -> None:
    """Draw each character in an installed font that has it, or else write its code.

    matplotlib would draw an empty box, so that different labels look the same.
    """
    axes = [axis for panel in figure.axes for axis in (panel.xaxis, panel.yaxis)]
    for axis in axes:
        axis.get_ticklabels()  # which gives the ticks their text
    texts = figure.findobj(Text)
    used = {character for text in texts for character in text.get_text()} - {"\n"}
    missing = used - characters_of(font_manager.findfont(FontProperties()))
    if not missing:
        return
    families, missing = _families_for(missing)
    codes = {ord(character): ascii(character)[1:-1] for character in missing}
    for axis in axes:
        if any(missing.intersection(label.get_text()) for label in axis.get_ticklabels()):
            axis.set_major_formatter(partial(_coded_tick, axis.get_major_formatter(), codes))
    for text in texts:
        text.set_fontfamily([*text.get_fontfamily(), *families])
        text.set_text(text.get_text().translate(codes))
    if any(character.isprintable() for character in missing):
        note = f"{figure.get_supxlabel()}\n{_NO_FONT}".lstrip()
        figure.supxlabel(note, fontsize=8, color="#666666")


def installed_fonts() -> Iterator[FontEntry]:
    """The regular face of each family, beginning with matplotlib's own."""
    manager = font_manager.fontManager
    # matplotlib lists the fonts once, and never notices one that is installed later.
    for path in set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}:
        with suppress(OSError, RuntimeError):  # unreadable, or made of bitmaps
            manager.addfont(path)
    seen = set()
    for font in sorted(manager.ttflist, key=_preference):
        # The Last Resort font has a box for every character.
        if font.name not in seen and "LastResort" not in font.name.replace(" ", ""):
            seen.add(font.name)
            yield font


@lru_cache(maxsize=4)
def characters_of(path: str) -> frozenset[str]:
    with suppress(OSError):  # matplotlib also remembers fonts that have been removed
        return frozenset(map(chr, font_manager.get_font(path).get_charmap()))
    return frozenset()


def _preference(font: FontEntry) -> tuple[bool, bool, bool, bool, str, str]:
    unusual = font.style != "normal" or font.stretch != "normal"
    weighted = font.weight not in (400, "normal")
    return (
        font.name != "DejaVu Sans",
        unusual,
        weighted,
        "Sans" not in font.name,
        font.name,
        font.fname,
    )


def _families_for(characters: set[str]) -> tuple[list[str], set[str]]:
    """Families that between them have the characters, and the characters that none has."""
    families, missing = [], set(characters)
    for font in installed_fonts():
        if not (wanted := set(filter(str.isprintable, missing))):
            break
        if found := wanted & characters_of(font.fname):
            families.append(font.name)
            missing -= found
    return families, missing


def _coded_tick(formatter: Formatter, codes: dict[int, str], value: float, place: int) -> str:
    return formatter(value, place).translate(codes)
