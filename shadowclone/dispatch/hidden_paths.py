"""What an agent's commands and the check may not read."""

from pathlib import Path

from shadowclone.agents.confinement import (
    KEY_FILE_VARIABLES,
    Hidden,
    named_by,
    resolved,
    with_linked_files,
)
from shadowclone.agents.registry import all_facts
from shadowclone.agents.shelves import global_shelves
from shadowclone.core.config.paths import Paths
from shadowclone.core.workspace import Workspace
from shadowclone.dispatch.repository import Repository
from shadowclone.transcripts.index.coverage import excluded_folders
from shadowclone.transcripts.sources import ADAPTERS, adapter

_IN_HOME = """
    .ssh .aws .azure .gnupg .kube .oci .gsutil .boto .s3cfg .password-store .vault-token .netrc
    .git-credentials .npmrc .yarnrc.yml .pypirc .pgpass .my.cnf .mylogin.cnf .env .envrc .secrets
    .docker/config.json .cargo/credentials .cargo/credentials.toml .gem/credentials .bundle/config
    .m2/settings.xml .m2/settings-security.xml .gradle/gradle.properties .composer/auth.json
    .terraformrc .terraform.d/credentials.tfrc.json .pulumi/credentials.json .databrickscfg .fly
    .cache/huggingface/token .cache/huggingface/stored_tokens .kaggle .ollama/id_ed25519 .1password
    .mozilla .thunderbird .pki Library/Keychains Library/Cookies
""".split()
_IN_CONFIG = """
    gh glab-cli hub gcloud op doctl rclone sops/age git/credentials containers/auth.json
    composer/auth.json pypoetry/auth.toml helm/registry
    google-chrome chromium BraveSoftware microsoft-edge
""".split()
_IN_DATA = ("keyrings", "kwalletd", "python_keyring", "uv/credentials")
_IN_APPLICATION_SUPPORT = ("Google/Chrome", "Firefox", "BraveSoftware", "Microsoft Edge")
_TOOLS = ("bin", "Library")


def find_hidden(workspace: Workspace, repository: Repository) -> Hidden:
    paths = workspace.paths
    home = paths.home.resolve()
    excluded = [part for each in excluded_folders(workspace) for part in _work_in(each, home)]
    ours = [paths.state] if not home.is_relative_to(paths.state.resolve()) else paths.entries
    private = [*ours, paths.profile, paths.skills, *(each.path for each in global_shelves(paths))]
    transcripts = (root for name in ADAPTERS for root in adapter(name).roots(workspace.settings))
    credentials = [*_credential_stores(paths), *transcripts]
    found = [resolved(each, home) for each in (excluded, private, credentials)]
    shared = repository.shared_folders(repository.settings(paths).share).values()
    covering = {path for each in found for path in each if repository.folder.is_relative_to(path)}
    needed = [each for each in (repository.objects, *shared) if covering & {*each.parents}]
    return Hidden(found[0], found[1], found[2], needed)


def _credential_stores(paths: Paths) -> list[Path]:
    stores = [
        *(paths.home / name for name in _IN_HOME),
        *(
            base / name
            for base in {paths.user_config, paths.home / ".config"}
            for name in _IN_CONFIG
        ),
        *(paths.user_data / name for name in _IN_DATA),
        *(paths.home / "Library/Application Support" / name for name in _IN_APPLICATION_SUPPORT),
        *named_by(paths, paths.environ, KEY_FILE_VARIABLES),
        *(path for facts in all_facts().values() for path in facts.private_paths(paths)),
    ]
    return with_linked_files(stores)


def _work_in(folder: Path, home: Path) -> list[Path]:
    """Return what to hide of an excluded folder. A home keeps its clients and toolchains."""
    if not home.is_relative_to(folder := folder.resolve()):
        return [folder]
    entries = (each for each in folder.iterdir() if each.name[0] != "." and each.name not in _TOOLS)
    return [part for each in entries if not each.is_symlink() for part in _work_in(each, home)]
