"""Recognises a credential file, by its name or by what it holds."""

import re
from pathlib import PurePosixPath

from shadowclone.core.redact import tokens
from shadowclone.core.redact.secrets import redact
from shadowclone.core.redact.values import looks_secret

_MAX_SETTINGS_BYTES = 64 * 1024
_BACKUP = re.compile(r"^#|(?:[#~]|\.(?:bak|backup|old|orig|save|tmp|sw[a-p]))+$")
_EXAMPLE = re.compile(r"(?:^|[._-])(?:example|sample|template|tmpl|tpl|dist|schema)s?(?:[._-]|$)")
_CODE_OR_PROSE = re.compile(r".\.(?:md|mdx|rst|html|py|[cm]?[jt]sx?|sh|rb|go|rs|java|ps1|pub)$")
_DATA = r"(?:\.(?:json|ya?ml|toml|ini|cfg|conf|txt|xml|csv|properties|pickle|pkl))?"
_NAME = re.compile(
    rf"""
      \.+env(?:rc)?(?:[._\ -].*)? | .*\.env(?:\.\w+)? | \.dev\.vars(?:\..*)? | \.flaskenv
    | [._]netrc | \.(?:pgpass|git-credentials|htpasswd|authinfo|s3cfg|boto|dockercfg) | kubeconfig
    | (?:.*[._-])?id_(?:rsa|dsa|ecdsa|ed25519)(?:[._-].*)? | .*\.(?:p12|pfx|p8|ppk|jks|keystore)
    | .*\.(?:kdbx|keytab|tfstate|token|secret) | \.?(?:client_secret|service[_-]?account).*\.json
    | \.?(?:credentials|secrets)[._-]\w+\.(?:json|ya?ml|toml) | \.tokens(?:\.json)?
    # tokens.json is more often a design system's, and is judged by what it holds.
    | (?:.*[._-])?(?:credentials?|creds|secrets?|token|password|cookies|(?:api|private)[_-]?keys?)
      {_DATA}
    """,
    re.VERBOSE,
)
_FOLDERS = frozenset({".ssh", ".aws", ".gnupg", ".kube", ".secrets", "secrets", ".credentials"})
_KEY_START = rb"(?:-{4,5} ?BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5})"
# Documents quote the first line of a key, so inside one it takes a body too.
_PRIVATE_KEY = re.compile(
    rb"\A\s*%b|%b(?:\\[rn]|[\s\"',+]|[\w-]{1,20}: [^\n]{0,80})*+[A-Za-z0-9+/]{40}"
    rb"|PuTTY-User-Key-File-\d|AGE-SECRET-KEY-1[A-Z0-9]{40}" % (_KEY_START, _KEY_START)
)
_SETTINGS = re.compile(rf"\.?[^.]+|.*\.(?:tfvars|plist|cnf)|.+(?=\.){_DATA}")
_LOGIN_SETTINGS = re.compile(
    r"\..*|.*(?:config|settings|auth|tokens|keys|\.(?:ini|conf|cfg|cnf|tfvars)).*"
)
_SETTING = re.compile(
    r"(?:token|secret|pass(?:word|wd|phrase)|(?:api|access|secret|private)[_-]?key|_key|\b_?auth"
    r"""|authorization)["']?[ \t]*+[:=][ \t]*+["']?(?:Bearer |Basic )?([^\s"',;]++)""",
    re.IGNORECASE,
)
_HEX_KEY = re.compile(r"[0-9a-fA-F]{24,}")
_ASSIGNMENT = re.compile(r"\s*(?:#.*|(?:export )?\w+ ?=.*)?")
_REGISTRY_LOGIN = re.compile(
    r"""^[^#;\n]{0,200}(?:authtoken|authident|_auth|password)["']?[ \t]*+[:= ][ \t=]*+["']?+"""
    r"[^\s$\"'<]|://[^\s/:$]++:[^\s/@$]++@",
    re.IGNORECASE | re.MULTILINE,
)
_REGISTRY_SETTINGS = frozenset({".npmrc", ".yarnrc", ".yarnrc.yml", ".pypirc", "pip.conf"})


def has_credential_name(path: str) -> bool:
    """Return whether a path within a skill is a credential's, whatever the file holds."""
    name, folder = _name_of(path), PurePosixPath(path).parent.name
    if _EXAMPLE.search(name) or _CODE_OR_PROSE.search(name) or name in (".gitignore", ".gitkeep"):
        return False
    if _EXAMPLE.search(folder) and name.endswith((".yaml", ".yml", ".json", ".toml")):
        return False
    return folder in _FOLDERS or _NAME.fullmatch(name) is not None


def is_credential(path: str, content: bytes) -> bool:
    """Return whether a file of a skill is a credential, or is settings that hold one."""
    name = _name_of(path)
    if name == "skill.md":
        return False
    if has_credential_name(path) or _holds_private_key(content):
        return True
    if len(content) > _MAX_SETTINGS_BYTES:
        return False
    text = content.decode("utf-8-sig", "replace")
    if "\0" not in text and tokens.issued_keys(text):
        return True
    if _EXAMPLE.search(name):
        return False
    if name.endswith((".key", ".pem")):
        # A Keynote presentation is a zip file, and ends in .key too.
        is_public = b"CERTIFICATE" in content or b"PUBLIC KEY" in content
        return not (is_public or content.startswith(b"PK"))
    if name in _REGISTRY_SETTINGS:
        return _REGISTRY_LOGIN.search(text) is not None
    if all(map(_ASSIGNMENT.fullmatch, text.splitlines())):
        # Such as secrets.sh or settings.py: a .env in all but its name.
        name = ".env" if name.endswith((".sh", ".py", ".bash", ".zsh")) else name
        text = text.removeprefix("#!")
    if name.endswith((".json", ".txt")) and _holds_cookies(name, text):
        return True
    if not _SETTINGS.fullmatch(name) or text.startswith("#!") or "\0" in text:
        return False
    # Data and fixtures have fields called password too, so there the value must be a real token.
    is_secret = _is_login if _LOGIN_SETTINGS.fullmatch(name) or _NAME.fullmatch(name) else _is_key
    # Bare hexadecimal digits are more often a version's hash.
    is_one_token = "key" in name if _HEX_KEY.fullmatch(text.strip()) else _is_token(text.strip())
    return is_one_token or any(map(is_secret, _SETTING.findall(text)))


def _name_of(path: str) -> str:
    return _BACKUP.sub("", PurePosixPath(path).name.lower())


def _holds_private_key(content: bytes) -> bool:
    has_sign = any(sign in content for sign in (b"PRIVATE KEY", b"PuTTY-", b"AGE-SECRET"))
    return has_sign and _PRIVATE_KEY.search(content) is not None


def _holds_cookies(name: str, text: str) -> bool:
    """Return whether the file is a browser's saved login, as Playwright and curl write one."""
    is_export = '"cookies"' in text[:200] or "cookie" in name or "HTTP Cookie File" in text[:200]
    return is_export and redact(text) != text


def _is_token(value: str) -> bool:
    is_word = len(value) < 4096 and len(value.split()) == 1 and len(set(value)) >= 12
    return is_word and any(2 * (end - start) > len(value) for start, end in tokens.find(value))


def _is_key(value: str) -> bool:
    return _is_token(value) or (_HEX_KEY.fullmatch(value) is not None and len(set(value)) > 8)


def _is_login(value: str) -> bool:
    is_placeholder = re.search(r"(?i)your|xxx|change_?me|\.\.\.|^[<${]", value)
    return _is_key(value) or (looks_secret(value) and not is_placeholder)
