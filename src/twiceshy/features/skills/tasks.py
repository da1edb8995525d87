"""Guess what a procedure is for, such as deploying, from the names of its steps."""

import re
import unicodedata
from typing import NamedTuple

from twiceshy.core.language import Wording
from twiceshy.features.skills.workflows import roles
from twiceshy.features.skills.workflows.procedure import Ground, Procedure
from twiceshy.features.skills.workflows.roles import Role

_LONGEST_PART = 30
_FILLERS = frozenset(
    "run python node bash sh npm pnpm yarn bun make just task manage gh git".split()
)


class Task(NamedTuple):
    name: str
    category: str
    does: Wording = Wording()  # completes "Use when asked to ...", before the project's name
    triggers: Wording = Wording()


_TASKS = (
    (
        "deploy|deployment|^(kubectl|terraform|tofu) apply|^helm (upgrade|install)|^pulumi up",
        Task(
            "deploy",
            "devops",
            Wording("deploy", "部署"),
            Wording("deploy, roll out, ship", "部署, 上线, deploy"),
        ),
    ),
    (
        r"release|publish|^\w+ version|^git tag|^twine upload|goreleaser|bumpver|bumpversion|"
        "^gem push",
        Task(
            "release",
            "devops",
            Wording("release a new version", "发布新版本"),
            Wording("release, publish, new version", "发布, 发版, release"),
        ),
    ),
    (
        "^(docker|podman) push",
        Task(
            "push-image",
            "devops",
            Wording("build and push the container image", "构建并推送容器镜像"),
            Wording("push the image, container image", "推送镜像, 容器镜像"),
        ),
    ),
    (
        "migrate|migrations?|makemigrations|^alembic|^flyway",
        Task(
            "migrate",
            "workflow",
            Wording("make or apply a migration", "创建或执行迁移"),
            Wording("migration, migrate, schema change", "迁移, 改表结构, migration"),
        ),
    ),
    (
        "generate|codegen|gen|^protoc",
        Task(
            "generate",
            "workflow",
            Wording("regenerate the generated files", "重新生成自动生成的文件"),
            Wording("regenerate, codegen", "重新生成, 代码生成"),
        ),
    ),
    (
        "setup|bootstrap|seed|compose up",
        Task(
            "set-up",
            "platform",
            Wording("set up the local environment", "搭建本地环境"),
            Wording("set up, local environment", "搭建环境, 本地环境"),
        ),
    ),
)
_CATEGORIES = {Ground.HARD: "debug", Ground.LESSONS: "learned"}


def of(procedure: Procedure) -> Task:
    """Return the known task that the procedure matches, or one named after its last main step."""
    steps = [" ".join(roles.parts(key)) for key in procedure.points]
    for pattern, task in _TASKS:
        if any(re.search(rf"\b(?:{pattern})\b", step) for step in steps):
            return task
    if all(line.role is not Role.POINT for line in procedure.lines):
        if "gh pr create" in procedure.keys:
            return Task("open-pr", "workflow", Wording("open a pull request", "提交拉取请求"))
        if procedure.checks:
            return Task("checks", "workflow", Wording("check a change", "检查改动"))
    words = steps[-1].split()
    name = "-".join([word for word in words if word not in _FILLERS] or words)
    return Task(name or "steps", _CATEGORIES.get(procedure.ground, "workflow"))


def name_of(project: str, task: Task) -> str:
    own, what = slug(project)[:_LONGEST_PART], task.name[:_LONGEST_PART]
    return slug(what if f"{what}-".startswith(f"{own}-") else f"{own}-{what}")


def slug(text: str) -> str:
    """Return the text as lower-case ASCII words joined by hyphens.

    Some hosts take only ASCII in a name, though the specification takes any letter.
    """
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return "-".join(re.findall(r"[a-z0-9]+", plain.lower()))
