"""PowerShell 7, which `scripts/install-hosts` fetches, as a stand-in for Windows PowerShell 5."""

import os
import shutil
import subprocess

import pytest

from tests.support.rig import PROGRAMS

# Looked up on import, because each test runs with a cleared environment.
_PROGRAM = shutil.which("pwsh", path=PROGRAMS.parent / ".tools/bin") or shutil.which("pwsh")
_IN_CI = bool(os.environ.get("CI"))
_QUIET = [
    "POWERSHELL_TELEMETRY_OPTOUT=1",
    "POWERSHELL_UPDATECHECK=Off",
    "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1",
]
_TOKENS = """
$tokens = $errors = $null
$null = [Management.Automation.Language.Parser]::ParseInput($env:CODE, [ref]$tokens, [ref]$errors)
$errors.Message
($tokens | Where-Object { $_.Kind -match '^(AndAnd|OrOr|Question.*)$' }).Text
"""


def command(*arguments):
    if not _PROGRAM:
        (pytest.fail if _IN_CI else pytest.skip)("scripts/install-hosts fetches PowerShell")
    return ["env", *_QUIET, _PROGRAM, "-NoProfile", "-NonInteractive", *arguments]


def newer_syntax(code):
    """Return the parse errors in some code, and its operators that came after PowerShell 5."""
    env = os.environ | {"CODE": code}
    return subprocess.check_output(command("-Command", _TOKENS), env=env, text=True).split()
