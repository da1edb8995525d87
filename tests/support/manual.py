import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
READMES = [ROOT / "README.md", ROOT / "README.zh-CN.md"]
PAGES = {
    file: file.read_text("utf-8")
    for file in [*READMES, ROOT / "AGENTS.md", *sorted(ROOT.glob("docs/*.md"))]
}


def blocks(page, *kinds):
    return re.findall(rf"^```(?:{'|'.join(kinds)})\n(.*?)^```", PAGES[page], re.M | re.S)
