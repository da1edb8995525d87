"""Run as a script in a network namespace: the real `gh`, against a stand-in for GitHub's API.

The arguments are the JSON file that holds the stand-in's state, then gh's command line.
"""

import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

HOST = "github.localhost"  # the one host to which gh speaks plain HTTP
SIOCSIFFLAGS, IFF_UP = 0x8914, 0x1


def answer(state, query, variables):
    if "createPullRequest" in query:
        given = variables["input"]
        branch = f"refs/heads/{given['headRefName']}"
        found = subprocess.run(["git", "-C", state["remote"], "show-ref", "-q", "--verify", branch])
        if state["refuses"] or found.returncode:
            return {"errors": [{"message": "The pull request could not be created."}]}
        number = len(state["pulls"]) + 1
        url = f"http://{HOST}/acme/skills/pull/{number}"
        made = {"id": f"PR_{number}", "url": url, "state": "OPEN", "isCrossRepository": False}
        state["pulls"].append(given | made)
        return {"data": {"createPullRequest": {"pullRequest": {"id": made["id"], "url": url}}}}
    if "pullRequests(" in query:
        head = variables.get("headBranch") or variables["headRefName"]
        states = variables.get("state") or variables.get("states") or ["OPEN", "CLOSED", "MERGED"]
        nodes = [
            p for p in state["pulls"][::-1] if p["headRefName"] == head and p["state"] in states
        ]
        page = {"totalCount": len(nodes), "nodes": nodes, "pageInfo": {"hasNextPage": False}}
        return {"data": {"repository": {"pullRequests": page}}}
    if "viewer {" in query.replace("viewer{", "viewer {") and "repository" not in query:
        return {"data": {"viewer": {"login": "dev"}}}
    repository = {
        "id": "R_1",
        "name": "skills",
        "owner": {"login": "acme"},
        "isPrivate": state["private"],
        "viewerPermission": "ADMIN",
        "defaultBranchRef": {"name": "main"},
    }
    return {"data": {"repository": repository, "repo_000": repository}}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.send({})

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.send(answer(self.server.state, asked["query"], asked.get("variables") or {}))

    def send(self, value):
        body = json.dumps(value).encode()
        self.send_response(200 if self.headers["Authorization"] == "token stand-in" else 401)
        self.send_header("Content-Type", "application/json")
        self.send_header("X-Oauth-Scopes", "repo, read:org")
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)


def main():
    file, *command = sys.argv[1:]
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("this network namespace has more than loopback")
    with socket.socket() as sock:
        fcntl.ioctl(sock, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.state = json.loads(Path(file).read_bytes())
    threading.Thread(target=server.serve_forever, daemon=True).start()
    variables = {
        "HTTP_PROXY": f"http://127.0.0.1:{server.server_port}",
        "GH_NO_UPDATE_NOTIFIER": "1",
        "GH_TELEMETRY": "false",
        "DO_NOT_TRACK": "1",
    }
    status = subprocess.run(command, env=os.environ | variables).returncode
    Path(file).write_text(json.dumps(server.state))
    sys.exit(status)


if __name__ == "__main__":
    main()
