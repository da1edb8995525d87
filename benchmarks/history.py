"""Made-up transcripts with the proportions of published ones.

Those have, in each 100 MB: 60,000 lines, 6,500 commands of which a tenth fail, 950 prompts, 5,000
replies and 2,400 edits. Files and outputs are cut from Python's own library, and prompts are put
together from `training/messages`, so no two sessions are alike.
"""

import json
import random
import sysconfig
from pathlib import Path
from typing import Self

from tests.support.transcripts import ClaudeSession, CodexSession, Json, Session

MESSAGES = Path(__file__).parents[1] / "training" / "messages"
PROJECTS = 14
TURNS = 5  # in a session, on average
STEPS = 16  # tool calls in a turn
CODEX = 0.22  # of the sessions
FAILS = 0.1

COMMANDS = (
    "git status --short && git log --oneline -{n}",
    "git diff -- {file} | head -{n}0",
    "git add {file} && git commit -m \"$(cat <<'EOF'\n{prose}\n\n{prose}\nEOF\n)\"",
    'grep -rn "{a}\\|{b}_{c}" {root}/src/{a} --include="*.py" | grep -v test_ | head -{n}0',
    "rg -n '{a}|{b}|{c}' src/{a} tests/{b} docs; sed -n '{n},{n}40p' {file}",
    "sed -n '{n},{n}80p' {root}/{file}",
    "cd {root} && uv run pytest tests/test_{a}.py -k {b}_{c} -q 2>&1 | tail -{n}0",
    "cd {root}/web && npm run {a} -- --{b} 2>&1 | tail -{n}",
    "go test ./{a}/{b}/... -run Test{c} -count=1",
    'ls -la {root}/src/{a} 2>/dev/null; echo "--- {b} ---"; cat {file} | head -{n}0',
    "gh pr view {n}4 --json title,body,{a} --jq '.{a}[] | select(.{b} == \"{c}\")'",
    'for f in $(git ls-files src/{a}); do\n  echo "== $f"\n  grep -c {b} "$f"\ndone',
    "python3 - <<'EOF'\n{code}\nEOF",
)
# A command, what it printed, and the command that then worked.
FAILURES = (
    ("cd {root} && pytest tests/test_{a}.py -q", "{code}\nE   AssertionError: {prose}\n"
     "FAILED tests/test_{a}.py::test_{b}\n1 failed, {n} passed in 0.{n}s", ""),
    ("go build ./{a}/... && go vet ./{a}/...", "# {a}\n{a}/{b}.go:{n}:2: undefined: {c}", ""),
    ("cd {root}/web && npm run lint", "{code}\n✖ {n} problems ({n} errors, 0 warnings)", ""),
    ("sed -n '1,{n}0p' {file}; cat docs/{c}.md", "{code}\ncat: docs/{c}.md: No such file or "
     "directory", "cat docs/{b}/{c}.md"),
    ("rg -n {a} src && rg -n {b}_{c} tests", "{code}", ""),
    ("python scripts/{a}.py --{b} {file}", "bash: python: command not found",
     "python3 scripts/{a}.py --{b} {file}"),
    ("gh {b} list --{a} --limit {n}", "unknown flag: --{a}\n\nUsage:  gh {b} list [flags]\n{prose}",
     "gh {b} list --limit {n}"),
    ("git push origin {a}-{b}", "{prose}\nerror: failed to push some refs to 'origin'",
     "git pull --rebase && git push origin {a}-{b}"),
    ("make {a} {b}={c} 2>&1 | tail -{n}0", "{code}\nerror: could not {a} the {b}: {prose}", ""),
)  # fmt: skip


class _Buffered(Session):
    """The test builders open the file for every row."""

    def __init__(self, *arguments: object) -> None:
        self.rows: list[str] = []
        super().__init__(*arguments)

    def write(self, row: Json) -> Self:
        self.rows.append(json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n")
        return self

    def save(self) -> int:
        self.file.parent.mkdir(parents=True, exist_ok=True)
        rows, self.rows = self.rows, []
        with self.file.open("ab") as file:
            return file.write("".join(rows).encode())


class Claude(_Buffered, ClaudeSession):
    def message(self, role: str, content: object, message_id: str = "", **keys: object) -> Self:
        if role != "assistant":
            return super().message(role, content, message_id, userType="external", **keys)
        counts = {f"{kind}_tokens": 1_234 for kind in ("input", "cache_read_input", "output")}
        usage = counts | {"cache_creation": counts, "iterations": [counts], "tier": "standard"}
        message = {"id": f"msg_{self._last_row}", "role": role, "content": content, "usage": usage}
        return self.row(role, message=message | {"stop_reason": None}, userType="external", **keys)


class Codex(_Buffered, CodexSession):
    pass


class History:
    def __init__(self, home: Path, seed: int = 1) -> None:
        self._home, self._random = home, random.Random(seed)
        library = sorted(Path(sysconfig.get_path("stdlib")).glob("[a-z]*.py"))[:80]
        self._code = "".join(file.read_text("utf-8", "replace") for file in library)
        self._names = sorted({w for w in self._code.split() if w.isalpha() and w.islower()})
        self._said: dict[tuple[str, str], list[str]] = {}
        for file in sorted(MESSAGES.glob("*.tsv")):
            for line in file.read_text("utf-8").replace("⟦", "").replace("⟧", "").splitlines():
                label, text = line.split("\t")
                self._said.setdefault((file.name[:2], label), []).append(text)

    def write(self, size: float) -> None:
        """Sessions until they fill so many bytes."""
        while size > 0:
            session = self.session()
            for _ in range(1 + int(self._random.expovariate(1 / TURNS))):
                self.turn(session)
            size -= session.save()

    def session(self) -> Claude | Codex:
        pick = self._random
        project = self._home / "work" / f"project-{pick.randrange(PROJECTS)}"
        (project / ".git").mkdir(parents=True, exist_ok=True)
        return (Codex if pick.random() < CODEX else Claude)(self._home, project, pick.random() * 90)

    def turn(self, session: Claude | Codex, steps: int | None = None) -> None:
        pick = self._random
        session.person(self._prompt())
        for _ in range(int(pick.expovariate(1 / STEPS)) if steps is None else steps):
            if pick.random() < 0.3:
                session.agent(self._prose(pick.randint(1, 4)))
            if isinstance(session, Codex):
                self._codex_step(session)
            else:
                self._claude_step(session)
        session.agent("\n\n".join(self._prose(3) + " →" for _ in range(pick.randint(1, 6))))

    def _claude_step(self, session: Claude) -> None:
        pick, file = self._random, f"{session.project}/src/{self._random.choice(self._names)}.py"
        if pick.random() < 0.45:
            signature = pick.randbytes(300).hex()
            session.message("assistant", [{"type": "thinking", "signature": signature}])
        if (kind := pick.random()) < 0.4:
            self._command(session)
        elif kind < 0.58:
            change = {"old_string": self._text(400), "new_string": self._text(700)}
            session.calls("Edit", {"file_path": file, **change})
            patch = [{"lines": self._text(900).split("\n")}]
            detail = change | {"originalFile": self._text(1_500), "structuredPatch": patch}
            session.result(f"The file {file} has been updated.", toolUseResult=detail)
        else:
            text = self._text(1_900)
            session.calls("Read", {"file_path": file})
            session.result(text.replace("\n", "\n  12→"), toolUseResult={"file": {"content": text}})
        if pick.random() < 0.6:
            session.row("progress", data={"type": "hook_progress", "command": self._text(700)})
        if pick.random() < 0.6:
            session.row("attachment", attachment={"type": "note", "content": self._text(500)})

    def _codex_step(self, session: Codex) -> None:
        session.response("reasoning", encrypted_content=self._random.randbytes(300).hex())
        if self._random.random() < 0.8:
            self._command(session)
        else:
            session.edits(f"src/{self._random.choice(self._names)}.py")
        session.notice("token_count", info={f"count_{n}": 12_345 for n in range(20)})

    def _command(self, session: Session) -> None:
        pick = self._random
        parts = dict(zip("abc", pick.choices(self._names, k=3), strict=True))
        parts |= {"n": pick.randint(1, 9), "root": session.project, "code": self._text(800)}
        parts |= {"file": "src/{a}/{b}.py".format(**parts), "prose": self._prose(1)}
        if pick.random() >= FAILS:
            output = self._text(1_000) + " ✓" * (pick.random() < 0.3)
            if pick.random() < 0.6:  # a listing or a log, not a file
                output = "\n".join(map(str.strip, output.split("\n")))
            session.works(pick.choice(COMMANDS).format(**parts), output)
            return
        command, output, fix = (text.format(**parts) for text in pick.choice(FAILURES))
        (session.works if "| tail" in command else session.fails)(command, output)
        if fix and pick.random() < 0.6:
            session.works(fix, self._text(600))

    def _prompt(self) -> str:
        pick = self._random
        language = "zh" if pick.random() < 0.15 else "en"
        labels = pick.choices(("none", "fix", "rule"), (92, 7, 1), k=pick.choice((1, 1, 1, 1, 3)))
        said = ". ".join(pick.choice(self._said[language, label]) for label in labels)
        return said + f"\n```\n{self._text(600)}\n```" * (pick.random() < 0.2)

    def _prose(self, sentences: int) -> str:
        return ". ".join(self._random.choices(self._said["en", "none"], k=sentences))

    def _text(self, usual: int) -> str:
        """Mostly shorter than that, and now and then many times as long."""
        size = min(int(usual * self._random.lognormvariate(-0.6, 1.1)), 30_000)
        start = self._code.index("\n", self._random.randrange(len(self._code) - 40_000)) + 1
        return self._code[start : start + size]
