"""Keeping control codes in a user's labels from a terminal, which would obey them."""

from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, RenderableType, RenderResult

_CODES = [code for code in (*range(0x20), *range(0x7F, 0xA0)) if chr(code) not in "\n\t"]
_SPELLED = {code: f"\\x{code:02x}" for code in _CODES}
_DROPPED = dict.fromkeys(_CODES)


def spell_control_codes(text: str) -> str:
    r"""
    >>> print(spell_control_codes("\x1b[2J"))
    \x1b[2J
    """
    return text.translate(_SPELLED)


@dataclass(frozen=True)
class WithoutControlCodes:
    """Drops them after layout, in which they take no room. The content's own styles stay."""

    content: RenderableType

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for segment in console.render(self.content, options):
            yield segment._replace(text=segment.text.translate(_DROPPED))
