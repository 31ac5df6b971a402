google-firewall-open:
  - type: google_compute_firewall
    both: {allow: [{protocol: tcp, ports: ["22", "8000-8080"]}]}
    before: {source_ranges: [35.235.240.0/20]}
    after: {source_ranges: [0.0.0.0/0]}
    says: opens ports 22 and 8000-8080 to the internet
  - type: google_compute_firewall
    both: {source_ranges: [0.0.0.0/0]}
    after: {allow: [{protocol: tcp, ports: []}]}
    says: opens every TCP port to the internet
  - type: google_compute_firewall
    both: {source_ranges: [0.0.0.0/0]}
    after: {allow: [{protocol: tcp, ports: ["80", "443"]}], deny: [{protocol: all}]}
  - type: google_compute_network_firewall_policy_rule
    both: {direction: INGRESS, match: [{src_ip_ranges: [0.0.0.0/0], layer4_configs: [{ip_protocol: all}]}]}
    before: {action: deny}
    after: {action: allow}
    says: opens every port to the internet

google-network-open:
  - type: google_sql_database_instance
    after: {settings: [{ip_configuration: [{authorized_networks: [{value: 0.0.0.0/0}]}]}]}
    says: accepts connections from the whole internet

google-public-address:
  - type: google_sql_database_instance
    before: {settings: [{ip_configuration: [{ipv4_enabled: false}]}]}
    after: {settings: [{ip_configuration: [{ipv4_enabled: true}]}]}
    says: gets a public address
  - type: google_container_cluster
    before: {private_cluster_config: [{enable_private_nodes: true}]}
    after: {private_cluster_config: []}
    says: gets a public address

google-control-plane-open:
  - type: google_container_cluster
    before: {master_authorized_networks_config: [{}]}
    after: {master_authorized_networks_config: []}
    says: stops limiting which networks reach the Kubernetes API

google-ingress-open:
  - type: google_cloud_run_v2_service
    before: {ingress: INGRESS_TRAFFIC_INTERNAL_ONLY}
    after: {ingress: INGRESS_TRAFFIC_ALL}
    says: accepts requests from the internet

google-granted-to-everyone:
  - type: google_cloud_run_v2_service_iam_member
    after: {member: allUsers}
    says: gives everyone access (allUsers)
  - type: google_storage_bucket_iam_binding
    before: {members: ["group:ops@example.com"]}
    after: {members: ["group:ops@example.com", allAuthenticatedUsers]}
    says: gives everyone access (allAuthenticatedUsers)
  - type: google_storage_bucket_iam_policy
    after: {policy_data~: {bindings: [{members: [allUsers]}]}}
    says: gives everyone access (allUsers)

google-admin-granted:
  - type: google_project_iam_member
    before: {role: roles/editor}
    after: {role: roles/owner}
    replace: true
    says: grants a role with sweeping rights (roles/owner)
  - type: google_project_iam_binding
    both: {role: roles/owner}
    before: {members: ["user:a@example.com"]}
    after: {members: ["user:a@example.com", "user:b@example.com"]}
    says: grants a role with sweeping rights to user:b@example.com

google-exclusive-policy:
  - type: google_project_iam_policy
    after: {project: shop}
    says: replaces the whole IAM policy, and removes every grant that it does not list
  - type: google_storage_bucket_iam_policy
    after: {bucket: logs}
    says: replaces the whole IAM policy, and removes every grant that it does not list

google-exclusive-role:
  - type: google_project_iam_binding
    after: {project: shop, role: roles/viewer}
    says: takes a role from everyone whom it does not list (roles/viewer)
  - type: google_storage_bucket_iam_binding
    after: {bucket: logs, role: roles/viewer}
    says: takes a role from everyone whom it does not list (roles/viewer)

google-deletion-protection:
  - type: google_sql_database_instance
    before: {deletion_protection: true}
    after: {deletion_protection: false}
    says: turns off deletion protection

google-force-destroy:
  - type: google_storage_bucket
    before: {force_destroy: false}
    after: {force_destroy: true}
    says: lets a destroy delete all that it holds

google-backups-off:
  - type: google_sql_database_instance
    before: {settings: [{backup_configuration: [{enabled: true}]}]}
    after: {settings: [{backup_configuration: [{enabled: false}]}]}
    says: turns off backups, or recovery to a point in time

google-versioning-off:
  - type: google_storage_bucket
    before: {versioning: [{enabled: true}]}
    after: {versioning: [{enabled: false}]}
    says: turns off versioning

google-public-access-prevention:
  - type: google_storage_bucket
    before: {public_access_prevention: enforced}
    after: {public_access_prevention: inherited}
    says: turns off a block on public access

google-encryption-off:
  - type: google_sql_database_instance
    before: {settings: [{ip_configuration: [{ssl_mode: ENCRYPTED_ONLY}]}]}
    after: {settings: [{ip_configuration: [{ssl_mode: ALLOW_UNENCRYPTED_AND_ENCRYPTED}]}]}
    says: stops requiring encryption
  - type: google_container_cluster
    before: {database_encryption: [{state: ENCRYPTED}]}
    after: {database_encryption: [{state: ALL_OBJECTS_ENCRYPTION_ENABLED}]}

google-standby-off:
  - type: google_redis_instance
    before: {tier: STANDARD_HA}
    after: {tier: BASIC}
    says: gives up its standby in another zone

google-objects-expire:
  - type: google_storage_bucket
    before: {lifecycle_rule: [{action: [{type: SetStorageClass}], condition: [{age: 7}]}]}
    after: {lifecycle_rule: [{action: [{type: Delete}], condition: [{age: 7}]}]}
    says: deletes objects after 7 days

google-tables-expire:
  - type: google_bigquery_dataset
    before: {default_table_expiration_ms: null}
    after: {default_table_expiration_ms: 3600000}
    says: makes tables or partitions expire sooner

google-data-retention:
  - type: google_pubsub_subscription
    before: {message_retention_duration: 604800s}
    after: {message_retention_duration: 600s}
    says: shortens how long data or backups are kept from 604800 to 600

google-retention-policy-removed:
  - type: google_storage_bucket
    before: {retention_policy: [{retention_period: 60}]}
    after: {retention_policy: []}
    says: removes the policy that keeps objects from being deleted

google-restart:
  - type: google_compute_instance
    before: {machine_type: e2-small}
    after: {machine_type: e2-medium}
    swap: true
    says: restarts to change its size or version from e2-small to e2-medium
  - type: google_sql_database_instance
    both: {database_version: POSTGRES_16}
    before: {settings: [{tier: db-f1-micro}]}
    after: {settings: [{tier: db-g1-small}]}
    says: restarts to change its size or version from db-f1-micro to db-g1-small
    swap: true

google-stopped:
  - type: google_compute_instance
    before: {desired_status: RUNNING}
    after: {desired_status: TERMINATED}
    says: stops the instance
