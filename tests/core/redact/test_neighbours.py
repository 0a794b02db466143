"""A value goes when the name beside it calls it a secret, however plain the value is."""

import json

import pytest

from shadowclone.core.redact.secrets import PLACEHOLDER, redact

EXPORTED = {
    "domain": ".example.com",
    "expirationDate": 1790000000.5,
    "hostOnly": False,
    "name": "theme",
    "path": "/",
    "storeId": None,
    "value": "VALUE",
}
NAMED = {"name": "session_token", "note": "from (the) browser", "tags": {"a": 1}, "value": "VALUE"}
AS_JSON = [
    form(records).replace("VALUE", "§")
    for record in (EXPORTED, NAMED, {"name": "session_token", "value": "VALUE"})
    for fields in (record, dict(reversed(record.items())))
    for records in [[fields, fields]]
    for form in (
        json.dumps,
        repr,
        lambda each: json.dumps(each, indent=4),
        lambda each: json.dumps(each, indent=2).replace("\n", "\r\n"),
        lambda each: json.dumps(each, separators=(",", ":")),
        lambda each: json.dumps({"body": json.dumps(each, indent=2)}),
        lambda each: json.dumps(json.dumps(json.dumps(each))),
        lambda each: json.dumps({"name": "body", "value": json.dumps(each)}),
        lambda each: json.dumps(each)[2:-2],
    )
]
RECORDS = [
    '[{"name": "session_token", "value": "§',
    '[{"name": "a", "value": "§", "httpOnly": true}, {"name": "b", "value": "§',
    'ue": true, "value": "§", "sameSite": "lax"}]',
    'my cookies:\n[{"name": "a", "value": "§"}, {"name": "b", "value": "§"}]',
    '{"Host raw": "https://example.com/", "Name raw": "a", "Content raw": "§"}',
    '"headers": [{"name": "Authorization", "value": "§"}]',
    "driver.add_cookie({'name': 'a', 'value': '§'})",
    '&http.Cookie{Name: "a", Value: "§"}',
    "ParameterKey=DBPassword,ParameterValue=§ ParameterKey=Size,ParameterValue=small",
    "ParameterValue=§,ParameterKey=DBPassword ParameterValue=small,ParameterKey=Size",
    '[{"ParameterKey": "DBPassword", "ParameterValue": "§"}]',
    "- ParameterKey: ApiToken\n  ParameterValue: §",
    '{"Namespace": "app", "OptionName": "DB_PASSWORD", "Value": "§"}',
    '{"Name": "/prod/db", "Type": "SecureString", "Value": "§"}',
    '{"key": "apiKey", "type": "text", "value": "§", "enabled": true}',
    "env:\n- value: §\n  name: DB_PASSWORD\n- value: debug\n  name: LOG_LEVEL",
    "env:\n  - name: LOG_LEVEL\n    value: debug\n  - name: API_TOKEN\n    # ours\n    value: '§'",
    "env: [{name: DB_PASSWORD, value: §}]",
    '"env:\\n- name: DB_PASSWORD\\n  value: §\\n- name: A\\n  value: b"',
    "aws ssm put-parameter --name /prod/db/password --type String --value §",
    "az keyvault secret set --value '§' --name db-password",
    "UPDATE settings SET value = '§' WHERE name = 'smtp_password'",
    '<add value="§" key="ApiKey" /><add key="Mode" value="fast" />',
    '<property name="db.password" type="text" value="§"/>',
    '<input type="password" value="§">',
    '<meta-data android:name="com.example.API_KEY" android:value="§"/>',
    "<property>\n <name>db.password</name>\n <final>x</final>\n <value>§</value>\n</property>",
    '<setting name="Password" serializeAs="String">\n  <value>§</value>\n</setting>',
    '<entry key="db.password">§</entry>',
    "<key>Label</key><string>app</string>\n<key>API_TOKEN</key>\n\t<string>§</string>",
    "<key>API Key</key><string>§</string>",
    'variable "db_password" {\n  type    = string\n  default = "§"\n}',
    'variable "db_password" {\n validation {\n  condition = length(x) > 1\n }\n\n default = "§"',
    'variable "db" {\n  default   = "§"\n  sensitive = true\n}',
    '{"adminPassword": {"type": "string", "value": "§"}}',
    "Parameters:\n  DBPassword:\n    Type: String\n    Default: §\n  Size:\n    Default: small",
    'parser.add_argument("--db-password", default="§")',
    'EnvVar(value="§", name="DB_PASSWORD")',
    '{"meta_key": "api_token", "meta_value": "§"}',
    '{"field": "password", "values": ["§", "§"]}',
    '{"key": "db.password", "value": {"stringValue": "§"}}',
    "name=DB_PASSWORD&value=§",
    "**Name:** DB_PASSWORD\n\n**Value:** §",
    "Set-Variable -Name DB_PASSWORD -Value §",
    "<param-name>db.password</param-name>\n<param-value>§</param-value>",
    "<string>--password</string>\n<string>§</string>",
    "variable db_password {\n  default = <<EOT\n§\nEOT\n}",
    "kind: Secret\nstringData:\n  a: §\n  b: '§'",
    "passwords:\n  - §",
]
PAIRS = [
    'setenv("DB_PASSWORD", "§")',
    "os.getenv(\n    'DB_PASSWORD',\n    '§',\n)",
    '[("DB_HOST", "db"), ("DB_PASSWORD", "§")]',
    '[["DB_PASSWORD", "§"]]',
    'run(["tool", "--password", "§", "--fast"])',
    "INSERT INTO settings VALUES (1, 'smtp_password', '§');",
    "process.env.DB_PASSWORD || '§'",
    "setx DB_PASSWORD §",
    "set -gx API_TOKEN §",
    "git config --global github.token §",
    "requirepass §",
    "- DB_PASSWORD → §",
    "- API_TOKEN -> §",
    "DB_PASSWORD §",
    "PGPASSWORD §",
    "GHTOKEN §",
    "DB_HOST db\r\nAPI_TOKEN §\r",
    "INSERT INTO users (name, password) VALUES ('bob', '§'), ('eve', '§');",
    '#define API_KEY "§"',
    "param adminPassword string = '§'",
    "kubectl create secret generic app --from-literal=a=§",
]
TABLES = [
    "| DB_PASSWORD | § |",
    "|DB_PASSWORD|§|",
    "| § | DB_PASSWORD |",
    "| password | § |",
    "| DB_HOST | db |\n| `DB_PASSWORD` | `§` |",
    "| Name | Notes | Value |\n|---|---|---|\n| **API key** | for the app | § |",
    "| Name | Staging | Production |\n|---|---|---|\n| DB_PASSWORD | § | § |",
    "| User | Password |\n| --- | --- |\n| bob | § |\n| eve | § |",
    "| User | Password | Role |\n| bob | § | admin |",
    " id | login | api_key\n----+-------+--------\n  1 | bob   | §\n(1 row)",
    "-[ RECORD 1 ]---\nlogin    | bob\npassword | §",
    "+----+----------+\n| id | password |\n+----+----------+\n|  1 | § |\n+----+----------+",
    "┌──────┬───┐\n│ user │ pw │\n├──────┼───┤\n│ bob │ § │\n└──────┴───┘",
    "name,url,username,password\nmail,https://example.com,bob,§\nbank,,eve,§",
    '"user";"password"\r\n"bob, jr";"§"',
    "DB_PASSWORD,§",
    "DB_PASSWORD, §",
    "DB_HOST,db,prod\nDB_PASSWORD,§,prod",
    '1;"prod";"API_TOKEN";"§";2026-01-01',
    "prod    API_TOKEN    §",
    "prod | DB_PASSWORD | § | eu",
    "user, password\nbob, §",
    "USER_ID,password\n1,§",
    "password,§",
    '"password","§"',
    '7;"db_password";"§";prod',
    "7;db_password;§;prod",
    "prod,db_host,db\nprod,db_password,§",
    "DB\\_PASSWORD & § \\\\",
    "User & Password \\\\ \\hline\nbob & § \\\\\n\\hline\neve & §\\\\",
    "| DB\\_PASSWORD | § |",
    "user\tpassword\trole\nbob\t§\tadmin",
    "DB_PASSWORD\t§",
    "DB_PASSWORD    §",
    "Key         Value\n---         -----\npassword    §\nuser        bob",
    "USER    PASSWORD\nbob     §",
    "<tr><td>DB_PASSWORD</td><td>§</td></tr>",
]
LOGIN_FILES = [
    "db.example.com:5432:app:bob:§",
    "*:*:*:postgres:§",
    "echo 'localhost:5432:*:bob:§' >> ~/.pgpass",
    "machine example.com login bob password §",
    "machine example.com\n  login bob\n  password §",
    "machine example.com password § login bob",
    "default login bob password §",
]
COOKIES = [
    "Cookie: a=§; b=§",
    '[{"name": "connect.sid", "value": "§"}]',
    '[{"name": "a", "value": "§", "path": "/", "secure": true}]',
    '{"cookie": "§"}',
    "cookies:\n  a: §\n  path: /",
    'Cookie: a="§"; b=§',
    "< set-cookie: a=§; Path=/; Expires=Wed, 21 Oct 2026 07:28:00 GMT",
    "cookie\na=§; b=§",
    "a=§; Path=/; HttpOnly",
    'document.cookie = "a=§; path=/"',
    "> document.cookie\n'a=§; b=§'",
    "curl -sb 'a=§; b=§' https://example.com",
    "curl https://example.com \\\n  -b $'a=§'",
    "curl --cookie=a=§ https://example.com",
    'headers.set("Cookie", "a=§")',
    '{"set-cookie": ["a=§; Secure"]}',
    "requests.get(url, cookies={'a': '§', 'b': '§'})",
    "response.set_cookie('a', '§')",
    "Cookies.set('a', '§')",
    "session.cookies['a'] = '§'",
    "#HttpOnly_.example.com\tTRUE\t/\tFALSE\t1790000000\ta\t§",
    "example.com    FALSE    /app    TRUE    0    a    §",
    "a\t§\t.example.com\t/\t2027-01-01T00:00:00.000Z\t41\t✓\t✓\tLax",
    "a    §    localhost    /    Session    12",
    "| Name | Value | Domain |\n|---|---|---|\n| a | § | example.com |",
]
READABLE = [
    '[{"name": "DB_PASSWORD", "valueFrom": "arn:aws:ssm:x"}, {"name": "MODE", "value": "fast"}]',
    "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      key: password\n- value: fast",
    '{"name": "DB_PASSWORD", "value": "${DB_PASSWORD}"}',
    "- name: API_TOKEN\n  value: {{ .Values.token }}",
    "- name: API_TOKEN\n  value: $(TOKEN)",
    '{"name": "max_tokens", "value": "4096"}, {"name": "TOKEN_URL", "value": "/auth"}',
    "{ name: 'password', value: form.password }",
    'http.Cookie{Name: "session", Value: token, HttpOnly: true}',
    '<input name="password" value={password} />',
    '<input type="password" name="password">\n<input type="submit" value="Go">',
    "<key>UsePassword</key><true/><key>Label</key><string>app</string>",
    'variable "db_password" {\n  sensitive = true\n}\nvariable "region" {\n  default = "eu"\n}',
    'variable "password_length" {\n  default = 16\n}',
    "token:\n  description: The token\n  default: ${{ github.token }}",
    'fields = ["username", "password", "email"]',
    'required = ["API_KEY", "DB_HOST"]',
    '["access_token", "refresh_token"]',
    '{"name": "www", "type": "A", "value": "10.0.0.1", "domain": "example.com", "ttl": 60}',
    "| DB_PASSWORD | The password of the database |",
    "| password | string | required |",
    "| Variable | Where |\n|---|---|\n| API_TOKEN | Doppler |",
    "| Column | Type |\n|---|---|\n| password | citext |",
    "| Variable | Default |\n|---|---|\n| API_TOKEN | (none) |\n| DB_PASSWORD | - |",
    "| Token | Meaning |\n|---|---|\n| `IDENT` | a name |\n| `--color-bg-100` | a colour |",
    "| Secret | Purpose |\n|---|---|\n| NPM_TOKEN | Publishing |",
    "| Model | Tokens |\n|---|---|\n| small | 120000 |",
    "| Forgot password | Alice |",
    "| User | Password |\n|---|---|\n| bob | ask the team |",
    "| username | password | email |",
    "id,email,password",
    "id,db_password,created,owner",
    "API_KEY, DB_HOST, DB_PASSWORD",
    "tick → set_password → check_type → save",
    "GITHUB_TOKEN expired",
    "password,email",
    '"password","email"',
    "PGPASSWORD is missing",
    "make token & wait \\",
    "connect(url,API_KEY,timeout)",
    "    API_KEY, timeout,",
    "grep -E 'HOME|API_KEY|proxy|port' notes",
    "| Key | Action |\n|---|---|\n| `Ctrl+R` | search |",
    "kind: ConfigMap\ndata:\n  mode: fast",
    "Password\nLogin",
    '{"name": "password", "minValue": 8}',
    "psql ${DB_PASSWORD:?required}",
    "cat log | grep token | sort | uniq",
    "grep -E 'user|password|host|' config",
    "type Field = Name | Password | Phone | Address",
    "type Login struct {\n\tUser      string\n\tPassword  Sealed\n}",
    "connect(\n    user, password,\n    host, port,\n)",
    "the format is hostname:port:database:username:password",
    "localhost:5432:app:bob:$PGPASSWORD",
    "src/app.py:1204:name:str:x and 2001:4860:abcd:ef01:2345:6789:abcd:ef01",
    "the default login and password are in the vault",
    "curl -b cookies.txt -H 'Cookie: sid=$SID' https://example.com",
    "always set cookies with SameSite=Lax",
    "cookie: { secure: true, sameSite: 'lax' }",
    '"cookie": "^0.5.0"',
    "never store the token in a cookie, and the cookie is httpOnly",
    "def forget(cookie, lookup=lookup):",
    'def set_cookie(\n    key: str,\n    value: str = "",\n    domain: str = "",\n)',
    "name = 'password'\nvalue = form.password",
    'store.clear("access_token", "home_server", "user_id")',
    "always set GITHUB_TOKEN before you run it",
]


@pytest.mark.parametrize("template", AS_JSON + RECORDS + PAIRS + TABLES + LOGIN_FILES + COOKIES)
@pytest.mark.parametrize("value", ["walnut", "q7", "butterfly"])
def test_a_short_value_goes_and_the_words_around_it_stay(template, value):
    redacted = redact(f"look at this:\n{template}\nand always use uv".replace("§", value))
    assert value not in redacted
    assert redacted.startswith("look at this:\n") and redacted.endswith("\nand always use uv")
    assert redact(redacted) == redacted


@pytest.mark.parametrize(
    "template",
    [
        '[{"name": "MODE", "value": "fast"}, {"value": "§", "name": "API_KEY"}, {"value": "on"}]',
        "ParameterKey=DBPassword,ParameterValue=§ ParameterKey=Size,ParameterValue=small",
        "it is | DB_PASSWORD | § | in the table",
        "| User | Password | Role |\n|---|---|---|\n| bob | § | admin |",
        "use db:5432:app:bob:§ for now",
        "so PGPASSWORD is § for now",
        "Set-Cookie: a=§; Path=/; SameSite=Lax",
    ],
)
def test_only_the_value_goes(template):
    assert redact(template.replace("§", "walnut")) == template.replace("§", PLACEHOLDER)


@pytest.mark.parametrize("name", ["password", "db_password", "db.password", "apiKey"])
@pytest.mark.parametrize("row", ["{},{}", "7,{},{},prod", "{} | {}", "eu; {}; {}", "{}   {}   eu"])
@pytest.mark.parametrize("value", ["plum42x", "Tr0ub4dor&3"])
def test_a_made_up_value_goes_from_a_row_with_no_head_or_border(name, row, value):
    assert redact(row.format(name, value)) == row.format(name, PLACEHOLDER)


@pytest.mark.parametrize("arrow", ["->", "→"])
@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("api key {} {}", "plum42x"),
        ("set DB_PASSWORD {} {} now", "plum42x"),
        ("DB_PASSWORD {} {} (prod)", "walnut"),
        ("so the password {} {} from now on", "walnut"),
    ],
)
def test_both_arrows_link_a_name_to_its_value(template, value, arrow):
    assert redact(template.format(arrow, value)) == template.format(arrow, PLACEHOLDER)


@pytest.mark.parametrize("text", READABLE)
def test_talk_of_secrets_stays_readable(text):
    assert redact(text) == text


def test_a_pasted_export_is_neither_shown_nor_stored(home):
    export = json.dumps([EXPORTED, NAMED]).replace("VALUE", "walnut")
    home.claude(f"never use pip. always log in with these: {export}")
    home.learn()
    (typed,) = home.typed()
    assert "never use pip" in typed and "walnut" not in typed
    assert b"walnut" not in home.stored()
