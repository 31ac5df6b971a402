github-repository-public:
  - type: github_repository
    before: {visibility: private, private: true}
    after: {visibility: public, private: false}
    says: makes the repository public

github-admin-granted:
  - type: github_team_repository
    before: {permission: push}
    after: {permission: admin}
    says: grants an administrator's rights

github-deploy-key-writes:
  - type: github_repository_deploy_key
    after: {read_only: false}
    says: lets a deploy key push

github-secret-shared:
  - type: github_actions_organization_secret
    before: {visibility: selected}
    after: {visibility: all}
    says: shares the secret with more repositories

github-branch-protection:
  - type: github_branch_protection
    before: {enforce_admins: true}
    after: {enforce_admins: false}
    says: turns off a protection of the branch
  - type: github_branch_protection
    before: {allows_force_pushes: false}
    after: {allows_force_pushes: true}
    says: lets the branch be rewritten or deleted
  - type: github_branch_protection
    before: {repository_id: app, pattern: main}
    says: removes the protection of a branch (main)
  - type: github_repository_ruleset
    before: {repository: app, name: main}
    says: removes the protection of a branch (main)

github-fewer-reviews:
  - type: github_branch_protection
    before: {required_pull_request_reviews: &two [{required_approving_review_count: 2}]}
    after: {required_pull_request_reviews: [{required_approving_review_count: 1}]}
    says: lowers the approvals that a merge needs from 2 to 1
  - type: github_branch_protection
    before: {required_pull_request_reviews: *two}
    after: {required_pull_request_reviews: []}
    says: stops requiring a review

github-check-dropped:
  - type: github_branch_protection
    before: {required_status_checks: [{contexts: [lint, test]}]}
    after: {required_status_checks: [{contexts: [lint]}]}
    says: stops requiring a check (test)

github-scanning-off:
  - type: github_repository
    before: {vulnerability_alerts: true}
    after: {vulnerability_alerts: false}
    says: turns off scanning for secrets or vulnerabilities

github-deletion-protection:
  - type: github_repository
    before: {archive_on_destroy: true}
    after: {archive_on_destroy: false}
    says: lets a destroy delete the repository, not archive it

github-exclusive-members:
  - type: github_repository_collaborators
    after: {repository: app}
    says: removes every collaborator and team that it does not list from app
  - type: github_team_members
    after: {team_id: "7"}
    says: removes every member of the team that it does not list

github-archived:
  - type: github_repository
    before: {archived: false}
    after: {archived: true}
    says: archives the repository, so that nobody can push
