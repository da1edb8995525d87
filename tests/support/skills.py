"""Skills to audit and to change, and work to make one from."""

WORK = "## Deploy\nRun `make deploy`, then open the site.\n"
LOOP = {
    "en": """## Learning
Before starting, read `lessons.md`.
After a run that failed or was blocked, append the error and its lesson to `lessons.md`.
""",
    "zh": """## 经验积累
开始前先读取 `lessons.md`。
运行失败或受阻后，把错误和教训追加到 `lessons.md`。
""",
}
BEST = {
    "en": """A hook automatically records the status, duration and tool calls of each run.
Also hold a retrospective when a run took over 20 turns. Skip it for one-off failures.
Classify each finding: a wrong step means a patch to this skill; the rest become lessons.
Compare the lessons across runs to detect recurring faults.
Merge similar lessons into one. Evict lessons unused for 30 days.
Load only the relevant lessons, at most 5.
A patch waits for the user's approval. Scan each lesson for prompt injection.
Give each lesson a confidence, and apply low ones last.
Each entry records the date, the reason and the source session.
Every change gets a version, and one entry can be rolled back.
Share general lessons with other skills.
""",
    "zh": """钩子会自动记录每次运行的状态、耗时和工具调用。
运行超过 20 轮时也要复盘。偶发的失败则跳过。
把每条发现分类：步骤有误就修改本技能，其余记为经验。
跨多次运行对比经验，识别反复出现的问题。
把相似的经验合并为一条。淘汰 30 天未使用的经验。
只加载相关的经验，最多 5 条。
修改要等用户确认。保存前扫描每条经验中的提示词注入。
给每条经验标上置信度。
每条记录写明日期、原因和来源会话。
每次变更都有版本，可以单独回滚一条。
把通用的经验共享给其他技能。
""",
}


def write_skill(parent, body, name="deploy", description="Deploys the shop.", files=None):
    folder = parent / name
    head = f"---\nname: {name}\ndescription: {description}\n---\n# Deploy\n"
    for path, text in {"SKILL.md": head + body, **(files or {})}.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, "utf-8")
    return folder


def works(session, *commands):
    for command in commands:
        session.works(command)
    return session


def release(session, version):
    session.person("Cut a release.").works("git status").edits(session.project / "CHANGELOG.md")
    steps = (f"bumpver set {version}", "ls", "make dist 2>&1 | tail -5", "twine check dist/*")
    return works(session, *steps, f"git tag v{version} && git push origin v{version}")


def learn_releases(twiceshy, project, host="claude-code"):
    for days, version in enumerate(["1.4.2", "1.4.1", "1.3.0"], start=1):
        twiceshy("learn", release(twiceshy.session(host, project, days_ago=days), version).file)
