"""A stand-in for a host: it writes its transcript and calls the installed hooks as they do."""

REQUEST = "[twiceshy] When the user says something"


class Agent:
    def __init__(self, twiceshy, host, folder, env=None):
        self.session = twiceshy.session(host, folder)
        self._twiceshy = twiceshy
        self._host = host
        self._env = dict(env or {})
        if host == "claude-code":
            self._env |= {"CLAUDECODE": "1", "CLAUDE_PROJECT_DIR": str(folder)}

    def fire(self, event, *, wait=True, **fields):
        common = {
            "session_id": self.session.id,
            "transcript_path": str(self.session.file),
            "cwd": str(self.session.cwd),
            "hook_event_name": event,
        }
        return self._twiceshy.hook(self._host, event, common | fields, env=self._env, wait=wait)

    def brief(self, source="startup"):
        return self.fire("SessionStart", source=source).context

    def briefed_lessons(self, source="startup"):
        """The brief without its request for notes."""
        return self.brief(source).partition(REQUEST)[0].strip()

    def subagent_brief(self, id="helper-1"):
        """The same lessons as `brief`, without the pass that a session's start begins."""
        return self.fire("SubagentStart", agent_id=id, agent_type="default").context

    def prompt(self, text):
        self.session.person(text)
        return self.fire("UserPromptSubmit", prompt=text)

    def tries(self, command, tool="Bash"):
        """Why the command is stopped, if it is."""
        given = {"tool_name": tool, "tool_input": {"command": command}, "tool_use_id": "call-1"}
        return self.fire("PreToolUse", **given).context

    def tries_edit(self, path):
        if self._host == "codex":
            patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-a\n+b\n*** End Patch\n"
            return self.tries(patch, "apply_patch")
        given = {"file_path": f"{self.session.cwd}/{path}", "old_string": "a", "new_string": "b"}
        return self.fire("PreToolUse", tool_name="Edit", tool_input=given).context

    def ran(self, command, output, code, **fields):
        """What the model is told after the command."""
        if code:
            self.session.fails(command, output, code)
        else:
            self.session.works(command, output)
        fields |= {
            "tool_name": "Bash",
            "tool_input": {"command": command},
            "tool_use_id": self.session.last_call,
        }
        if self._host == "codex":
            return self.fire("PostToolUse", tool_response=output, **fields).context
        if code:
            error = f"Exit code {code}\n{output}"
            return self.fire("PostToolUseFailure", error=error, **fields).context
        response = {"stdout": output, "stderr": "", "interrupted": False}
        return self.fire("PostToolUse", tool_response=response, **fields).context

    def makes(self, mistake):
        return self.ran(mistake.wrong, mistake.error, mistake.code)

    def stop(self, *, wait=True):
        self.session.agent()
        return self.fire("Stop", wait=wait, stop_hook_active=False)
