"""Copilot CLI's transcript, as a test writes it."""

import json
import uuid

GUIDANCE = '\n\nTool "bash" succeeded. Additional guidance from postToolUse hooks:\nerror: a hint'


class CopilotSession:
    def __init__(self, home, folder):
        self.id = str(uuid.uuid4())
        self.file = home / ".copilot/session-state" / self.id / "events.jsonl"
        self.file.parent.mkdir(parents=True)
        context = {"cwd": str(folder), "gitRoot": str(folder)}
        self.row("session.start", sessionId=self.id, producer="copilot-agent", context=context)

    def row(self, kind, by=None, **data):
        row = {"type": kind, "data": data, "id": str(uuid.uuid4())}
        row |= {"timestamp": "2026-05-04T09:12:00.000Z"} | ({"agentId": by} if by else {})
        with self.file.open("a", encoding="utf-8") as file:
            print(json.dumps(row, ensure_ascii=False), file=file)
        return self

    def person(self, text, system=None, **more):
        self.row("user.message", content=text, transformedContent=f"{text}\nA hint.", **more)
        if system:
            self.row("system.message", content=system)
        return self.row("assistant.turn_start")

    def agent(self, text="Done."):
        return self.row("assistant.message", content=text)

    def tool(self, name, arguments, text="", *, error=None, by=None, start=None, **more):
        call = {"toolCallId": f"call_{uuid.uuid4().hex[:12]}", "by": by}
        self.row("assistant.message", by, content="")
        self.row("tool.execution_start", toolName=name, arguments=arguments, **call, **start or {})
        if error:
            more["error"] = {"message": text, "code": error}
        else:
            more["result"] = {"content": text + GUIDANCE}
        return self.row("tool.execution_complete", success=not error, **call, **more)

    def fails(self, command, output, code=1, by=None):
        text = f"{output}\n<shellId: 0 completed with exit code {code}>"
        ended = {"shellExecution": {"exitCode": code}}
        return self.tool("bash", {"command": command}, text, by=by, **ended)

    def works(self, command, output=""):
        return self.fails(command, output, 0)
