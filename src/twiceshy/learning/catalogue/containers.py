"""Docker, Kubernetes and Terraform."""

from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="docker_tty",
        about=About.TOOL,
        phrases=(
            "the input device is not a tty",
            "cannot attach stdin to a tty-enabled container",
        ),
        cause="Docker was asked for a terminal, and commands here have none",
        remedy="Leave `-t` out; with `docker compose exec` or `run`, add `-T`.",
        tags=("docker", "terminal"),
        any_program=True,
        certain=True,
    ),
    ErrorClass(
        name="compose_service",
        about=About.PROJECT,
        phrases=("no such service: {name}",),
        cause="The compose project has no service `{name}`",
        remedy=(
            "List them with `docker compose config --services`, using the right file and profile."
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
        cause="The image has no build for this machine's architecture",
        remedy="Pass `--platform` with one that it has, such as `linux/amd64`.",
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
        cause="No usable Kubernetes context is selected",
        remedy=(
            "See `kubectl config get-contexts`, and set `KUBECONFIG` or `--context` to the "
            "cluster the user means."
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
        cause="This Terraform folder is not initialised for its present configuration",
        remedy="Run `{program} init` in it first.",
        tags=("terraform",),
        programs=("terraform", "tofu"),
    ),
)
