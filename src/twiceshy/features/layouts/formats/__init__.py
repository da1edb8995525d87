"""The Markdown layouts that prompt-only skills keep their lessons in. Register new ones here."""

from twiceshy.features.layouts.formats import dotlearnings, outputs, tiered
from twiceshy.features.layouts.formats.base import Layout

LAYOUTS: dict[str, Layout] = {"outputs": outputs, "dotlearnings": dotlearnings, "tiered": tiered}
