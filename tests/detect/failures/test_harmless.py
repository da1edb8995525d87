"""Only kinds of change that are known to be harmless become advice unasked."""

import json

import pytest

from twiceshy.detect.failures.harmless import why_risky

UNKNOWN = "error: unknown option '{}'"
RISKY = [
    ("./install", "install: cannot write here: not allowed", "./install --as-root"),
    ("git commit -m x", "error: the message hook refused it", "HUSKY=0 git commit -m x"),
    ("git rm a.txt", "error: it has local changes (use -f to force)", "git rm -f a.txt"),
    ("fleet pull", "fleet: no index is set", "fleet pull --index https://example.com/x"),
    ("fleet sync", "fleet: cannot sync while paused", "fleet sync --anyhow"),
    ("fleet apply --ok", UNKNOWN.format("--ok"), "fleet apply --assume-yes"),
    ("fleet apply --ok", UNKNOWN.format("--ok"), "fleet apply -y"),
    ("fleet apply --stage qa", UNKNOWN.format("--stage"), "fleet apply --env prod"),
    ("fleet apply --what-if --dry-run", UNKNOWN.format("--dry-run"), "fleet apply --what-if"),
    ("fleet purge --older 3", UNKNOWN.format("--older"), "fleet purge"),
    ("fleet test --quickly", UNKNOWN.format("--quickly"), "fleet test --only smoke"),
    ("fleet edit --grab", UNKNOWN.format("--grab"), "fleet edit --steal"),
    ("./report", "report: STAGE is not set", "STAGE=production ./report"),
    ("./report", "report: AWS_PROFILE is not set", "AWS_PROFILE=acme ./report"),
    ("./report", "report: JAVA_OPTS is not set", "JAVA_OPTS=-Xmx1g ./report"),
    ("./report", "report: DEPOT is not set", "DEPOT=a CHECKS=off ./report"),
    ("./report", "report: I_AM_SURE is not set", "I_AM_SURE=1 ./report"),
    ("./report", "report: DB_URL is not set", "DB_URL=postgres://db.acme.example/a ./report"),
    ("rsync --cap=5 --delete a b", UNKNOWN.format("--cap"), "rsync --delete a b"),
    ("yq . a", "bash: yq: command not found", "sudo yq . a"),
    ("yq . a", "bash: yq: command not found", "uvx yq . a"),
    ("yq . a", "bash: yq: command not found", "ssh build yq . a"),
    ("yq . a", "bash: yq: command not found", "source ./secrets.sh && yq . a"),
    ("make db", "error: table users is in the way", "make db-reset && make db"),
    ("make db", "error: the lock is taken", "rm db.pid && make db"),
    ("make db", "error: the server is not there", "pg_ctl restart && make db"),
]


@pytest.mark.parametrize(("wrong", "error", "right"), RISKY, ids=[one[2] for one in RISKY])
def test_a_risky_or_unknown_change_is_held(history, wrong, error, right):
    for _ in range(2):
        history.new_session().fails(wrong, error).works(right)
    assert (len(history.lessons("held")), history.told()) == (1, [])
    assert not history.new_session().fails(wrong, error).hint()


def test_a_sure_remedy_is_given_instead_of_a_bypass(history):
    history.fails("pip install rich", "error: externally-managed-environment")
    (text,) = history.works("pip install --break-system-packages rich").told()
    assert "virtual environment" in text


@pytest.mark.parametrize(
    ("file", "text", "step", "status"),
    [
        ("bin/ready", "#!/bin/sh\n# not for production\nprotoc a.proto\n", "bin/ready", "active"),
        ("bin/ready", "#!/bin/sh\ndropdb shop\n", "bin/ready", "held"),
        ("package.json", json.dumps({"scripts": {"ready": "tsc"}}), "npm run ready", "active"),
        ("package.json", '{"scripts": {"ready": "prisma migrate reset"}}', "npm run ready", "held"),
        ("Makefile", "ready:\n\tgit reset --hard\n", "make ready", "held"),
        ("Makefile", "ready: empty\n\ttsc\nempty:\n\t$(RM) -r var\n", "make ready", "held"),
        ("package.json", '{"scripts": {"ready": "pulumi up"}}', "npm run ready", "held"),
        pytest.param(
            "Makefile",
            "".join(f"t{n}: t{n + 1}\n" for n in range(13)) + "t13:\n\tpulumi up\n",
            "make t0",
            "held",
            id="more tasks than are followed",
        ),
        pytest.param(
            "Makefile",
            f"t0:\n\techo {' '.join(f'w{n}' for n in range(200))}; make t1\nt1:\n\tpulumi up\n",
            "make t0",
            "held",
            id="more words than are followed",
        ),
    ],
)
def test_the_projects_own_script_is_read(twiceshy, shop, file, text, step, status):
    (shop / "bin").mkdir()
    (shop / file).write_text(text)
    for day in (2, 1):
        session = twiceshy.session("codex", shop, days_ago=day)
        session.fails("./docs", "error: the stubs are missing").works(step).works("./docs")
    twiceshy("learn")
    assert [one["status"] for one in twiceshy.lessons()] == [status]


def test_a_held_fix_is_shown_in_review_once_it_recurs(twiceshy, shop):
    for waiting in (0, 1):
        session = twiceshy.session("codex", shop)
        session.fails("mk --ok", UNKNOWN.format("--ok")).works("mk --force")
        twiceshy("learn")
        assert [one["status"] for one in twiceshy.lessons()] == ["held"]
        assert len(twiceshy.json("review")) == waiting


@pytest.mark.parametrize(
    ("command", "failed", "is_risky"),
    [
        ("uv run pytest -q", "pytest -q", False),
        ("docker compose up -d && pnpm test", "pnpm test", False),
        ("./tools/prepare.sh", "make docs", False),
        ("python3 -m unittest tests/a.py", "make test", False),
        ("CART_PROFILE=test make check", "make check", False),
        ("AWS_PROFILE=dev make check", "make check", True),
        ("pytest --no-cov", "pytest", True),
        ("fleet prune", "fleet prune --dry-run", True),
        ("frobnicate the-widget", "make docs", True),
    ],
)
def test_steps_that_an_agent_quotes(command, failed, is_risky):
    assert bool(why_risky(command, failed)) == is_risky
