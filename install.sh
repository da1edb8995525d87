#!/bin/sh
# Install or upgrade twiceshy for this user, then run `twiceshy init` with the arguments given.
set -eu

checkout=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
# Apart from the data folder, so that either can be deleted without the other.
environment=$HOME/.local/lib/twiceshy
python=$environment/bin/python
program=$environment/bin/twiceshy
bin=$HOME/.local/bin
link=$bin/twiceshy

# Another Python's packages would pass for ours, and then be missing when the hook runs.
unset PYTHONPATH PYTHONHOME

say() { printf '%s\n' "$@"; }
fail() { say "$@" >&2 && exit 1; }
has_uv() { command -v uv >/dev/null 2>&1; }

environment_works() {
    "$python" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null &&
        { has_uv || "$python" -I -m pip --version || "$python" -I -m ensurepip; } >/dev/null 2>&1
}

make_environment() {
    if [ ! -f "$environment/pyvenv.cfg" ] && [ -n "$(ls -A "$environment" 2>/dev/null)" ]; then
        fail "$environment is not a Python environment. Move it away, then run this again."
    fi
    if has_uv; then
        base=$(sh "$checkout/scripts/find-python" --for-uv)
        rm -rf "$environment"
        uv venv --quiet --no-project --python "$base" "$environment"
    else
        base=$(sh "$checkout/scripts/find-python")
        "$base" -I -m venv --clear "$environment"
    fi
}

install_package() (
    cd "$checkout"
    if has_uv; then
        uv pip install --quiet --python "$python" --compile-bytecode --reinstall-package twiceshy .
    else
        # As a URL, because pip reads brackets in a folder's name as a list of extras.
        url=$("$python" -I -c 'import pathlib; print(pathlib.Path.cwd().as_uri())') &&
            "$python" -I -m pip install --quiet --disable-pip-version-check --no-user --compile \
                --prefer-binary "$url"
    fi
)

is_linked() { [ "$(readlink "$link" 2>/dev/null)" = "$program" ]; }

make_link() {
    if [ ! -e "$link" ] && [ ! -L "$link" ]; then
        # The program works without the link, and the last lines say where it is.
        { mkdir -p "$bin" && ln -s "$program" "$link"; } || true
    fi
}

has_an_agent() {
    "$program" status --json | "$python" -I -c '
import json, sys
sys.exit(not any(host["present"] for host in json.load(sys.stdin.buffer)["hosts"]))'
}

say_how_to_run() {
    first=$(command -v twiceshy) || first=
    if ! is_linked; then
        say "" "$link could not be linked; anything already there was left alone." \
            "Run twiceshy as $program"
    elif [ -z "$first" ]; then
        say "" "$bin is not on your PATH. To run twiceshy by name, add this to your shell's profile:"
        case ${SHELL-} in
            */fish) say "  fish_add_path ~/.local/bin" ;;
            *) say "  export PATH=\"\$HOME/.local/bin:\$PATH\"" ;;
        esac
    elif [ "$first" != "$program" ] && [ "$(readlink "$first")" != "$program" ]; then
        say "" "Another twiceshy comes first on your PATH: $first" "Run this one as $link"
    fi
}

case ${1-} in
    -h | --help)
        say "Usage: ./install.sh [OPTIONS OF twiceshy init]" "" \
            "Installs or upgrades twiceshy in $environment, links it into $bin," \
            "and runs twiceshy init. Needs Python 3.11 or newer; PYTHON names the one to use."
        exit
        ;;
esac

say "Installing twiceshy in $environment"
environment_works || make_environment
install_package || fail "twiceshy could not be installed; the cause is above. No agent was changed."
make_link
trap say_how_to_run EXIT

[ -t 0 ] || set -- "$@" --yes
"$program" init "$@"
has_an_agent || "$program" demo
