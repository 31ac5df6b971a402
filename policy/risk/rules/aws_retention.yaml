- name: aws-log-retention
  kind: retention
  resources: {aws_cloudwatch_log_group: retention_in_days, aws_cloudwatch_event_archive: retention_days}
  when: falls
  values: [0, unset]
  says: shortens how long logs are kept
  detail: from {before} to {after} days

- name: aws-backup-retention
  kind: retention
  resources:
    aws_db_instance: backup_retention_period
    aws_db_instance_automated_backups_replication: retention_period
    aws_docdb_cluster: backup_retention_period
    aws_docdbelastic_cluster: backup_retention_period
    aws_elasticache_cluster: snapshot_retention_limit
    aws_elasticache_replication_group: snapshot_retention_limit
    aws_elasticache_serverless_cache: snapshot_retention_limit
    aws_fsx_lustre_file_system: automatic_backup_retention_days
    aws_fsx_ontap_file_system: automatic_backup_retention_days
    aws_fsx_openzfs_file_system: automatic_backup_retention_days
    aws_fsx_windows_file_system: automatic_backup_retention_days
    aws_memorydb_cluster: snapshot_retention_limit
    aws_neptune_cluster: backup_retention_period
    aws_rds_cluster: backup_retention_period
    aws_redshift_cluster: automated_snapshot_retention_period
    aws_redshift_snapshot_copy: retention_period
  <<: &backups
    when: falls
    says: shortens how long backups are kept
    detail: from {before} to {after} days

- name: aws-backup-retention
  kind: retention
  resources: {aws_backup_plan: lifecycle.delete_after}
  each: rule
  values: [0, -1, unset]
  <<: *backups

- name: aws-backup-retention
  kind: retention
  resources: {aws_dynamodb_table: recovery_period_in_days}
  each: point_in_time_recovery
  if: {enabled: true}
  <<: *backups

- name: aws-backup-retention
  kind: retention
  resources: {aws_dlm_lifecycle_policy: policy_details.schedule.retain_rule.count}
  when: falls
  says: keeps fewer snapshots
  detail: ({after} in place of {before})

- name: aws-backup-retention
  kind: retention
  resources: {aws_rds_cluster: backtrack_window}
  when: falls
  says: shortens how far it can be wound back
  detail: from {before} to {after} seconds

- name: aws-backup-retention
  kind: retention
  resources: {aws_dlm_lifecycle_policy: interval}
  each: policy_details.schedule.retain_rule
  if: {interval_unit: DAYS}
  <<: *backups

- name: aws-objects-expire
  kind: retention
  resources: {aws_s3_bucket_lifecycle_configuration: expiration.days}
  <<: &lifecycle
    each: rule
    if: {status: Enabled}
    scope: [prefix, filter.prefix, filter.tag.value, filter.object_size_greater_than, filter.and.prefix, filter.and.tags]
    of: bucket
    with: aws_s3_bucket
    when: expires
    says: deletes objects
    detail: after {after}

- name: aws-objects-expire
  kind: retention
  resources: {aws_s3_bucket: expiration.days}
  <<: &inline
    each: lifecycle_rule
    if: {enabled: true}
    scope: [prefix, tags]
    of: bucket
    existing: true
    when: expires
    says: deletes objects
    detail: after {after}

- name: aws-objects-expire-on-date
  kind: retention
  resources: {aws_s3_bucket_lifecycle_configuration: expiration.date}
  each: rule
  if: {status: Enabled}
  of: bucket
  with: aws_s3_bucket
  when: becomes
  values: "*"
  says: deletes objects
  detail: from {after} on

- name: aws-versions-expire
  kind: retention
  resources: {aws_s3_bucket_lifecycle_configuration: noncurrent_version_expiration.noncurrent_days}
  says: deletes old versions of objects
  <<: *lifecycle

- name: aws-versions-expire
  kind: retention
  resources: {aws_s3_bucket: noncurrent_version_expiration.days}
  says: deletes old versions of objects
  <<: *inline

- name: aws-versions-expire
  kind: retention
  resources: {aws_s3_bucket_lifecycle_configuration: noncurrent_version_expiration.newer_noncurrent_versions}
  each: rule
  if: {status: Enabled}
  when: falls
  says: keeps fewer old versions of objects
  detail: ({after} in place of {before})

- name: aws-images-expire
  kind: retention
  resources: {aws_ecr_lifecycle_policy: selection.countNumber}
  each: policy.rules
  unless: {selection.tagStatus: untagged}
  scope: [selection.countType, selection.tagPrefixList, selection.tagPatternList]
  of: repository
  with: aws_ecr_repository
  when: expires
  says: deletes tagged images sooner

- name: aws-items-expire
  kind: retention
  resources: {aws_dynamodb_table: attribute_name}
  each: ttl
  if: {enabled: true}
  existing: true
  when: becomes
  values: "*"
  says: deletes items once their time has passed
  detail: (by the attribute {after})

- name: aws-message-retention
  kind: retention
  resources: {aws_sqs_queue: message_retention_seconds}
  when: falls
  says: shortens how long messages are kept
  detail: from {before} to {after} seconds

- name: aws-message-retention
  kind: retention
  resources: {aws_kinesis_stream: retention_period, aws_kinesis_video_stream: data_retention_in_hours}
  when: falls
  says: shortens how long records are kept
  detail: from {before} to {after} hours

- name: aws-data-retention
  kind: retention
  resources:
    aws_backup_vault_lock_configuration: min_retention_days
    aws_cloudtrail_event_data_store: retention_period
    aws_config_retention_configuration: retention_period_in_days
    aws_prometheus_workspace_configuration: retention_period_in_days
    aws_rbin_rule: retention_period.retention_period_value
    aws_timestreamwrite_table: retention_properties.magnetic_store_retention_period_in_days
  when: falls
  says: shortens how long data is kept
  detail: from {before} to {after} days

# The provider writes 0 for whichever of the two is not in use.
- name: aws-data-retention
  kind: retention
  resources: {aws_s3_bucket_object_lock_configuration: rule.default_retention.days}
  if: {rule.default_retention.years: [0, unset]}
  when: falls
  says: shortens how long data is kept
  detail: from {before} to {after} days

- name: aws-data-retention
  kind: retention
  resources: {aws_s3_bucket_object_lock_configuration: rule.default_retention.years}
  if: {rule.default_retention.days: [0, unset]}
  when: falls
  says: shortens how long data is kept
  detail: from {before} to {after} years

- name: aws-recovery-window
  kind: retention
  resources:
    aws_kms_key: deletion_window_in_days
    aws_secretsmanager_secret: recovery_window_in_days
  when: falls
  says: shortens the time to undo its deletion
  detail: from {before} to {after} days
