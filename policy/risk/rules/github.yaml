- name: github-repository-public
  kind: exposure
  resources: {github_repository: visibility}
  when: becomes
  values: public
  says: makes the repository public

- name: github-repository-public
  kind: exposure
  resources: {github_repository: private}
  when: stops_being
  values: true
  says: makes the repository public

- name: github-admin-granted
  kind: permissions
  resources:
    github_membership: role
    github_organization_settings: default_repository_permission
    github_repository_collaborator: permission
    github_repository_collaborators: [user.permission, team.permission]
    github_team_repository: permission
  when: becomes
  values: admin
  says: grants an administrator's rights

- name: github-deploy-key-writes
  kind: permissions
  resources: {github_repository_deploy_key: read_only}
  when: becomes
  values: false
  says: lets a deploy key push

- name: github-secret-shared
  kind: permissions
  resources:
    github_actions_organization_secret: visibility
    github_dependabot_organization_secret: visibility
  existing: true
  when: becomes
  values: [all, private]
  says: shares the secret with more repositories

- name: github-branch-protection
  kind: protection
  resources:
    github_branch_protection:
      - enforce_admins
      - require_signed_commits
      - required_pull_request_reviews.dismiss_stale_reviews
      - required_pull_request_reviews.require_code_owner_reviews
      - required_pull_request_reviews.require_last_push_approval
    github_branch_protection_v3:
      - enforce_admins
      - require_signed_commits
      - required_pull_request_reviews.dismiss_stale_reviews
      - required_pull_request_reviews.require_code_owner_reviews
    github_organization_ruleset: &ruleset [enforcement, rules.deletion, rules.non_fast_forward, rules.required_signatures, rules.pull_request.require_code_owner_review]
    github_repository_ruleset: *ruleset
  when: stops_being
  values: [true, active]
  says: turns off a protection of the branch

- name: github-branch-protection
  kind: protection
  resources: {github_branch_protection: [allows_force_pushes, allows_deletions]}
  when: stops_being
  values: false
  says: lets the branch be rewritten or deleted

- name: github-branch-protection
  kind: protection
  resources: {github_branch_protection: pattern}
  of: [repository_id, pattern]
  with: github_repository
  <<: &unprotected
    when: deleted
    says: removes the protection of a branch
    detail: ({before})

- name: github-branch-protection
  kind: protection
  resources: {github_branch_protection_v3: branch, github_repository_ruleset: name}
  of: repository
  with: github_repository
  <<: *unprotected

- name: github-fewer-reviews
  kind: protection
  resources:
    github_branch_protection: required_pull_request_reviews.required_approving_review_count
    github_branch_protection_v3: required_pull_request_reviews.required_approving_review_count
    github_organization_ruleset: rules.pull_request.required_approving_review_count
    github_repository_ruleset: rules.pull_request.required_approving_review_count
  when: falls
  says: lowers the approvals that a merge needs
  detail: from {before} to {after}

- name: github-fewer-reviews
  kind: protection
  resources:
    github_branch_protection: required_pull_request_reviews
    github_branch_protection_v3: required_pull_request_reviews
    github_organization_ruleset: rules.pull_request
    github_repository_environment: reviewers
    github_repository_ruleset: rules.pull_request
  when: stops_being
  values: "*"
  says: stops requiring a review

- name: github-check-dropped
  kind: protection
  resources:
    github_branch_protection: required_status_checks.contexts
    github_organization_ruleset: rules.required_status_checks.required_check.context
    github_repository_ruleset: rules.required_status_checks.required_check.context
  when: loses
  values: "*"
  says: stops requiring a check
  detail: ({before})

- name: github-scanning-off
  kind: protection
  resources:
    github_repository: [vulnerability_alerts, security_and_analysis.secret_scanning.status, security_and_analysis.secret_scanning_push_protection.status]
  when: stops_being
  values: [true, enabled]
  says: turns off scanning for secrets or vulnerabilities

- name: github-deletion-protection
  kind: protection
  resources: {github_repository: archive_on_destroy}
  when: stops_being
  values: true
  says: lets a destroy delete the repository, not archive it

- name: github-exclusive-members
  kind: exclusive
  resources: {github_repository_collaborators: repository}
  of: repository
  with: github_repository
  when: created
  says: removes every collaborator and team that it does not list
  detail: from {after}

- name: github-exclusive-members
  kind: exclusive
  resources: {github_team_members: team_id}
  of: team_id
  with: github_team
  when: created
  says: removes every member of the team that it does not list

- name: github-archived
  kind: downtime
  resources: {github_repository: archived}
  existing: true
  when: becomes
  values: true
  says: archives the repository, so that nobody can push
