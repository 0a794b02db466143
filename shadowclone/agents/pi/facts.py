"""Declares Pi's source, private folders, variables and skill folders."""

from pathlib import Path

from shadowclone.agents.pi.locations import pi_home
from shadowclone.agents.protocols.facts import (
    REPOSITORY_SKILLS,
    AgentFacts,
    SkillFacts,
    SkillFolder,
    SourceFacts,
    common_skills,
)

FACTS = AgentFacts(
    sources={
        "pi": SourceFacts(
            "What you typed to Pi, and when you interrupted it. "
            "Never tool output, file contents or thinking."
        )
    },
    private_paths=lambda paths: [paths.home / ".pi", pi_home(paths)],
    variables=("PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR"),
    skills=SkillFacts(
        lambda paths: [common_skills(paths), SkillFolder("pi", pi_home(paths) / "skills")],
        in_repository=(REPOSITORY_SKILLS, SkillFolder("pi", Path(".pi/skills"))),
        is_wanted=lambda paths: pi_home(paths).is_dir(),
        plugin_folders=lambda paths: [pi_home(paths) / name for name in ("git", "npm")],
    ),
)
