"""The tools. None of them can accept, guard or forget a lesson, or run a command."""

import contextlib
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from mcp.server import MCPServer
from mcp.types import CallToolResult, ToolAnnotations

from twiceshy.core.errors import TwiceshyError, UsageError, reason
from twiceshy.core.language import Wording, tr
from twiceshy.core.lessons import Scope
from twiceshy.engine import actor, agent_access, operation
from twiceshy.engine.decisions import new_lessons
from twiceshy.engine.excluded_projects import check_welcome
from twiceshy.engine.home import Home
from twiceshy.engine.reports.views import Json
from twiceshy.features.pipeline import steps, wording
from twiceshy.hosts.servers import NAME
from twiceshy.mcp import answers, stdio
from twiceshy.setup import status as health

_INSTRUCTIONS = Wording(
    "Lessons and the user's rules from earlier sessions. Search them, record a lasting rule or a "
    "reflection, or say what has been learned. The twiceshy skill says when.",
    "以往会话的经验和用户的规则。可以查找，可以记录长期有效的规则或反思，也可以回答学到了什么。"
    "何时使用见 twiceshy 技能。",
)
_SEARCH = Wording(
    "Find this project's lessons and rules by one or two keywords. "
    "An empty query lists all that hold here.",
    "按一两个关键词查找本项目的经验和规则。query 留空则列出这里适用的全部经验。",
)
_REMEMBER = Wording(
    "Record a rule or fact that the user means to last. text: one sentence, in their language. "
    "quote: what they typed, copied exactly; without it the rule waits for their review. "
    "domain: one word, such as python or writing. "
    "Never one-off orders, secrets, health details or other people.",
    "记录用户希望长期有效的规则或事实。text：一句话，用用户的语言。quote：用户输入的那句原话，逐字照抄；"
    "没有它，规则要等用户审核。domain：一个英文单词，如 python 或 writing。"
    "不要记录一次性的指令、密钥、健康状况或其他人的事。",
)
_REFLECT = Wording(
    "After a hard task, record what you were doing (context), what you noticed (reflection) and "
    "what to do next time (lesson), a sentence each. It waits for the user's review, unless "
    "the lesson ends with a command, in backticks, that worked after a failure.",
    "完成困难的任务后，各用一句话记下当时在做什么（context）、发现了什么（reflection）、"
    "下次该怎么做（lesson）。记录要等用户审核，"
    "除非 lesson 最后用反引号给出了失败之后奏效的命令。",
)
_STATUS = Wording(
    "Count the lessons that are kept, given and waiting for review.",
    "统计已保存、已给出和待审核的经验。",
)
_FULL = Wording(
    "When the user asks for it, take one deliverable through five gated stages. Steps: start "
    "(with task), next (says what to do), submit (with submission, as JSON text) and status.",
    "用户要求时，让一件交付物通过五道关卡。step：start（带上 task）、next（说明该做什么）、"
    "submit（带上 submission，即 JSON 文本）和 status。",
)
_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)


def serve(home: Home, folder: Path, host: str) -> None:
    """Until the host closes standard input. Hosts start a server in the session's folder."""
    actor.serve(host)
    instructions = None
    with contextlib.suppress(TwiceshyError):
        check_welcome(home, folder)
        instructions = str(_INSTRUCTIONS)
    server = MCPServer(NAME, log_level="WARNING")
    tools = _Tools(home, folder)
    for tool, about, annotations in (
        (tools.search, _SEARCH, _READS),
        (tools.remember, _REMEMBER, _ADDS),
        (tools.reflect, _REFLECT, _ADDS),
        (tools.status, _STATUS, _READS),
        (tools.full, _FULL, _ADDS),
    ):
        server.add_tool(
            _checked(tool, home, folder),
            description=str(about),
            annotations=annotations,
            structured_output=False,  # the model would read every answer twice
        )
    stdio.serve_tools(server, instructions)


class _Tools:
    def __init__(self, home: Home, folder: Path) -> None:
        self._home, self._folder = home, folder

    def search(self, query: str = "") -> str:
        query = query.strip()
        return answers.found(agent_access.holding(self._home, self._folder, query), query)

    def remember(
        self,
        text: str,
        quote: str = "",
        scope: Literal["project", "domain", "global"] = "project",
        domain: str = "",
    ) -> str:
        _require(text=text)
        lesson = operation.run(
            self._home,
            new_lessons.of_rule(
                self._home, text, Scope(scope), self._folder, domain=domain, quote=quote
            ),
        ).report
        return self._kept(lesson, is_quoted=bool(quote.strip()))

    def reflect(self, context: str, reflection: str, lesson: str) -> str:
        _require(context=context, reflection=reflection, lesson=lesson)
        kept = new_lessons.reflect(self._home, context, reflection, lesson, self._folder)
        return self._kept(kept, is_quoted=False)

    def status(self) -> str:
        here = agent_access.holding(self._home, self._folder)
        return answers.status(health.status(self._home, self._folder), len(here))

    def full(
        self,
        step: Literal["start", "next", "submit", "status"],
        task: str = "",
        submission: str = "",
    ) -> str:
        place = self._home, self._folder
        if step == "start":
            return str(steps.start(*place, task)["instructions"])
        if step == "next":
            return str(steps.resume(*place)["instructions"])
        if step == "submit":
            return wording.verdict(steps.submit(*place, submission))
        return answers.pipeline(steps.status(*place))

    def _kept(self, lesson: Json, *, is_quoted: bool) -> str:
        here = (one["id"] for one in agent_access.holding(self._home, self._folder))
        return answers.kept(lesson, is_given=lesson["id"] in here, is_quoted=is_quoted)


def _checked(tool: Callable[..., str], home: Home, folder: Path) -> Callable[..., CallToolResult]:
    """An error is returned, because the SDK hides a raised one's text or adds English to it."""

    @functools.wraps(tool)
    def call(**arguments: str) -> CallToolResult:
        try:
            check_welcome(home, folder)
            return stdio.answer(tool(**arguments))
        except TwiceshyError as error:
            problem = str(error)
        except OSError as error:
            problem = tr(
                f"{reason(error)}. Carry on, and tell the user to run `twiceshy status`.",
                f"{reason(error)}。请继续工作，并告诉用户运行 `twiceshy status`。",
            )
        return stdio.answer(problem, is_error=True)

    return call


def _require(**arguments: str) -> None:
    for name, value in arguments.items():
        if not value.strip():
            raise UsageError(
                tr(
                    f"`{name}` is empty. Call again with one sentence in it.",
                    f"`{name}` 是空的。请填上一句话后再调用。",
                )
            )
