# For people who run a Prefect work pool. See docs/unattended.md.
name: shadowclone
pull:
  - prefect.deployments.steps.set_working_directory:
      directory: /
deployments:
  - name: observe
    entrypoint: shadowclone.flows.observe.observe
    tags: [work-pool]
    work_pool: {name: shadowclone}
    schedules: [{cron: "17 * * * *"}]
  - name: distill
    entrypoint: shadowclone.flows.distill.distill
    tags: [work-pool]
    work_pool: {name: shadowclone}
    schedules: [{cron: "47 3 * * *"}]
  - name: maintain-skills
    entrypoint: shadowclone.flows.maintain_skills.maintain_skills
    tags: [work-pool]
    work_pool: {name: shadowclone}
    schedules: [{cron: "7 4 * * *"}]
