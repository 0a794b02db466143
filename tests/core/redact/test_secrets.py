import string
import uuid

import pytest

from shadowclone.core.redact.secrets import PLACEHOLDER, redact
from tests.fakes import BASE62, github_token, key_marker, noise, password

WAYS_TO_TYPE_A_PASSWORD = [
    "DB_PASSWORD=§",
    "export PGPASSWORD='§' && psql",
    'api_key = "§"',
    'const authToken: string = "§";',
    'os.environ["STRIPE_KEY"] = "§"',
    'setenv("API_TOKEN", "§")',
    '{"user": "bob", "password": "§"}',
    '{\\"client_secret\\":\\"§\\"}',
    "db:\n  password: §\n  host: x",
    "db:\n  password: two words §",
    "secret: |\n  first\n  §\nnext: 1",
    "password:\n§",
    "- name: DB_PASSWORD\n  value: §",
    "<password>§</password>",
    "**Password:** §",
    "'secret' => '§'",
    "DB_PASS=§",
    "SECRET_KEY_BASE=§",
    "password=${DB_PASSWORD:-§}",
    "//registry.example.com/:_authToken=§",
    "Authorization: Bearer §",
    "-H 'authorization: Basic §'",
    '{"Authorization": "Token §"}',
    "X-Api-Key: §",
    "Cookie: theme=dark; sid=§; lang=en",
    "Set-Cookie: x=§; HttpOnly",
    "https://bob:§@example.com/repo.git",
    "postgres://app:a@b/§@db.example.com:5432/app",
    "redis://:§@cache:6379",
    "https://example.com/hook?a=1&access_token=§&b=2",
    "https://example.com/map?key=§",
    "app:§@tcp(db:3306)/app",
    "Server=db;User Id=sa;Password=§;Encrypt=true",
    "Driver={x};Uid=sa;Pwd=§;",
    "host=db user=app password=§ sslmode=require",
    "jdbc:oracle:thin:scott/§@db:1521",
    "curl -u bob:§ https://example.com",
    "curl -su 'bob:§' https://example.com",
    "curl --user=bob:§ https://example.com",
    "curl -b 'sid=§' https://example.com",
    "mysql -u root -p§ app",
    "mysqldump -h db \\\n  -p'§' app",
    "sshpass -p § ssh bob@host",
    "docker login -u bob -p § registry",
    "redis-cli -h cache -a §",
    "sqlcmd -S db -U sa -P §",
    "tool --password §",
    "tool --db-password=§",
    "tool --api-key '§'",
    "java -Dspring.datasource.password=§",
    "echo § | sudo -S make install",
    "aws configure set aws_secret_access_key §",
    "openssl rsa -passin pass:§",
    "CREATE USER bob IDENTIFIED BY '§';",
    "ALTER ROLE app WITH PASSWORD '§'",
    "machine example.com login bob password §",
    "my password is §, try again",
    "the password for the staging database is §.",
    "I changed the password to §",
    "the admin pw is now `§`",
    "the api key is §",
    "here's the token: §",
    "use § as the password",
    "§ is the root password",
    "log in with admin / §",
    "the creds are admin:§",
    "sign in as bob@example.com with §",
    "a senha é §",
    "das Passwort lautet §",
    "パスワードは§です",
    "密码是§",
]
READABLE = [
    "revert 3f2a9c1 and " + noise(40, "0123456789abcdef"),
    "image@sha256:" + noise(64, "0123456789abcdef"),
    f"session {uuid.UUID(int=2**127 // 3, version=4)} failed",
    f"/tmp/runs/{uuid.UUID(int=2**126 // 7, version=4)}/out.log",
    "see src/pkg/cmd/k8s/v1beta1/grpc/xml_utf8_test.go",
    "/Users/dev/Library/Application Support/JetBrains/PyCharm2024.3/options",
    "AbstractSingletonProxyFactoryBean and XMLHttpRequestEventTarget",
    "useOAuth2PKCEFlowWithRefresh, test_parses_iso8601_timestamps_v2, S3BucketV2PolicyDocument",
    "migrations/20240117093015_add_user_id_to_orders.sql",
    "x86_64-unknown-linux-gnu and cp311-cp311-manylinux_2_17_aarch64",
    "export API_KEY=$OPENAI_API_KEY",
    'password: "${DB_PASSWORD}"',
    "token: ${{ secrets.GITHUB_TOKEN }}",
    'curl -u "$USER:$TOKEN" -H "Authorization: Bearer $TOKEN" https://example.com',
    "postgres://app:$PGPASSWORD@db/app",
    "mysql -u root -p$MYSQL_PWD app",
    "mysql -u root -p app",
    'api_key = os.environ["API_KEY"]',
    "const token = getToken();",
    "def login(password: str) -> None:",
    "max_tokens=4096, token_count: 12, primary_key=True, tokenizer=fast",
    "mkdir -p build && ssh -p 2222 host && docker run -u 1000:1000 -p 8080:80 app",
    "git push -u origin main:release",
    "git@github.com:acme/api.git and http://localhost:3000/@me",
    "the password is wrong, and the token is expired",
    "the password is stored in the vault",
    "the key is to keep it short",
    "never log the password or the token",
    "the token is in GITHUB_TOKEN",
    "add a --password flag",
    "always pass --frozen-lockfile and pin react@18.2.0",
    "fix the login page and signup.tsx",
    "use bearer authentication",
    "Authorization: should be checked first",
]


@pytest.mark.parametrize("template", WAYS_TO_TYPE_A_PASSWORD)
def test_a_password_is_removed_however_it_is_typed(template):
    redacted = redact(f"before {template}\nafter".replace("§", password()))
    assert password()[:6] not in redacted
    assert password()[-6:] not in redacted
    assert redacted.startswith("before") and redacted.endswith("after")


@pytest.mark.parametrize(
    "template", ["the password is §", "PASSWORD=§", "mysql -p§", "curl -u bob:§ x", "x://u:§@h"]
)
def test_a_dictionary_word_is_removed_where_it_can_only_be_a_password(template):
    assert redact(template.replace("§", "walnut")) == template.replace("§", PLACEHOLDER)


@pytest.mark.parametrize("text", READABLE)
def test_ordinary_text_stays_readable(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    "token",
    [
        github_token(),
        "sk-" + "ant-api03-" + "a" * 40,
        "AK" + "IA" + noise(16, string.ascii_uppercase),
        "xo" + "xb-1234567890-abcdefghij",
        "ey" + f"J{noise(20)}.ey{noise(30)}.{noise(43)}",
        "sk_" + "live_" + noise(24),
    ],
    ids=lambda token: token[:3],
)
def test_vendor_tokens_are_removed(token):
    assert redact(f"try ({token}) now") == f"try ({PLACEHOLDER}) now"


@pytest.mark.parametrize(
    ("length", "alphabet", "share"),
    [
        (20, BASE62, 0.98),
        (32, BASE62, 0.995),
        (40, BASE62 + "+/", 0.995),
        (43, BASE62 + "-_", 0.995),
        (32, string.ascii_lowercase + string.digits, 0.99),
        (32, string.ascii_uppercase + "234567", 0.97),
        (32, "0123456789abcdef", 1),
        (64, "0123456789abcdef", 1),
    ],
)
def test_unknown_random_tokens_are_removed(length, alphabet, share):
    tokens = [noise(length, alphabet, seed) for seed in range(500)]
    removed = [t for t in tokens if len(redact(t).replace(PLACEHOLDER, "")) <= length // 8]
    assert len(removed) >= share * len(tokens)


def test_a_random_segment_goes_and_the_rest_of_the_path_stays():
    path = "https://example.com/services/incoming/{}/messages"
    assert redact(path.format(noise(32))) == path.format(PLACEHOLDER)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\\n", " "])
@pytest.mark.parametrize("kept", [slice(None), slice(None, -1), slice(1, None)])
def test_a_private_key_is_removed_even_if_cut_off(newline, kept):
    body = [noise(64, BASE62 + "+/", seed) for seed in range(3)] + ["Zm9v"]
    lines = [key_marker("BEGIN"), *body, key_marker("END")][kept]
    redacted = redact(f"this one:\n{newline.join(lines)}\nand always use uv")
    assert not any(line[-4:] in redacted for line in body)
    assert redacted.endswith("and always use uv")


@pytest.mark.parametrize(
    "template",
    [
        "the password for the staging box (the new one) is {}!",
        "here's the password\n\n{}",
        "wrong pasword, try {}",
        "| admin | password | {} |",
        "await page.fill('#password', '{}')",
        "smtp.login('me', '{}')",
        "test account: bob@example.com {}",
        "use {} when sudo asks",
    ],
)
def test_a_made_up_word_near_talk_of_signing_in_is_redacted(template):
    assert redact(template.format(password())).startswith(template.partition("{}")[0] + "[R")


@pytest.mark.parametrize("template", ["the passphrase is {}", "use the passphrase {} for the key"])
def test_a_passphrase_of_plain_words_is_redacted(template):
    assert redact(template.format("correct otter maple lamp")) == template.format("[REDACTED]")
