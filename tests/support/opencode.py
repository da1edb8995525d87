"""OpenCode's messages and its database, as a test writes them."""

import json

SCHEMA = """
    PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
    CREATE TABLE session (
        id PRIMARY KEY, project_id, parent_id, directory, version, permission, time_updated);
    CREATE TABLE message (id PRIMARY KEY, session_id, time_created, time_updated, data);
    CREATE TABLE part (id PRIMARY KEY, message_id, data);
"""


def text(words, **more):
    return {"type": "text", "text": words, **more}


def tool(name, given, id="call_0123456789abcdef", **state):
    status = "error" if "error" in state else "completed"
    state = {"status": status, "input": given, **state}
    return {"type": "tool", "tool": name, "callID": id, "state": state}


def bash(command, code=0, output="", **more):
    metadata = {"output": output or "(no output)", "exit": code}
    return tool(
        "bash", {"command": command}, output=f"{output}\nA hint.", metadata=metadata, **more
    )


def user(*parts):
    return {"role": "user", "time": {}}, parts


def agent(*parts, done=True, **info):
    return {"role": "assistant", "time": {"completed": 1} if done else {}, **info}, parts


def timed(messages):
    for number, (info, parts) in enumerate(messages, 1):
        yield number, info | {"time": info["time"] | {"created": number * 1000}}, parts


def store(db, messages, id="ses_a", parent=None, folder="/srv/shop", permission=None):
    row = (id, "global", parent, folder, "1.19.5", permission, 1)
    db.execute("REPLACE INTO session VALUES (?,?,?,?,?,?,?)", row)
    db.execute("DELETE FROM message WHERE session_id = ?", [id])
    db.execute("DELETE FROM part WHERE message_id LIKE ?", [f"{id}%"])
    for number, info, parts in timed(messages):
        key, at = f"{id}{number}", number * 1000
        updated = at + info["time"].get("completed", 0)
        row = (key, id, at, updated, json.dumps(info))
        db.execute("INSERT INTO message VALUES (?,?,?,?,?)", row)
        rows = [(f"{key}.{n}", key, json.dumps(part)) for n, part in enumerate(parts)]
        db.executemany("INSERT INTO part VALUES (?,?,?)", rows)
