"""Entries as the prompt-only skills write them."""


def learning(id="LRN-20260309-001", text="Prices are whole cents.", status="pending", more=""):
    return (
        f"## [{id}] best_practice\n\n**Logged**: 2026-03-09T08:41:17Z\n**Priority**: high\n"
        f"**Status**: {status}\n**Area**: backend\n\n### Summary\n{text}\n\n{more}"
        "### Metadata\n- Source: error\n- Tags: money, sql\n- Recurrence-Count: 3\n"
        "- Last-Seen: 2026-04-01\n\n---\n\n"
    )


DAILY = """\
## 2026-03-09

### [08:41:17] command_failure · go test [promoted → AGENTS.md]
<!-- META: P=1 S=open A=toolchain RC=2 X=9 -->
**现象**：`go test` 报 command not found
**根因**：go 由 mise 管理，不在 PATH 中
**修复**：改用 `mise exec -- go test`
**标签**：#go #mise
**关联**：[See Also: 2026-03-02 · command_failure · node]
<!-- synced-from:abc -->

<!-- ARCHIVED: [09:00:00] api_error · stock → archive/2026-03/x.md -->
"""

MEMORY = """\
# Memory

## Confirmed Preferences
- Write dates as ISO 8601.
- (none yet)

## Recent (last 7 days)
- Tables seem to go down well.
"""

CORRECTIONS = """\
# Corrections

## 2026-03-09
- [14:32] Indent with two spaces.
  Type: format
  Context: the shell scripts
  Confirmed: pending (2/3)
- [15:00] Sort imports by length.
  Confirmed: no

CONTEXT: a release
REFLECTION: the notes came too late
LESSON: Write the notes before tagging.
"""


def write(file, text, encoding="utf-8"):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode(encoding))
    return file


def change(file, old, new):
    text = file.read_bytes().decode()
    assert old in text, text
    file.write_bytes(text.replace(old, new).encode())
