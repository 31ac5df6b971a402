- name: google-firewall-open
  kind: exposure
  resources: {google_compute_firewall: /source_ranges}
  each: allow
  unless: {/direction: EGRESS, /disabled: true}
  ports: {protocol: protocol, ranges: ports}
  <<: &open
    when: opens
    values: [80, 443]
    made_by: [google_compute_address, google_compute_global_address, google_compute_subnetwork, google_compute_instance, google_container_cluster]
    says: opens a port to the internet

- name: google-firewall-open
  kind: exposure
  resources:
    google_compute_firewall_policy_rule: /match.src_ip_ranges
    google_compute_network_firewall_policy_rule: /match.src_ip_ranges
    google_compute_region_network_firewall_policy_rule: /match.src_ip_ranges
  each: match.layer4_configs
  if: {/action: allow, /direction: INGRESS}
  unless: {/disabled: true}
  ports: {protocol: ip_protocol, ranges: ports}
  <<: *open

- name: google-network-open
  kind: exposure
  resources:
    google_sql_database_instance: settings.ip_configuration.authorized_networks.value
    google_container_cluster: master_authorized_networks_config.cidr_blocks.cidr_block
  when: becomes
  values: ["*/0", "*/1"]
  made_by: [google_compute_address, google_compute_instance, google_compute_subnetwork]
  says: accepts connections from the whole internet

- name: google-public-address
  kind: exposure
  resources:
    google_sql_database_instance: settings.ip_configuration.ipv4_enabled
  existing: true
  when: becomes
  values: true
  says: gets a public address

- name: google-public-address
  kind: exposure
  resources:
    google_container_cluster: [private_cluster_config.enable_private_endpoint, private_cluster_config.enable_private_nodes]
  when: stops_being
  values: true
  says: gets a public address

- name: google-control-plane-open
  kind: exposure
  resources: {google_container_cluster: master_authorized_networks_config}
  when: stops_being
  values: "*"
  says: stops limiting which networks reach the Kubernetes API

- name: google-ingress-open
  kind: exposure
  resources:
    google_cloud_run_v2_service: ingress
    google_cloudfunctions_function: ingress_settings
    google_cloudfunctions2_function: service_config.ingress_settings
  existing: true
  when: becomes
  values: [INGRESS_TRAFFIC_ALL, ALLOW_ALL]
  says: accepts requests from the internet

- name: google-granted-to-everyone
  kind: exposure
  resources:
    google_artifact_registry_repository_iam_binding: members
    google_artifact_registry_repository_iam_member: member
    google_bigquery_dataset: [access.special_group, access.iam_member]
    google_bigquery_dataset_access: [special_group, iam_member]
    google_bigquery_dataset_iam_binding: members
    google_bigquery_dataset_iam_member: member
    google_cloud_run_service_iam_binding: members
    google_cloud_run_service_iam_member: member
    google_cloud_run_v2_service_iam_binding: members
    google_cloud_run_v2_service_iam_member: member
    google_cloudfunctions2_function_iam_binding: members
    google_cloudfunctions2_function_iam_member: member
    google_cloudfunctions_function_iam_binding: members
    google_cloudfunctions_function_iam_member: member
    google_kms_crypto_key_iam_binding: members
    google_kms_crypto_key_iam_member: member
    google_project_iam_binding: members
    google_project_iam_member: member
    google_pubsub_subscription_iam_binding: members
    google_pubsub_subscription_iam_member: member
    google_pubsub_topic_iam_binding: members
    google_pubsub_topic_iam_member: member
    google_secret_manager_secret_iam_binding: members
    google_secret_manager_secret_iam_member: member
    google_service_account_iam_binding: members
    google_service_account_iam_member: member
    google_storage_bucket_access_control: entity
  <<: &everyone
    when: becomes
    values: [allUsers, allAuthenticatedUsers]
    made_by: [google_*, data.google_*_service_account, data.google_project]
    says: gives everyone access
    detail: ({after})

- name: google-granted-to-everyone
  kind: exposure
  resources:
    google_storage_bucket_iam_binding: members
    google_storage_bucket_iam_member: member
  of: [bucket, role]
  <<: *everyone

- name: google-granted-to-everyone
  kind: exposure
  resources:
    google_cloud_run_service_iam_policy: policy_data.bindings.members
    google_cloud_run_v2_service_iam_policy: policy_data.bindings.members
    google_storage_bucket_iam_policy: policy_data.bindings.members
  <<: *everyone

- name: google-admin-granted
  kind: permissions
  resources:
    google_folder_iam_member: role
    google_organization_iam_member: role
    google_project_iam_member: role
  of: [project, folder, org_id, member]
  when: becomes
  values: &admin
    - roles/owner
    - roles/resourcemanager.organizationAdmin
    - roles/resourcemanager.*IamAdmin
    - roles/iam.securityAdmin
    - roles/editor
    - roles/iam.serviceAccountAdmin
    - roles/iam.serviceAccountKeyAdmin
    - roles/iam.serviceAccountTokenCreator
  made_by: google_*_iam_custom_role
  says: grants a role with sweeping rights
  detail: ({after})

- name: google-admin-granted
  kind: permissions
  resources:
    google_folder_iam_binding: members
    google_organization_iam_binding: members
    google_project_iam_binding: members
  if: {role: *admin}
  when: becomes
  values: "*"
  says: grants a role with sweeping rights
  detail: to {after}

- name: google-exclusive-policy
  kind: exclusive
  resources:
    google_folder_iam_policy: folder
    google_organization_iam_policy: org_id
    google_project_iam_policy: project
  of: [project, folder, org_id]
  with: [google_project, google_folder]
  <<: &policy
    when: created
    says: replaces the whole IAM policy, and removes every grant that it does not list

- name: google-exclusive-policy
  kind: exclusive
  resources: {google_storage_bucket_iam_policy: bucket}
  of: bucket
  with: google_storage_bucket
  <<: *policy

- name: google-exclusive-role
  kind: exclusive
  resources:
    google_folder_iam_binding: role
    google_organization_iam_binding: role
    google_project_iam_binding: role
  of: [project, folder, org_id]
  with: [google_project, google_folder]
  <<: &role
    if: {role: "roles/*"}
    when: created
    says: takes a role from everyone whom it does not list
    detail: ({after})

- name: google-exclusive-role
  kind: exclusive
  resources: {google_storage_bucket_iam_binding: role}
  of: bucket
  with: google_storage_bucket
  <<: *role

- name: google-deletion-protection
  kind: protection
  resources:
    google_bigquery_table: deletion_protection
    google_bigtable_instance: deletion_protection
    google_cloud_run_v2_service: deletion_protection
    google_compute_instance: deletion_protection
    google_container_cluster: deletion_protection
    google_filestore_instance: deletion_protection_enabled
    google_firestore_database: delete_protection_state
    google_folder: deletion_protection
    google_project: deletion_policy
    google_redis_cluster: deletion_protection_enabled
    google_secret_manager_secret: deletion_protection
    google_spanner_database: [deletion_protection, enable_drop_protection]
    google_sql_database_instance: [deletion_protection, settings.deletion_protection_enabled]
  when: stops_being
  values: [true, DELETE_PROTECTION_ENABLED, PREVENT, ABANDON]
  says: turns off deletion protection

- name: google-force-destroy
  kind: protection
  resources:
    google_bigquery_dataset: delete_contents_on_destroy
    google_dns_managed_zone: force_destroy
    google_spanner_instance: force_destroy
    google_storage_bucket: force_destroy
  existing: true
  when: becomes
  values: true
  says: lets a destroy delete all that it holds

- name: google-backups-off
  kind: protection
  resources:
    google_firestore_database: point_in_time_recovery_enablement
    google_sql_database_instance:
      - settings.backup_configuration.enabled
      - settings.backup_configuration.binary_log_enabled
      - settings.backup_configuration.point_in_time_recovery_enabled
  when: stops_being
  values: [true, POINT_IN_TIME_RECOVERY_ENABLED]
  says: turns off backups, or recovery to a point in time

- name: google-versioning-off
  kind: protection
  resources: {google_storage_bucket: versioning.enabled}
  when: stops_being
  values: true
  says: turns off versioning

- name: google-public-access-prevention
  kind: protection
  resources: {google_storage_bucket: [public_access_prevention, uniform_bucket_level_access]}
  when: stops_being
  values: [enforced, true]
  says: turns off a block on public access

- name: google-encryption-off
  kind: protection
  resources:
    google_container_cluster: database_encryption.state
    google_redis_instance: transit_encryption_mode
    google_sql_database_instance: settings.ip_configuration.ssl_mode
  when: stops_being
  values: [ENCRYPTED, ALL_OBJECTS_ENCRYPTION_ENABLED, SERVER_AUTHENTICATION, ENCRYPTED_ONLY, TRUSTED_CLIENT_CERTIFICATE_REQUIRED]
  says: stops requiring encryption

- name: google-standby-off
  kind: protection
  resources:
    google_redis_instance: tier
    google_sql_database_instance: settings.availability_type
  when: stops_being
  values: [STANDARD_HA, REGIONAL]
  says: gives up its standby in another zone

- name: google-objects-expire
  kind: retention
  resources: {google_storage_bucket: [condition.age, condition.days_since_noncurrent_time]}
  each: lifecycle_rule
  if: {action.type: Delete}
  scope: [condition.matches_prefix, condition.matches_suffix, condition.matches_storage_class]
  existing: true
  when: expires
  says: deletes objects
  detail: after {after}

- name: google-tables-expire
  kind: retention
  resources:
    google_bigquery_dataset: [default_table_expiration_ms, default_partition_expiration_ms]
    google_bigquery_table: [expiration_time, time_partitioning.expiration_ms]
  when: falls
  values: [0, unset]
  says: makes tables or partitions expire sooner

- name: google-data-retention
  kind: retention
  resources:
    google_compute_resource_policy: snapshot_schedule_policy.retention_policy.max_retention_days
    google_logging_project_bucket_config: retention_days
    google_pubsub_subscription: message_retention_duration
    google_pubsub_topic: message_retention_duration
    google_sql_database_instance:
      - settings.backup_configuration.backup_retention_settings.retained_backups
      - settings.backup_configuration.transaction_log_retention_days
    google_storage_bucket: [retention_policy.retention_period, soft_delete_policy.retention_duration_seconds]
  when: falls
  says: shortens how long data or backups are kept
  detail: from {before} to {after}

- name: google-retention-policy-removed
  kind: retention
  resources: {google_storage_bucket: retention_policy}
  when: stops_being
  values: "*"
  says: removes the policy that keeps objects from being deleted

- name: google-restart
  kind: downtime
  resources:
    google_compute_instance: machine_type
    google_sql_database_instance: [settings.tier, database_version]
  when: changes
  says: restarts to change its size or version
  detail: from {before} to {after}

- name: google-stopped
  kind: downtime
  resources:
    google_compute_instance: desired_status
    google_sql_database_instance: settings.activation_policy
  existing: true
  when: becomes
  values: [TERMINATED, SUSPENDED, NEVER]
  says: stops the instance
