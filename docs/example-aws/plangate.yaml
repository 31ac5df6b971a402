data_dir: /var/lib/plangate

people:
  - {github: mika, slack: U01AAAAAAAA}
  - {github: noor, slack: U01BBBBBBBB}
  - {github: sam, slack: U01CCCCCCCC}
admins: [sam]

environments:
  prod:
    repo: acme/infra
    channel: "#deploys"
    approvers: [mika, noor, sam]
    terraform:
      dir: terraform
    # Plans and drift checks get keys that can only read, and take the state's lock.
    secrets:
      AWS_ACCESS_KEY_ID: ${PROD_READER_KEY_ID}
      AWS_SECRET_ACCESS_KEY: ${PROD_READER_SECRET}
    apply:
      secrets:
        AWS_ACCESS_KEY_ID: ${PROD_WRITER_KEY_ID}
        AWS_SECRET_ACCESS_KEY: ${PROD_WRITER_SECRET}
    drift:
      schedule: "@daily"
      channel: "#drift"
