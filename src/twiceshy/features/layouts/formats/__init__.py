"""The Markdown layouts that prompt-only skills keep their lessons in. A new one is a line here."""

from twiceshy.features.layouts.formats import dotlearnings, outputs, tiered
from twiceshy.features.layouts.formats.base import Layout

LAYOUTS: dict[str, Layout] = {"outputs": outputs, "dotlearnings": dotlearnings, "tiered": tiered}
