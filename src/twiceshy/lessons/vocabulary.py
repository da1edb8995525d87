"""The names by which a rule is known to be about a command or a path, and their other spellings."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


PROGRAMS = _words(
    "ack ag ansible apt apt-get awk aws az bazel biome brew bun bunx cargo cat cd chmod chown "
    "clang cmake composer conda cp curl dd deno docker docker-compose dotnet egrep emacs eslint "
    "fd flake8 flutter g++ gcc gcloud gem gh git gofmt gradle gradlew grep gsed hatch helm isort "
    "jest jq just killall kubectl ln ls mamba mise mkdir mocha mv mvn mvnw mypy nano ninja nohup "
    "npm npx nvm pdm pip pip3 pipenv pipx pixi pkill pnpm pnpx podman poetry prettier psql pulumi "
    "pylint pyright pytest python2 python3 rake rg ripgrep rm rmdir rspec rsync ruff scp sed ssh "
    "sudo svn tar tee terraform tofu tox ts-node tsc tsx uv uvx vercel vi vim vite vitest wget "
    "wrangler xargs xcodebuild yarn yum alembic cdk drizzle-kit eas firebase flyctl golangci-lint "
    "netlify nx playwright pre-commit prisma rubocop simctl supabase swiftlint taskkill turbo xcrun"
)
# Also a language, a function or an everyday word, so the rule must show that it means the program.
AMBIGUOUS = _words(
    "bash black bundle echo env eval exec export find go head java kill less make more node open "
    "perl php python rails ruby sh sleep sort source swift tail time timeout touch watch zsh"
)
LANGUAGES = _words("bash go java node perl php python ruby sh swift zsh")
NODE_MANAGERS = _words("bun bunx npm npx pnpm yarn")

_PACKAGES = "add audit build ci dev exec i install link lint publish remove run start test "
_PACKAGES += "uninstall update upgrade"
_CONTAINERS = "build compose down exec image kill prune pull push rm rmi run stop system up volume"
SUBCOMMANDS = {
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun", "brew", "apt", "apt-get"), _words(_PACKAGES)),
    **dict.fromkeys(("docker", "docker-compose", "podman"), _words(_CONTAINERS)),
    **dict.fromkeys(("pip", "pip3", "pipx", "conda", "gem"), _words("install uninstall freeze")),
    **dict.fromkeys(("terraform", "tofu", "pulumi"), _words("apply destroy import init plan up")),
    **dict.fromkeys(("uv", "poetry", "pdm", "pipenv"), _words("add install lock pip run sync")),
    "bundle": _words("exec install update"),
    "cargo": _words("add build check clean clippy fmt install publish run test update"),
    "gh": _words("close create delete issue merge pr release repo"),
    "git": _words(
        "add branch checkout cherry-pick clean clone commit config drop fetch merge pull push "
        "rebase reset restore revert rm stash switch tag worktree"
    ),
    "go": _words("build fmt generate get install mod run test tidy vet"),
    "helm": _words("install rollback uninstall upgrade"),
    "kubectl": _words("apply delete drain edit exec patch scale"),
    "make": _words("all build clean deploy install lint release test"),
    "mise": _words("exec x"),
    "ruff": _words("check format"),
}
# Words that are subcommands of many programs, and seldom prose right after a program's name.
USUAL_VERBS = _words(
    "apply build check clean db deploy destroy dev downgrade drop erase exec fmt format generate "
    "install lint migrate publish push release reset run seed serve start sync test typecheck "
    "upgrade verify"
)
BRANCHES = _words("dev develop main master prod production release stable staging trunk")
# A flag that a rule can name by itself, because one program is known for it.
OWNERS = {"--no-verify": "git", "--force-with-lease": "git", "--break-system-packages": "pip"}
OF_GIT = _words("commit merge pull push rebase reset")  # with a flag, these can only be git's

_SAME_PROGRAM = ("pip pip3", "python python3 python3.*", "rmdir rd", "del erase")
_SAME_VERB = {
    "bun": ("install i",),
    "npm": ("install i add", "uninstall remove rm un", "test t"),
    "pnpm": ("install i", "remove rm uninstall", "test t"),
}
_SAME_FLAG = {
    "apt": ("-y --yes",),
    "apt-get": ("-y --yes",),
    "chmod": ("-R --recursive",),
    "curl": ("-k --insecure", "-f --fail", "-L --location"),
    "git add": ("-A --all", "-f --force"),
    "git clean": ("-f --force",),
    "git commit": ("-n --no-verify", "-a --all", "-s --signoff", "-S --gpg-sign", "-m --message"),
    "git pull": ("-r --rebase",),
    "git push": ("-f --force", "-d --delete", "-u --set-upstream"),
    "git rebase": ("-i --interactive",),
    "kubectl": ("-n --namespace",),
    "npm": ("-g --global", "-f --force", "-D --save-dev", "-E --save-exact"),
    "pkill": ("-f --full",),
    "pip": ("-U --upgrade",),
    "pnpm": ("-g --global", "-F --filter", "-D --save-dev"),
    "pytest": ("-q --quiet", "-x --exitfirst"),
    "rm": ("-r -R --recursive", "-f --force"),
    "sed": ("-i --in-place",),
}

FILES = _words("Dockerfile Gemfile Jenkinsfile LICENSE Makefile Pipfile Podfile CODEOWNERS")
FOLDERS = _words("dist node_modules __pycache__")
USUAL_FOLDERS = _words("app docs lib packages src tests")
NO_FOLDERS = _words("any current home other parent root source that the this")
ENDINGS = _words(
    "c cfg conf cpp cs css csv dart go gradle h html ini ipynb java js json jsx kt lock lockb md "
    "mjs mod pbxproj php plist po proto py rb rs rst scss sh snap sql sum svg swift tf tfstate "
    "toml ts tsx txt vue xml yaml yml"
)

# Files that show which variables there are, and hold no values.
ENV_TEMPLATES = ("*.example", "*.sample", "*.template", "*.dist")


def is_file(path: str) -> bool:
    name = path.rpartition("/")[2]
    _, dot, ending = name.rpartition(".")
    return name in FILES or name.startswith(".") or (bool(dot) and ending in ENDINGS)


def program_spellings(program: str) -> tuple[str, ...]:
    return _spellings(program, _SAME_PROGRAM)


def verb_spellings(program: str, verb: str) -> tuple[str, ...]:
    return _spellings(verb, _SAME_VERB.get(program, ()))


def flag_spellings(program: str, verb: str, flag: str) -> tuple[str, ...]:
    name, equals, value = flag.partition("=")
    groups = (*_SAME_FLAG.get(program, ()), *_SAME_FLAG.get(f"{program} {verb}", ()))
    return tuple(one + equals + value for one in _spellings(name, groups))


def _spellings(word: str, groups: tuple[str, ...]) -> tuple[str, ...]:
    same = next((group.split() for group in groups if word in group.split()), [])
    return tuple(dict.fromkeys([word, *same]))
