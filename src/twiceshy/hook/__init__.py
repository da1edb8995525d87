"""The hook: it recalls lessons for an agent, and reads and writes each host's wire format.

This runs around every tool call, under `python -I -S`. It imports nothing else of ours, and on
its usual path only modules that are built into the interpreter: importing `os`, `re`, `json` or
`typing` would cost more than all the work it does.
"""
