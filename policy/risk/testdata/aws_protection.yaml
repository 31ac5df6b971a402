aws-deletion-protection:
  - type: aws_db_instance
    before: {deletion_protection: true}
    after: {deletion_protection: null}
    says: turns off deletion protection
  - type: aws_db_instance
    after: {deletion_protection: false}
  - type: aws_db_instance
    both: {identifier: shop}
    after: {deletion_protection: false}
    beside: [{type: aws_db_instance, before: {identifier: shop, deletion_protection: true}}]
    says: turns off deletion protection
  - type: aws_db_instance
    before: {deletion_protection: true}
    after: {}
    unknown: {deletion_protection: true}
    says: "may turn off deletion protection: deletion_protection is known only after the apply"
  - type: aws_instance
    before: {disable_api_stop: true}
    after: {disable_api_stop: false}
    says: turns off the protection against being stopped

aws-force-destroy:
  - type: aws_s3_bucket
    before: {force_destroy: false}
    after: {force_destroy: true}
    says: lets a destroy delete all that it holds
  - type: aws_db_instance
    before: {delete_automated_backups: false}
    after: {delete_automated_backups: true}
    says: lets a destroy delete its backups too

aws-final-snapshot:
  - type: aws_rds_cluster
    before: {skip_final_snapshot: false}
    after: {skip_final_snapshot: true}
    says: lets a destroy skip the final snapshot
  - type: aws_ebs_volume
    before: {final_snapshot: true}
    after: {final_snapshot: false}
    says: lets a destroy skip the final snapshot
  - type: aws_elasticache_replication_group
    before: {final_snapshot_identifier: last}
    after: {final_snapshot_identifier: null}
    says: lets a destroy skip the final snapshot

aws-volume-kept:
  - type: aws_instance
    before: {root_block_device: [{delete_on_termination: false}]}
    after: {root_block_device: [{delete_on_termination: true}]}
    says: lets the volume be deleted with the instance

aws-backups-off:
  - type: aws_dynamodb_table
    before: {point_in_time_recovery: [{enabled: true}]}
    after: {point_in_time_recovery: [{enabled: false}]}
    says: turns off backups
  - type: aws_backup_selection
    before: {plan_id: daily}
    says: takes resources out of a backup plan
  - type: aws_s3_bucket_replication_configuration
    before: {rule: [{status: Enabled, destination: [{bucket: copy}]}]}
    after: {rule: [{status: Disabled, destination: [{bucket: copy}]}]}
    says: stops copying objects to another bucket
  # A dynamic block is not in the configuration, and its unknown for_each hides it whole.
  - type: aws_dynamodb_table
    before: {point_in_time_recovery: [{enabled: true}]}
    after: {}
    unknown: {point_in_time_recovery: true}
    configuration: &table {resources: [{address: aws_dynamodb_table.it}]}
    says: "may turn off backups: point_in_time_recovery.enabled is known only after the apply"
  - type: aws_dynamodb_table
    before: {point_in_time_recovery: [{enabled: true}]}
    after: {}
    replace: true
    unknown: {point_in_time_recovery: true}
    configuration: *table

aws-versioning-off:
  - type: aws_s3_bucket
    before: {versioning: [{enabled: true}]}
    after: {versioning: []}
    says: turns off versioning
  - type: aws_s3_bucket_versioning
    both: {bucket: logs}
    before: {versioning_configuration: &on [{status: Enabled}]}
    after: {versioning_configuration: [{status: Suspended}]}
    says: turns off versioning
  - type: aws_s3_bucket_versioning
    both: {bucket: logs}
    after: {versioning_configuration: [{status: Suspended}]}
    says: turns off versioning
  - type: aws_s3_bucket_versioning
    both: {bucket: logs}
    before: {versioning_configuration: *on}
    says: turns off versioning
  - type: aws_s3_bucket_versioning
    both: {bucket: logs}
    before: {versioning_configuration: *on}
    beside: [{type: aws_s3_bucket, before: {bucket: logs}}]

aws-public-access-block:
  - type: aws_s3_bucket_public_access_block
    both: {bucket: logs, block_public_acls: false}
    before: {block_public_policy: true}
    after: {block_public_policy: false}
    says: turns off the block on public access
  - type: aws_s3_bucket_public_access_block
    both: {bucket: logs}
    after: {block_public_policy: false}
    says: turns off the block on public access
  - type: aws_s3_bucket_public_access_block
    both: {bucket: logs}
    before: {block_public_policy: true}
    says: removes the block on public access
  - type: aws_s3_bucket_public_access_block
    both: {bucket: logs}
    before: {block_public_policy: true}
    beside: [{type: aws_s3_bucket_public_access_block, after: {bucket: logs, block_public_policy: true}}]
  - type: aws_s3_account_public_access_block
    before: {block_public_policy: true}
    says: removes the block on public access
  - type: aws_ec2_image_block_public_access
    before: {state: block-new-sharing}
    after: {state: unblocked}
    says: turns off the block on public access

aws-encryption-off:
  - type: aws_ebs_volume
    before: {encrypted: true}
    after: {encrypted: false}
    replace: true
    says: turns off encryption
  # The provider picks what the configuration leaves out.
  - type: aws_ebs_volume
    before: {encrypted: true}
    after: {}
    replace: true
    unknown: {encrypted: true}
    configuration: {resources: [{address: aws_ebs_volume.it, expressions: {size: {constant_value: 8}}}]}
  - type: aws_sqs_queue
    before: {sqs_managed_sse_enabled: true}
    after: {sqs_managed_sse_enabled: false}
    says: turns off encryption
  - type: aws_sqs_queue
    before: {sqs_managed_sse_enabled: true}
    after: {sqs_managed_sse_enabled: false, kms_master_key_id: key}
  - type: aws_ebs_encryption_by_default
    before: {enabled: true}
    says: turns off the encryption of new volumes
  - type: aws_ebs_encryption_by_default
    after: {enabled: false}
    says: turns off encryption
  - type: aws_db_parameter_group
    before: {parameter: [{name: rds.force_ssl, value: "1"}, {name: jit, value: "0"}]}
    after: {parameter: [{name: rds.force_ssl, value: "0"}, {name: jit, value: "0"}]}
    says: accepts connections without TLS

aws-key-dropped:
  - type: aws_sns_topic
    before: {kms_master_key_id: key}
    after: {kms_master_key_id: null}
    says: stops encrypting with its KMS key
  - type: aws_s3_bucket_server_side_encryption_configuration
    before: {rule: &kms [{apply_server_side_encryption_by_default: [{sse_algorithm: "aws:kms"}]}]}
    after: {rule: [{apply_server_side_encryption_by_default: [{sse_algorithm: AES256}]}]}
    says: stops encrypting with its KMS key
  - type: aws_s3_bucket_server_side_encryption_configuration
    before: {bucket: logs, rule: *kms}
    says: stops encrypting with its KMS key

aws-key-rotation-off:
  - type: aws_kms_key
    before: {enable_key_rotation: true}
    after: {enable_key_rotation: false}
    says: turns off key rotation

aws-object-lock-weakened:
  - type: aws_s3_bucket_object_lock_configuration
    before: {rule: [{default_retention: [{mode: COMPLIANCE}]}]}
    after: {rule: []}
    says: weakens the lock on new objects

aws-audit-off:
  - type: aws_cloudtrail
    before: {enable_logging: true}
    after: {enable_logging: false}
    says: turns off some or all of its auditing
  - type: aws_cloudtrail
    before: {name: main}
    says: ends an audit of the account
  - type: aws_cloudtrail
    before: {name: main}
    beside: [{type: aws_cloudtrail, after: {name: main}}]
  - type: aws_eks_cluster
    before: {enabled_cluster_log_types: [api, audit]}
    after: {enabled_cluster_log_types: [api]}
    says: stops keeping a log (audit)

aws-standby-off:
  - type: aws_db_instance
    before: {multi_az: true}
    after: {multi_az: false}
    says: gives up its standby in another zone

aws-metadata-tokens:
  - type: aws_instance
    before: {metadata_options: [{http_tokens: required}]}
    after: {metadata_options: [{http_tokens: optional}]}
    says: stops requiring IMDSv2

aws-tags-mutable:
  - type: aws_ecr_repository
    before: {image_tag_mutability: IMMUTABLE}
    after: {image_tag_mutability: MUTABLE}
    says: lets image tags be overwritten

aws-mfa-off:
  - type: aws_cognito_user_pool
    before: {mfa_configuration: "ON"}
    after: {mfa_configuration: OPTIONAL}
    says: stops requiring a second factor

aws-container-privileged:
  - type: aws_ecs_task_definition
    before: {container_definitions~: [{name: app}]}
    after: {container_definitions~: [{name: app, privileged: true}]}
    says: runs a container with the host's privileges

aws-alarm-muted:
  - type: aws_cloudwatch_metric_alarm
    before: {actions_enabled: true}
    after: {actions_enabled: false}
    says: mutes the alarm

aws-shorter-passwords:
  - type: aws_iam_account_password_policy
    before: {minimum_password_length: 14}
    after: {minimum_password_length: 6}
    says: accepts shorter passwords (6 characters in place of 14)

aws-acls-allowed:
  - type: aws_s3_bucket_ownership_controls
    before: {rule: [{object_ownership: BucketOwnerEnforced}]}
    after: {rule: [{object_ownership: ObjectWriter}]}
    says: lets ACLs give access to the bucket again
