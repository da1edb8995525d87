"""Telling a command's options from their values, and from what it works on."""

# Options that take the next word, so that it is mistaken for neither a subcommand nor a flag.
_WITH_VALUE = {
    "": "--message --title --body",
    "bun": "--cwd --filter",
    "cargo": "-p --package --manifest-path --features",
    "cp": "-t --target-directory -S",
    "curl": "-A -d -H -o -u -X --data --header --output --request",
    "docker": "-H --host --context",
    "docker compose": "-f --file -p --project-name --profile --env-file",
    "docker-compose": "-f --file -p --project-name --profile --env-file",
    "gh": "-R --repo -b -t",
    "git": "--git-dir --work-tree",
    "git commit": "-m -F -C -c --author",
    "git log": "-S -G --grep",
    "git merge": "-m -s -X",
    "git push": "-o",
    "git stash": "-m",
    "git tag": "-m",
    "grep": "-e -f -A -B -C -m",
    "helm": "-n --namespace --kube-context",
    "kubectl": "-n --namespace --context --kubeconfig",
    "make": "-C -f",
    "mv": "-t --target-directory -S",
    "npm": "-w --workspace --prefix",
    "pnpm": "-C --dir -F --filter",
    "rg": "-e -g -t -A -B -C",
    "sed": "-e --expression -f --file",
    "uv": "--directory --project",
    "yarn": "--cwd",
}
_BEFORE_VERB = {"git": "-C -c"}
# Elsewhere `-name` may be one option rather than four.
_BUNDLING = "chmod chown cp curl docker git grep ln ls mkdir mv rg rm rsync sed tar".split()


def read(program: str, words: list[str]) -> tuple[list[str], dict[str, str]]:
    """The operands in order, and each option with its value, if it is known to have one."""
    operands: list[str] = []
    options: dict[str, str] = {}
    always = f"{_WITH_VALUE['']} {_WITH_VALUE.get(program, '')}"
    with_value = f"{always} {_BEFORE_VERB.get(program, '')}".split()
    rest = iter(words)
    for word in rest:
        if word == "--":
            operands += rest
        elif word == "-" or not word.startswith("-"):
            if not operands:
                with_value = f"{always} {_WITH_VALUE.get(f'{program} {word}', '')}".split()
            operands.append(word)
        elif word.startswith("--") or program not in _BUNDLING:
            name, equals, value = word.partition("=")
            options[name] = next(rest, "") if name in with_value and not equals else value
        else:
            for at, letter in enumerate(word[1:], 2):
                name = f"-{letter}"
                if name in with_value:
                    options[name] = word[at:] or next(rest, "")
                    break
                options[name] = ""
                if (program, name) == ("sed", "-i"):  # the rest is a suffix for the backup
                    break
    return operands, options
