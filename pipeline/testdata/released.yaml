# Every key of the first release.
data_dir: /var/lib/plangate
listen: 127.0.0.1:9090
workers: 2
drain: 10m
retention: 30d
slack: {mode: http, api_url: "https://slack.example/api/"}
github: {api_url: "https://github.example/api/v3/", poll: 1m}
people:
  - {github: [mika, mika-work], slack: U0MIKA, emails: [mika@example.com]}
  - {github: noor, slack: U0NOOR}
admins: [noor]
defaults: {repo: Acme/Infra, channel: C01DEPLOYS, approvers: [mika, noor], unknown_authors: warn}
environments:
  stg:
    terraform: {dir: envs/stg}
  edge:
    queue: edge
    after: [stg]
    secrets: {TOKEN: "${EDGE_TOKEN}"}
    ansible: {dir: ansible}
  prod:
    branch: release
    clone_url: https://git.example/infra.git
    approvals: 2
    self_approval: true
    bar_merger: true
    break_glass: [noor]
    expires: 2h
    timeout: 20m
    watch: ["scripts/**", "!scripts/old"]
    env: {AWS_REGION: eu-north-1}
    secrets: {TF_VAR_password: "${PASSWORD}"}
    terraform:
      dir: envs/prod
      binary: tofu
      workspace: blue
      var_files: [prod.tfvars]
      backend_config: {key: prod.tfstate, secret_key: "${PASSWORD}"}
      lock_timeout: 1m
    ansible:
      dir: ansible
      binary: /opt/ansible/bin/ansible-playbook
      playbook: web.yml
      inventory: [hosts.ini]
      inventory_from_output: web
      files_from_outputs: {id_ed25519: ssh_key}
      requirements: galaxy.yml
      vault_password_file: vault.txt
      args: [--limit, web]
      show_diffs: true
      recheck: false
    destroy: {never: [aws_db_instance.main], allow: ["terraform_data.*"]}
    guardrails: [fmt, {name: policy, run: [conftest, test, "-"], dir: policy, stdin: plan-json}]
    required_checks: [{name: test, paths: ["envs/**"]}]
    pull_requests: {enabled: true, secrets: {TF_VAR_password: read-only}}
    freeze: [{schedule: "0 17 * * 5", for: 63h, reason: weekend}]
    drift: {schedule: "@daily", channel: C01DRIFT, after_apply: 5m, ignore: [output.web], reconcile: auto}
