"""Declares Antigravity's source, private folders and skill folders."""

from shadowclone.agents.antigravity.locations import antigravity_home, has_own_files
from shadowclone.agents.protocols.facts import (
    AgentFacts,
    SkillFacts,
    SkillFolder,
    SourceFacts,
)

_OLD_SKILL_FOLDERS = ("antigravity-cli/skills", "antigravity/skills", "antigravity/global_skills")

FACTS = AgentFacts(
    sources={
        "antigravity": SourceFacts(
            "What you typed to Antigravity, in its logs, databases and prompt history. "
            "Never tool output, file contents, thinking or your login.",
            lacks_folders=True,
            parent_marks_subagent=True,
            history_of="antigravity",
        )
    },
    private_paths=lambda paths: [paths.home / ".gemini", antigravity_home(paths)],
    variables=("GEMINI_HOME",),
    skills=SkillFacts(
        lambda paths: [
            SkillFolder("antigravity", antigravity_home(paths) / "config/skills"),
            *(
                SkillFolder(name, antigravity_home(paths) / name, is_read=False)
                for name in _OLD_SKILL_FOLDERS
            ),
        ],
        is_wanted=lambda paths: has_own_files(antigravity_home(paths)),
        plugin_pattern=r"/\.gemini/(?:plugins|extensions)/",
    ),
)
