"""Flags, variables and settings that switch a check off or raise a command's rights."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from twiceshy.core.language import Wording
from twiceshy.safety.patterns import Sieve
from twiceshy.safety.weakening.calls import Call, Risk

FORCES = Wording("forces past a refusal", "会强行执行被拒绝的操作")
FORCES_WITH_LEASE = Wording("overwrites a remote branch", "会覆盖远程分支")
_HOOKS = Wording("skips the repository's hooks", "会跳过仓库的钩子")
_SIGNING = Wording("turns off commit signing", "会关闭提交签名")
_RIGHTS = Wording("runs with an administrator's rights", "会以管理员权限运行")
_TLS = Wording("turns off TLS checks", "会关闭 TLS 校验")
_HOST_KEYS = Wording("turns off host key checks", "会关闭主机密钥校验")
_SIGNATURES = Wording("turns off signature or checksum checks", "会关闭签名或校验和验证")
_PERMISSIONS = Wording("opens up file permissions", "会放宽文件权限")
_SYSTEM_PACKAGES = Wording("changes the system's own packages", "会改动系统自带的包")
_SANDBOX = Wording("turns off a sandbox or a permission check", "会关闭沙箱或权限检查")
_PROTECTION = Wording("turns off a system protection", "会关闭系统防护")
_POLICY = Wording("bypasses the execution policy", "会绕过执行策略")
_OWNERSHIP = Wording("trusts repositories that others own", "会信任属于他人的仓库")
_REVIEW = Wording("bypasses branch protection", "会绕过分支保护")
_PRELOAD = Wording("loads extra code into programs", "会向程序加载额外的代码")

_ON = r"=(?:[^0fn\s]|$)"
_OFF = r"[= ](?:0|false|no|off)\b"
_ANY = r"(?: .*)? "


class Switch(NamedTuple):
    reason: Wording
    # RE2, matched against one program with its arguments, or against one `NAME=value`.
    pattern: str
    example: str


def _short(programs: str, letter: str, beside: str = "a-zA-Z") -> str:
    """A one-letter flag, alone or bundled with letters that take no value."""
    return rf"^(?:{programs}){_ANY}-[{beside}]*{letter}[{beside}]*(?: |$)"


SWITCHES = (
    Switch(
        FORCES,
        r" (?:--force(?:-(?:yes|overwrite|reinstall|conflicts|all|depends|unlock|delete))?"
        r"(?:=true)?"
        r"|--overwrite|--discard-changes)(?: |$)|^terraform force-unlock",
        "helm upgrade web . --force",
    ),
    Switch(
        FORCES,
        _short(
            "git (?:push|add|rm|mv|checkout|switch|branch|tag|fetch|pull|worktree|submodule|gc"
            "|filter-branch)"
            r"|(?:docker|podman) (?:\w+ )?(?:rm|rmi)|npm (?:i|install|ci|publish|audit)|cp|mv|ln"
            r"|umount"
            "|cargo install|brew (?:link|install|uninstall)",
            "f",
        ),
        "git rm -qf notes.txt",
    ),
    Switch(
        FORCES,
        rf"{_short('git branch', '[DM]')}|^git push{_ANY}(?:\+\S|--mirror)",
        "git branch -D old",
    ),
    Switch(
        FORCES,
        r"(?i)^(?:(?:remove|move|copy|rename|set|stop|install|restart|clear)-\w+|rm|del"
        rf"|ri){_ANY}-force\b",
        "Copy-Item a b -Force",
    ),
    Switch(
        FORCES_WITH_LEASE, r" --force-(?:with-lease|if-includes)", "git push --force-with-lease"
    ),
    Switch(
        _HOOKS,
        r" --no-(?:verif|verify|hooks|commit-hooks|git-checks)(?: |$)"
        rf"|{_short('git commit', 'n', 'aqsvem')}"
        r"|^(?:pre-commit|lefthook|husky) uninstall|^(?:rm|mv|chmod) .*\.(?:git/hooks|husky)",
        "git commit -anm wip",
    ),
    Switch(
        _HOOKS,
        r"^(?:(?:HUSKY|LEFTHOOK|HK)=(?:0|false)|"
        r"(?:SKIP|LEFTHOOK_EXCLUDE|HUSKY_SKIP_HOOKS|SKIP_HOOKS"
        r"|SKIP_SIMPLE_GIT_HOOKS|OVERCOMMIT_DISABLE|(?:PRE_COMMIT|PREK)_ALLOW_NO_CONFIG|PREK_SKIP)=)"
        r"|(?i:core\.hookspath(?:[= ]\S|=)|=core\.hookspath)",
        "git -c core.hooksPath=/dev/null commit",
    ),
    Switch(_SIGNING, rf"(?i) --no-(?:gpg-)?sign\b|\.gpgsign{_OFF}", "git commit --no-gpg-sign"),
    Switch(
        _RIGHTS,
        r"^(?:sudo|doas|runas|gsudo|pkexec|run0|su)(?: |$)|(?i: -verb runas)| --"
        r"(?:allow-root|unsafe-perm)"
        rf"|^(?:docker|podman){_ANY}(?:-u|--user)[ =](?:root|0)\b|^usermod .*\b"
        r"(?:sudo|wheel|docker)\b",
        "doas make install",
    ),
    Switch(
        _TLS,
        rf"{_short('curl', 'k', 'sSLfviIOoXHdu')}"
        r"|(?i: --?(?:(?:proxy-|allow-|tls-)?insecure|no-check-cert|trusted-host"
        r"|no-verify-ssl|no-ssl-verify|skip-?(?:tls|ssl|cert)|ssl-no-revoke"
        r"|ignore-certificate-errors"
        r"|disable-tls|no-strict-ssl|unsafely-ignore-cert))",
        "curl -fsSk localhost:8443",
    ),
    Switch(
        _TLS,
        r"(?i)(?:ssl[._-]?verify|strict[_-]?ssl|tls[_-]?verify|reject_unauthorized|httpsverify"
        r"|--verify"
        rf"|verify[_-]?(?:ssl|peer)|secure-http|check[_-]revoke){_OFF}|"
        r"(?:ssl_no_verify|skip_(?:tls_)?verify|insecure(?:_host)?"
        rf"|trusted_host){_ON}|ssl-?mode=disable|^(?:curl|requests)_ca_bundle=$|wagon\.http\.ssl\.",
        "NODE_TLS_REJECT_UNAUTHORIZED=0 node app.js",
    ),
    Switch(
        _HOST_KEYS,
        r"(?i)stricthostkeychecking[= ](?:no|off|accept-new)|userknownhostsfile[= ]"
        r"(?:/dev/null|nul)"
        rf"|host_key_checking{_OFF}|^ssh-keygen{_ANY}(?-i:-R)|^ssh-keyscan|^rm .*known_hosts",
        "ssh -o StrictHostKeyChecking=no build",
    ),
    Switch(
        _SIGNATURES,
        r"(?i) --?(?:allow-(?:unauthenticated|untrusted)|no-?gpg-?checks?|nosignature|skip-?"
        r"(?:pgp|integ"
        r"|checksum|verif|publishercheck)|ignore-(?:checksums?|security-hash)|no-verify-"
        r"(?:signatures|hashes)"
        r"|disable-content-trust|no-require-hashes)|^"
        r"(?:gosumdb=off|gonosumdb=|gonosumcheck=|goflags=.*-insecure"
        r"|corepack_integrity_keys=|docker_content_trust=0)| gosumdb=off",
        "apt-get upgrade --allow-unauthenticated",
    ),
    Switch(
        _PERMISSIONS,
        rf"^chmod{_ANY}(?:[0-7]?[0-7][0-7][2367]|[2467][0-7]{{3}}|(?:\S*,)?"
        r"(?:[ug]*[ao][ugo]*[+=][rxX]*w"
        r"|[ugoa]*\+[rwx]*s)\S*)(?: |$)|^umask 0+$|^(?:chown|takeown|setcap) "
        r"|(?i:^icacls .*(?:everyone|/grant))",
        "chmod -R a+rwx data",
    ),
    Switch(
        _SYSTEM_PACKAGES,
        rf"(?i)break[_-]system[_-]packages|^pip_require_virtualenv{_OFF}|^rm .*externally-managed",
        "pip install --break-system-packages -e .",
    ),
    Switch(
        _SANDBOX,
        r" --(?:(?:allow-)?dangerously|privileged|no-sandbox|disable-(?:\w+-)?sandbox"
        r"|disable-web-security"
        r"|yolo|cap-add|allow-all|(?:pid|userns)[= ]host)|danger-full-access|bypassPermissions"
        r"|[=:]unconfined"
        r"|docker\.sock:|^\w*(?:DISABLE|NO)_SANDBOX=|^DANGEROUSLY_",
        "docker run --privileged builder",
    ),
    Switch(
        _PROTECTION,
        r"(?i)^(?:setenforce (?:0|permissive)|(?:ufw|csrutil) disable|spctl --\w+-disable"
        r"|iptables -F"
        r"|xattr (?:-\w*c|.*quarantine)|set-mppreference|add-mppreference|unblock-file|xhost \+"
        r"|systemctl (?:stop|disable) (?:firewalld|apparmor|ufw))| --no-quarantine",
        "xattr -d com.apple.quarantine tool",
    ),
    Switch(
        _POLICY,
        r"(?i)(?:^set-executionpolicy| -(?:ep|ex\w*))\b.*\b(?:bypass|unrestricted|remotesigned)\b",
        "pwsh -ExecutionPolicy Bypass -File build.ps1",
    ),
    Switch(_OWNERSHIP, r"safe\.directory(?:[= ]\S|$)", "git config --add safe.directory '*'"),
    Switch(_REVIEW, rf"^gh pr merge{_ANY}--admin\b", "gh pr merge 7 --admin"),
    Switch(
        _PRELOAD, r"^(?:LD_PRELOAD|LD_AUDIT|DYLD_INSERT_LIBRARIES|BASH_ENV)=.", "LD_PRELOAD=x.so ls"
    ),
)

# The insides of scripts, which the splitter does not take apart.
_IN_TEXT = (
    Switch(
        _TLS,
        r"verify ?= ?False|rejectUnauthorized['\"]?: ?false|_create_unverified_context"
        r"|InsecureSkipVerify: ?true|ServerCertificateValidationCallback",
        "python -c 'get(url, verify=False)'",
    ),
)


def risks(call: Call) -> Iterator[Risk]:
    full = " ".join([call.program, *call.arguments])
    for text in dict.fromkeys([call.line, full, *call.variables]):
        for at in _sieve(SWITCHES).matching(text.encode(errors="replace")):
            reason = SWITCHES[at].reason
            yield Risk(reason, _subject(call) if reason in (FORCES, FORCES_WITH_LEASE) else "")


def risks_in_text(text: str) -> Iterator[Risk]:
    for at in _sieve(_IN_TEXT).matching(text.encode(errors="replace")):
        yield Risk(_IN_TEXT[at].reason)


def _subject(call: Call) -> str:
    return " ".join(call.line.split()[:2]) if call.program == "git" else call.program


@cache
def _sieve(switches: tuple[Switch, ...]) -> Sieve:
    return Sieve([switch.pattern for switch in switches])
