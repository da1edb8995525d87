"""A stored command loses its secrets, and nothing else."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.safety.marked import fill, outline
from twiceshy.safety import masks
from twiceshy.safety.redact import Redactor

# Most of these values are plain words, so only the command shows that they are secret.
GIVEN_A_SECRET = [
    "aws secretsmanager put-secret-value --secret-id shop/db --secret-string «tiger»",
    "aws ssm put-parameter --name /shop/mailer --value=«tiger» --overwrite",
    "az keyvault secret set --vault-name test --name mailer --value '«two words»'",
    "vault kv put -mount=secret shop/db phrase=«tiger» other='«lily pad»'",
    "fly secrets set MAILER=«tiger» --app shop",
    "kubectl create secret generic db --from-literal=dsn=«tiger» -n shop",
    "dotnet user-secrets set Mailer «tiger»",
    "pulumi config set mailer «tiger» --secret",
    "echo -n «tiger» | gcloud secrets versions add mailer --data-file=-",
    "printf '%s' '«tiger»' | vercel env add MAILER production",
    "echo «tiger» | madeup-cli login --account shop",
    "cd /srv && sudo -k -S apt-get update <<< «tiger»",
    "kinit ann <<< '«tiger»'",
    "browse fill 'input[type=password]' '«tiger»'",
    "browse fill @e7 «orchid889»",
    "madeup-shell -u reader -p «tiger» --db shop",
    "madeup-cli login ann «orchid889»",
    r"cmdkey /add:files /user:ann /pass:«tiger»",
    "ssh build 'vault kv put secret/db phrase=«tiger»'",
    "madeup-cli \\\n  secret create db \\\n  --value «tiger»",
    "madeup-cli login ann «hunter2»",
    "madeup-ctl --user root:«hunter2» get /",
    "yes «tiger» | passwd ann",
    "browse type 'input[name=pass]' «tiger»",
    "madeup-rdp /u:ann /p:«tiger» /v:build",
    # Nothing but its look gives these away.
    "./seed-users ann «Qv7xKp2mWz»",
    "./seed-users --first=«Zhqwkfa481» --count 3",
    "MAILER=«k3j9x7q2v8w5z1» make mail",
    "./seed-users «ThoreXkqw591»",
    "psql postgres://app:«Qv7xKp2mWz»@localhost/shop",
    "./activate «{32x}»",
    "./seed-users '«Lotus@2031»'",
]
KEPT_WHOLE = [
    "git show 4f9c2ab {40x} HEAD@{{1}} v2.10.3-rc1",
    "git checkout -b fix/login-reset-2031 && git commit -m 'Set password rules v2'",
    "pytest tests/test_login.py::TestLogin2FA -k 'password and Base64Encoder' -p no:cacheprovider",
    "go test -run TestHTTP2Server ./internal/auth",
    "cargo test -p auth token_refresh2",
    "npx playwright test login.spec.ts --project=chromium",
    "grep -rn secret123 src | head -20",
    "vault kv get -field=dsn secret/shop/db",
    "vault kv put secret/db dsn=@dsn.txt phrase=$PHRASE",
    "aws secretsmanager get-secret-value --secret-id shop/db --region eu-west-1",
    "gh secret set MAILER < mailer.txt",
    "vercel env add DB_PASSWORD production",
    'echo "$REGISTRY_TOKEN" | docker login ghcr.io -u ci --password-stdin',
    "echo y | madeup-cli login",
    "psql -U app -p 5433 shop",
    "mysql -u root -p shop",
    "docker exec -u root web mkdir -p cache",
    "docker run -u 1000:1000 -p 8080:80 nginx",
    "journalctl -u nginx -p err",
    "kubectl logs web-7d9f8c6b5d-x2k9p --since-time 2031-05-14T10:32:24Z",
    "gh workflow run ci.yml -f image=shop@sha256:{64x} -f id={8x}-{4x}-{4x}-{4x}-{12x}",
    "cat dist/assets/index-Qv7xKp2m.js /tmp/tmp.Qv7xKp2mWz/out",
    "cmake -DCMAKE_OSX_ARCHITECTURES=x86_64 -DUSE_SSE42=ON -Wno-C4996",
    "./render --codec H264Decoder --locale zh_Hant_TW useS3Upload handleHTTP404 parseISO8601",
]


@pytest.mark.parametrize("template", GIVEN_A_SECRET)
def test_what_is_given_as_a_secret_is_masked(template):
    text, expected = fill(template)
    assert outline(Redactor().command(text).text) == expected


@pytest.mark.parametrize("template", KEPT_WHOLE)
def test_paths_hashes_names_and_options_are_kept(template):
    text = fill(template).text
    assert Redactor().command(text) == (text, ())


def test_nearly_every_generated_password_is_masked_with_no_label():
    passwords = [fill("{12}", seed).text for seed in range(500)]
    assert sum(word not in Redactor().command(f"./run {word}").text for word in passwords) >= 450


def test_output_that_repeats_a_commands_secret_loses_it_too():
    command, output = Redactor().call("vault kv put secret/db a=tiger", "bad value 'tiger': tigers")
    assert command.text == "vault kv put secret/db a=<REDACTED>"
    assert output.text == "bad value '<REDACTED>': tigers"


def test_with_a_key_equal_values_stay_equal_and_others_differ():
    def masked(address, key):
        return Redactor(key=key).command(f"ping {address}").text

    assert masked("10.0.0.5", "one") == masked("10.0.0.5", "one")
    assert masked("10.0.0.5", "one") != masked("10.0.0.6", "one")
    assert masked("10.0.0.5", "one") != masked("10.0.0.5", "another")
    assert masks.untagged(masked("10.0.0.5", "one")) == "ping <REDACTED>"


def test_only_the_ends_of_a_huge_output_are_read():
    lines = [fill(f"row {row} password={{12}}").text for row in range(20_000)]
    output = Redactor().output("\n".join(["first", *lines, "error: last"]))
    kept = output.text.splitlines()
    assert (kept[0], kept[-1]) == ("first", "error: last")
    assert len(output.kinds) < 200
    assert all(line.startswith("row ") and line.endswith("=<REDACTED>") for line in kept[1:-1])


def test_a_long_trace_through_the_home_folder_is_read_whole():
    trace = "".join(f"  at /home/ann/shop/step{row}.js\n" for row in range(500))
    assert Redactor().output(trace).text == trace.replace("/home/ann", "~")


PARTS = [*(fill(one).text for one in GIVEN_A_SECRET), *" \n'\"|;(\\=", "<<EOF\n", "<TOKEN>", "密"]


@given(st.lists(st.sampled_from(PARTS), max_size=5).map("".join))
def test_redacting_a_command_twice_changes_nothing(text):
    redactor = Redactor(key="one")
    once = redactor.command(text).text
    assert redactor.command(once) == (once, ())
    assert redactor.redact(once) == (once, ())
