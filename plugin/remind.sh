#!/bin/sh
# The plugin's only hook: tell the user, not the model, how to set twiceshy up. It changes nothing.
# The hooks that learn are those of `twiceshy init`, so none can run twice.
grep -qs twiceshy-hook "${CLAUDE_CONFIG_DIR:-$HOME/.claude}/settings.json" \
    "${CLAUDE_PROJECT_DIR:-.}/.claude/settings.local.json" && exit 0
case ${LC_ALL:-${LC_MESSAGES:-${LANG-}}} in
    zh*) line="twiceshy 还没有接入。输入 /twiceshy:setup 即可，它会先征得你的同意。" ;;
    *) line="twiceshy is not set up yet. Type /twiceshy:setup, which asks before it changes anything." ;;
esac
printf '{"systemMessage": "%s"}\n' "$line"
