- name: aws-deletion-protection
  kind: protection
  resources:
    aws_alb: enable_deletion_protection
    aws_cloudtrail_event_data_store: termination_protection_enabled
    aws_cloudwatch_log_group: deletion_protection_enabled
    aws_cognito_user_pool: deletion_protection
    aws_db_instance: deletion_protection
    aws_docdb_cluster: deletion_protection
    aws_docdb_global_cluster: deletion_protection
    aws_dsql_cluster: deletion_protection_enabled
    aws_dynamodb_table: deletion_protection_enabled
    aws_eks_cluster: deletion_protection
    aws_emr_cluster: termination_protection
    aws_instance: disable_api_termination
    aws_launch_template: disable_api_termination
    aws_lb: enable_deletion_protection
    aws_neptune_cluster: deletion_protection
    aws_neptune_global_cluster: deletion_protection
    aws_neptunegraph_graph: deletion_protection
    aws_networkfirewall_firewall: delete_protection
    aws_rds_cluster: deletion_protection
    aws_rds_global_cluster: deletion_protection
    aws_spot_instance_request: disable_api_termination
  when: stops_being
  values: [true, ACTIVE]
  says: turns off deletion protection

- name: aws-deletion-protection
  kind: protection
  resources: {aws_instance: disable_api_stop, aws_launch_template: disable_api_stop}
  when: stops_being
  values: true
  says: turns off the protection against being stopped

- name: aws-force-destroy
  kind: protection
  resources:
    aws_athena_database: force_destroy
    aws_backup_vault: force_destroy
    aws_ecr_repository: force_delete
    aws_ecrpublic_repository: force_destroy
    aws_lightsail_bucket: force_delete
    aws_route53_zone: force_destroy
    aws_s3_bucket: force_destroy
    aws_s3_directory_bucket: force_destroy
    aws_s3tables_table_bucket: force_destroy
    aws_s3vectors_vector_bucket: force_destroy
  existing: true
  when: becomes
  values: true
  says: lets a destroy delete all that it holds

- name: aws-force-destroy
  kind: protection
  resources:
    aws_db_instance: delete_automated_backups
    aws_rds_cluster: delete_automated_backups
  when: stops_being
  values: false
  says: lets a destroy delete its backups too

- name: aws-final-snapshot
  kind: protection
  resources:
    aws_db_instance: skip_final_snapshot
    aws_docdb_cluster: skip_final_snapshot
    aws_neptune_cluster: skip_final_snapshot
    aws_rds_cluster: skip_final_snapshot
    aws_redshift_cluster: skip_final_snapshot
  existing: true
  when: becomes
  values: true
  says: lets a destroy skip the final snapshot

- name: aws-final-snapshot
  kind: protection
  resources: {aws_ebs_volume: final_snapshot}
  when: stops_being
  values: true
  says: lets a destroy skip the final snapshot

- name: aws-final-snapshot
  kind: protection
  resources:
    aws_elasticache_cluster: final_snapshot_identifier
    aws_elasticache_replication_group: final_snapshot_identifier
    aws_memorydb_cluster: final_snapshot_name
  when: stops_being
  values: "*"
  says: lets a destroy skip the final snapshot

- name: aws-volume-kept
  kind: protection
  resources:
    aws_instance: [root_block_device.delete_on_termination]
  when: stops_being
  values: false
  says: lets the volume be deleted with the instance

- name: aws-backups-off
  kind: protection
  resources:
    aws_dlm_lifecycle_policy: state
    aws_dynamodb_table: point_in_time_recovery.enabled
    aws_dynamodb_table_replica: point_in_time_recovery
    aws_efs_backup_policy: backup_policy.status
  when: stops_being
  values: [true, ENABLED]
  says: turns off backups

- name: aws-backups-off
  kind: protection
  resources:
    aws_backup_selection: plan_id
  of: plan_id
  when: deleted
  says: takes resources out of a backup plan

- name: aws-backups-off
  kind: protection
  resources:
    aws_s3_bucket_replication_configuration: destination.bucket
  each: rule
  if: {status: Enabled}
  when: stops_being
  values: "*"
  says: stops copying objects to another bucket

- name: aws-versioning-off
  kind: protection
  resources:
    aws_s3_bucket: versioning.enabled
    aws_s3_bucket_versioning: versioning_configuration.status
  of: bucket
  when: stops_being
  values: [true, Enabled]
  says: turns off versioning

- name: aws-versioning-off
  kind: protection
  resources:
    aws_s3_bucket_versioning: versioning_configuration.status
  of: bucket
  with: aws_s3_bucket
  when: becomes
  values: Suspended
  says: turns off versioning

- name: aws-versioning-off
  kind: protection
  resources:
    aws_s3_bucket_versioning: bucket
  if: {versioning_configuration.status: Enabled}
  of: bucket
  with: aws_s3_bucket
  when: deleted
  says: turns off versioning

- name: aws-public-access-block
  kind: protection
  resources:
    aws_s3_bucket_public_access_block: &blocks [block_public_acls, block_public_policy, ignore_public_acls, restrict_public_buckets]
    aws_s3_account_public_access_block: *blocks
  when: stops_being
  values: true
  says: turns off the block on public access

# A new bucket has all four on, until this resource turns them off.
- name: aws-public-access-block
  kind: protection
  resources:
    aws_s3_bucket_public_access_block: *blocks
  of: bucket
  when: becomes
  values: false
  says: turns off the block on public access

- name: aws-public-access-block
  kind: protection
  resources:
    aws_s3_bucket_public_access_block: *blocks
  of: bucket
  with: aws_s3_bucket
  when: deleted
  values: [true, "block-*"]
  says: removes the block on public access

- name: aws-public-access-block
  kind: protection
  resources:
    aws_s3_account_public_access_block: *blocks
    aws_ebs_snapshot_block_public_access: state
  when: deleted
  values: [true, "block-*"]
  says: removes the block on public access

- name: aws-public-access-block
  kind: protection
  resources:
    aws_ebs_snapshot_block_public_access: state
    aws_ec2_image_block_public_access: state
  when: becomes
  values: unblocked
  says: turns off the block on public access

- name: aws-encryption-off
  kind: protection
  resources:
    aws_db_instance: storage_encrypted
    aws_docdb_cluster: storage_encrypted
    aws_dynamodb_table: server_side_encryption.enabled
    aws_ebs_encryption_by_default: enabled
    aws_ebs_volume: encrypted
    aws_efs_file_system: encrypted
    aws_elasticache_cluster: transit_encryption_enabled
    aws_elasticache_replication_group: [at_rest_encryption_enabled, transit_encryption_enabled, transit_encryption_mode]
    aws_elasticsearch_domain: &search [encrypt_at_rest.enabled, node_to_node_encryption.enabled, domain_endpoint_options.enforce_https]
    aws_instance: [root_block_device.encrypted, ebs_block_device.encrypted]
    aws_kinesis_stream: encryption_type
    aws_launch_configuration: [root_block_device.encrypted, ebs_block_device.encrypted]
    aws_launch_template: block_device_mappings.ebs.encrypted
    aws_memorydb_cluster: tls_enabled
    aws_msk_cluster: encryption_info.encryption_in_transit.client_broker
    aws_neptune_cluster: storage_encrypted
    aws_opensearch_domain: *search
    aws_rds_cluster: storage_encrypted
    aws_rds_global_cluster: storage_encrypted
    aws_redshift_cluster: encrypted
    aws_ssm_parameter: type
  when: stops_being
  values: [true, KMS, TLS, SecureString, required]
  says: turns off encryption

- name: aws-encryption-off
  kind: protection
  resources:
    aws_sqs_queue: sqs_managed_sse_enabled
  unless: {kms_master_key_id: "*"}
  when: stops_being
  values: true
  says: turns off encryption

- name: aws-encryption-off
  kind: protection
  resources:
    aws_ebs_encryption_by_default: enabled
  if: {enabled: true}
  when: deleted
  says: turns off the encryption of new volumes

- name: aws-encryption-off
  kind: protection
  resources: {aws_ebs_encryption_by_default: enabled}
  when: becomes
  values: false
  says: turns off encryption

- name: aws-encryption-off
  kind: protection
  resources:
    aws_db_parameter_group: value
    aws_rds_cluster_parameter_group: value
    aws_docdb_cluster_parameter_group: value
    aws_redshift_parameter_group: value
  each: parameter
  if: {name: [rds.force_ssl, require_secure_transport, require_ssl, tls]}
  existing: true
  when: becomes
  values: [0, "OFF", false, disabled]
  says: accepts connections without TLS

- name: aws-key-dropped
  kind: protection
  resources:
    aws_cloudtrail: kms_key_id
    aws_cloudwatch_log_group: kms_key_id
    aws_eks_cluster: encryption_config
    aws_secretsmanager_secret: kms_key_id
    aws_sns_topic: kms_master_key_id
    aws_sqs_queue: kms_master_key_id
  when: stops_being
  values: "*"
  says: stops encrypting with its KMS key

- name: aws-key-dropped
  kind: protection
  resources:
    aws_s3_bucket_server_side_encryption_configuration: rule.apply_server_side_encryption_by_default.sse_algorithm
  of: bucket
  when: stops_being
  values: aws:kms*
  says: stops encrypting with its KMS key

- name: aws-key-dropped
  kind: protection
  resources:
    aws_s3_bucket_server_side_encryption_configuration: bucket
  if: {rule.apply_server_side_encryption_by_default.sse_algorithm: "aws:kms*"}
  of: bucket
  with: aws_s3_bucket
  when: deleted
  says: stops encrypting with its KMS key

- name: aws-key-rotation-off
  kind: protection
  resources: {aws_kms_key: enable_key_rotation}
  when: stops_being
  values: true
  says: turns off key rotation

- name: aws-object-lock-weakened
  kind: protection
  resources:
    aws_s3_bucket_object_lock_configuration: rule.default_retention.mode
  existing: true
  when: becomes
  values: [unset, GOVERNANCE]
  says: weakens the lock on new objects

- name: aws-audit-off
  kind: protection
  resources:
    aws_cloudtrail: [enable_logging, enable_log_file_validation, is_multi_region_trail, include_global_service_events]
    aws_config_configuration_recorder_status: is_enabled
    aws_ecr_repository: image_scanning_configuration.scan_on_push
    aws_guardduty_detector: enable
    aws_lb: access_logs.enabled
    aws_alb: access_logs.enabled
  when: stops_being
  values: true
  says: turns off some or all of its auditing

- name: aws-audit-off
  kind: protection
  resources:
    aws_cloudtrail: name
    aws_config_configuration_recorder: name
    aws_guardduty_detector: enable
    aws_securityhub_account: id
  when: deleted
  says: ends an audit of the account

- name: aws-audit-off
  kind: protection
  resources:
    aws_db_instance: enabled_cloudwatch_logs_exports
    aws_eks_cluster: enabled_cluster_log_types
    aws_rds_cluster: enabled_cloudwatch_logs_exports
  when: loses
  values: [audit, authenticator]
  says: stops keeping a log
  detail: ({before})

- name: aws-standby-off
  kind: protection
  resources:
    aws_db_instance: multi_az
    aws_elasticache_replication_group: [automatic_failover_enabled, multi_az_enabled]
    aws_redshift_cluster: multi_az
  when: stops_being
  values: true
  says: gives up its standby in another zone

- name: aws-metadata-tokens
  kind: protection
  resources:
    aws_ec2_instance_metadata_defaults: http_tokens
    aws_instance: metadata_options.http_tokens
    aws_launch_template: metadata_options.http_tokens
  when: stops_being
  values: required
  says: stops requiring IMDSv2

- name: aws-tags-mutable
  kind: protection
  resources: {aws_ecr_repository: image_tag_mutability}
  when: stops_being
  values: IMMUTABLE*
  says: lets image tags be overwritten

- name: aws-mfa-off
  kind: protection
  resources:
    aws_cognito_user_pool: mfa_configuration
    aws_s3_bucket_versioning: versioning_configuration.mfa_delete
  when: stops_being
  values: ["ON", Enabled]
  says: stops requiring a second factor

- name: aws-container-privileged
  kind: permissions
  resources: {aws_ecs_task_definition: container_definitions.privileged}
  existing: true
  unless: {requires_compatibilities: FARGATE}
  when: becomes
  values: true
  made_by: "*" # nearly every definition names something new
  says: runs a container with the host's privileges

- name: aws-alarm-muted
  kind: protection
  resources:
    aws_cloudwatch_composite_alarm: actions_enabled
    aws_cloudwatch_metric_alarm: actions_enabled
  when: stops_being
  values: true
  says: mutes the alarm

- name: aws-shorter-passwords
  kind: protection
  resources:
    aws_cognito_user_pool: password_policy.minimum_length
    aws_iam_account_password_policy: minimum_password_length
  when: falls
  says: accepts shorter passwords
  detail: ({after} characters in place of {before})

- name: aws-acls-allowed
  kind: protection
  resources: {aws_s3_bucket_ownership_controls: rule.object_ownership}
  when: stops_being
  values: BucketOwnerEnforced
  says: lets ACLs give access to the bucket again
