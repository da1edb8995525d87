"""Builds a Markdown page in one language, escaping submitted text so it cannot act as markup."""

import re
from collections.abc import Iterable, Sequence

from twiceshy.core.language import CHINESE, Wording
from twiceshy.safety import threats


class Page:
    def __init__(self, language: str) -> None:
        self._is_chinese = language == CHINESE
        self._blocks: list[str] = []

    def __str__(self) -> str:
        return "\n\n".join(self._blocks) + "\n"

    def tr(self, en: str, zh: str) -> str:
        return zh if self._is_chinese else en

    def of(self, wording: Wording) -> str:
        return self.tr(wording.en, wording.zh or wording.en)

    def section(self, en: str, zh: str, level: int = 2) -> None:
        self._blocks.append(f"{'#' * level} {self.tr(en, zh)}")

    def paragraph(self, en: str, zh: str) -> None:
        self._blocks.append(_inline(self.tr(en, zh)))

    def table(self, en: str, zh: str, rows: Iterable[Sequence[str]]) -> None:
        """Add a table. `en` and `zh` are the column titles, separated by `|`."""
        titles = self.tr(en, zh).split("|")
        cells = [[_inline(cell).replace("|", "\\|") for cell in row] for row in rows]
        if not cells:
            return self.paragraph("None.", "无。")
        lines = (f"| {' | '.join(row)} |" for row in (titles, ["---"] * len(titles), *cells))
        return self._blocks.append("\n".join(lines))

    def quote(self, output: str) -> None:
        self._blocks.append("\n".join(f"    {line}".rstrip() for line in output.splitlines()))


def code(text: str) -> str:
    return f"`{text.replace('`', chr(39))}`" if text else ""


def _inline(text: str) -> str:
    """Escape text outside code spans, where `[` could open a link and `<` a tag."""
    parts = re.split(r"(`[^`]+`)", threats.defuse(text))
    parts[::2] = [re.sub(r"[\\<\[]", r"\\\g<0>", part) for part in parts[::2]]
    return "".join(parts)
