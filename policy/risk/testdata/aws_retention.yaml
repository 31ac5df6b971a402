aws-log-retention:
  - type: aws_cloudwatch_log_group
    before: {retention_in_days: 365}
    after: {retention_in_days: 7}
    says: shortens how long logs are kept from 365 to 7 days
  - type: aws_cloudwatch_log_group
    before: {retention_in_days: 0}
    after: {retention_in_days: 30}
    says: shortens how long logs are kept from unlimited to 30 days
  - type: aws_cloudwatch_log_group
    after: {retention_in_days: 7}

aws-backup-retention:
  - type: aws_db_instance
    before: {backup_retention_period: 7}
    after: {backup_retention_period: 0}
    says: shortens how long backups are kept from 7 to 0 days
  - type: aws_backup_plan
    before: {rule: [&year {lifecycle: [{delete_after: 365}]}, {lifecycle: [{delete_after: 30}]}]}
    after: {rule: [&week {lifecycle: [{delete_after: 7}]}, *year]}
    says: shortens how long backups are kept from 30 to 7 days
  - type: aws_backup_plan
    before: {rule: [*year]}
    after: {rule: [*week, *year]}
  - type: aws_dynamodb_table
    before: {point_in_time_recovery: [{enabled: true, recovery_period_in_days: 35}]}
    after: {point_in_time_recovery: [{enabled: true, recovery_period_in_days: 1}]}
    says: shortens how long backups are kept from 35 to 1 days
  - type: aws_dlm_lifecycle_policy
    before: {policy_details: [{schedule: [{retain_rule: [{count: 14}]}]}]}
    after: {policy_details: [{schedule: [{retain_rule: [{count: 2}]}]}]}
    says: keeps fewer snapshots (2 in place of 14)
  - type: aws_rds_cluster
    before: {backtrack_window: 3600}
    after: {backtrack_window: 0}
    says: shortens how far it can be wound back from 3600 to 0 seconds

aws-objects-expire:
  - type: aws_s3_bucket_lifecycle_configuration
    both: {bucket: logs}
    after: {rule: [&tmp {status: Enabled, filter: [{prefix: tmp/}], expiration: [{days: 30}]}]}
    says: deletes objects after 30 days
  - type: aws_s3_bucket_lifecycle_configuration
    before: {rule: [*tmp]}
    after: {rule: [{<<: *tmp, expiration: [{days: 1}]}]}
    says: deletes objects after 1 day
  - type: aws_s3_bucket_lifecycle_configuration
    before: {rule: [*tmp]}
    after: {rule: [{<<: *tmp, filter: [{prefix: ""}]}]}
    says: deletes objects after 30 days
  - type: aws_s3_bucket_lifecycle_configuration
    before: {rule: [{<<: *tmp, status: Disabled}]}
    after: {rule: [*tmp]}
    says: deletes objects after 30 days
  - type: aws_s3_bucket_lifecycle_configuration
    after: {rule: [{status: Enabled, transition: [{days: 30}], expiration: [{days: 0, expired_object_delete_marker: true}]}]}
  - type: aws_s3_bucket_lifecycle_configuration
    both: {bucket: logs}
    after: {rule: [*tmp]}
    beside: [{type: aws_s3_bucket, after: {bucket: logs}}]
  - type: aws_s3_bucket
    before: {lifecycle_rule: []}
    after: {lifecycle_rule: [{enabled: true, expiration: [{days: 9}]}]}
    says: deletes objects after 9 days
  # A dynamic block is not in the configuration, and its unknown for_each hides it whole.
  - type: aws_s3_bucket_lifecycle_configuration
    after: {bucket: logs}
    unknown: {rule: true}
    configuration: &unwritten {resources: [{address: aws_s3_bucket_lifecycle_configuration.it}]}
    says: &may "may delete objects: rule.expiration.days is known only after the apply"
  - type: aws_s3_bucket_lifecycle_configuration
    after: {bucket: logs, rule: [{status: Enabled}]}
    unknown: {rule: [{expiration: true}]}
    configuration: *unwritten
    says: *may

aws-objects-expire-on-date:
  - type: aws_s3_bucket_lifecycle_configuration
    after: {rule: [{status: Enabled, expiration: [{date: "2030-01-01"}]}]}
    says: deletes objects from 2030-01-01 on

aws-versions-expire:
  - type: aws_s3_bucket_lifecycle_configuration
    after: {rule: [{status: Enabled, noncurrent_version_expiration: [{noncurrent_days: 3}]}]}
    says: deletes old versions of objects after 3 days
  - type: aws_s3_bucket
    before: {}
    after: {lifecycle_rule: [{enabled: true, noncurrent_version_expiration: [{days: 3}]}]}
    says: deletes old versions of objects after 3 days
  - type: aws_s3_bucket_lifecycle_configuration
    before: {rule: [{status: Enabled, noncurrent_version_expiration: [{noncurrent_days: 7, newer_noncurrent_versions: 10}]}]}
    after: {rule: [{status: Enabled, noncurrent_version_expiration: [{noncurrent_days: 7, newer_noncurrent_versions: 1}]}]}
    says: keeps fewer old versions of objects (1 in place of 10)

aws-images-expire:
  - type: aws_ecr_lifecycle_policy
    after: {policy~: {rules: [{selection: {tagStatus: any, countNumber: 5}}]}}
    says: deletes tagged images sooner
  - type: aws_ecr_lifecycle_policy
    after: {policy~: {rules: [{selection: {tagStatus: untagged, countNumber: 5}}]}}

aws-items-expire:
  - type: aws_dynamodb_table
    before: {ttl: [{enabled: false, attribute_name: until}]}
    after: {ttl: [{enabled: true, attribute_name: until}]}
    says: deletes items once their time has passed (by the attribute until)

aws-message-retention:
  - type: aws_sqs_queue
    before: {message_retention_seconds: 345600}
    after: {message_retention_seconds: 60}
    says: shortens how long messages are kept from 345600 to 60 seconds
  - type: aws_kinesis_stream
    before: {retention_period: 168}
    after: {retention_period: 24}
    says: shortens how long records are kept from 168 to 24 hours

aws-data-retention:
  - type: aws_cloudtrail_event_data_store
    before: {retention_period: 2555}
    after: {retention_period: 90}
    says: shortens how long data is kept from 2555 to 90 days
  - type: aws_s3_bucket_object_lock_configuration
    before: {rule: [{default_retention: [{days: 0, years: 7}]}]}
    after: {rule: [{default_retention: [{days: 0, years: 1}]}]}
    says: shortens how long data is kept from 7 to 1 years
  - type: aws_s3_bucket_object_lock_configuration
    before: {rule: [{default_retention: [{days: 30, years: 0}]}]}
    after: {rule: [{default_retention: [{days: 0, years: 1}]}]}
  - type: aws_cloudtrail_event_data_store
    before: {retention_period: 365}
    after: {retention_period: 7}
    says: shortens how long data is kept from 365 to 7 days

aws-recovery-window:
  - type: aws_secretsmanager_secret
    before: {recovery_window_in_days: 30}
    after: {recovery_window_in_days: 0}
    says: shortens the time to undo its deletion from 30 to 0 days
  - type: aws_kms_key
    before: {}
    after: {deletion_window_in_days: 7}
