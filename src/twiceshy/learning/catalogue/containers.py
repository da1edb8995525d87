"""Docker, Kubernetes and Terraform."""

from twiceshy.core.language import Wording
from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="docker_tty",
        about=About.TOOL,
        phrases=(
            "the input device is not a tty",
            "cannot attach stdin to a tty-enabled container",
        ),
        cause=Wording(
            "Docker was asked for a terminal, and commands here have none",
            "要求 Docker 分配终端，但这里的命令没有终端",
        ),
        remedy=Wording(
            "Leave `-t` out; with `docker compose exec` or `run`, add `-T`.",
            "去掉 `-t`；用 `docker compose exec` 或 `run` 时加上 `-T`。",
        ),
        tags=("docker", "terminal"),
        any_program=True,
        certain=True,
    ),
    ErrorClass(
        name="compose_service",
        about=About.PROJECT,
        phrases=("no such service: {name}",),
        cause=Wording(
            "The compose project has no service `{name}`", "这个 compose 项目没有服务 `{name}`"
        ),
        remedy=Wording(
            "List them with `docker compose config --services`, using the right file and profile.",
            "选对文件和 profile，用 `docker compose config --services` 列出服务。",
        ),
        tags=("docker",),
    ),
    ErrorClass(
        name="docker_platform",
        about=About.MACHINE,
        phrases=(
            "no matching manifest for * in the manifest list entries",
            "no match for platform in manifest",
        ),
        cause=Wording(
            "The image has no build for this machine's architecture", "该镜像没有适合本机架构的版本"
        ),
        remedy=Wording(
            "Pass `--platform` with one that it has, such as `linux/amd64`.",
            "用 `--platform` 指定它有的平台，如 `linux/amd64`。",
        ),
        tags=("docker",),
    ),
    ErrorClass(
        name="kubectl_context",
        about=About.MACHINE,
        phrases=(
            "the connection to the server localhost:8080 was refused",
            "error: context '*' does not exist",
            "error: current-context is not set",
            "context was not found for specified context",
        ),
        cause=Wording(
            "No usable Kubernetes context is selected", "没有选中可用的 Kubernetes 上下文"
        ),
        remedy=Wording(
            "See `kubectl config get-contexts`, and set `KUBECONFIG` or `--context` to the "
            "cluster the user means.",
            "查看 `kubectl config get-contexts`，"
            "把 `KUBECONFIG` 或 `--context` 设为用户所指的集群。",
        ),
        tags=("kubernetes", "environment"),
        any_program=True,
    ),
    ErrorClass(
        name="terraform_not_initialised",
        about=About.PROJECT,
        phrases=(
            "error: backend initialization required",
            "error: module not installed",
            "error: inconsistent dependency lock file",
            "error: missing required provider",
            "error: required plugins are not installed",
        ),
        cause=Wording(
            "This Terraform folder is not initialised for its present configuration",
            "这个 Terraform 目录还没按当前配置初始化",
        ),
        remedy=Wording("Run `{program} init` in it first.", "先在其中运行 `{program} init`。"),
        tags=("terraform",),
        programs=("terraform", "tofu"),
    ),
)
