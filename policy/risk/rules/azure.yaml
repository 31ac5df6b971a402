- name: azure-security-group-open
  kind: exposure
  resources: {azurerm_network_security_group: [source_address_prefix, source_address_prefixes]}
  each: security_rule
  of: [resource_group_name, name]
  <<: &open
    if: {direction: Inbound}
    ports: {protocol: protocol, ranges: [destination_port_range, destination_port_ranges], order: priority, deny: {access: Deny}}
    when: opens
    values: [80, 443]
    made_by: [azurerm_public_ip, azurerm_subnet, azurerm_virtual_network, azurerm_application_security_group, azurerm_network_interface]
    says: opens a port to the internet

- name: azure-security-group-open
  kind: exposure
  resources: {azurerm_network_security_rule: [source_address_prefix, source_address_prefixes]}
  of: [resource_group_name, network_security_group_name]
  <<: *open

# From 0.0.0.0 to 0.0.0.0 is how Azure spells all of its own addresses, whoever's they are.
- name: azure-firewall-open
  kind: exposure
  resources:
    azurerm_mssql_firewall_rule: end_ip_address
    azurerm_mysql_flexible_server_firewall_rule: end_ip_address
    azurerm_postgresql_firewall_rule: end_ip_address
    azurerm_postgresql_flexible_server_firewall_rule: end_ip_address
    azurerm_synapse_firewall_rule: end_ip_address
  if: {start_ip_address: ["0.*", "1.0.0.*"]}
  when: becomes
  values: ["255.*", "254.*", "223.*", 0.0.0.0]
  made_by: azurerm_*
  says: lets the internet, or all of Azure, reach the database

- name: azure-public-network
  kind: exposure
  resources:
    azurerm_container_registry: public_network_access_enabled
    azurerm_cosmosdb_account: public_network_access_enabled
    azurerm_eventhub_namespace: public_network_access_enabled
    azurerm_key_vault: [public_network_access_enabled, network_acls.default_action]
    azurerm_linux_function_app: public_network_access_enabled
    azurerm_linux_web_app: public_network_access_enabled
    azurerm_managed_disk: public_network_access_enabled
    azurerm_mssql_server: public_network_access_enabled
    azurerm_postgresql_flexible_server: public_network_access_enabled
    azurerm_redis_cache: public_network_access_enabled
    azurerm_servicebus_namespace: public_network_access_enabled
    azurerm_storage_account: [public_network_access_enabled, network_rules.default_action]
    azurerm_storage_account_network_rules: default_action
    azurerm_windows_function_app: public_network_access_enabled
    azurerm_windows_web_app: public_network_access_enabled
  when: stops_being
  values: [false, Deny]
  says: becomes reachable from the internet

- name: azure-control-plane-open
  kind: exposure
  resources: {azurerm_kubernetes_cluster: api_server_access_profile.authorized_ip_ranges}
  when: stops_being
  values: "*"
  says: opens the Kubernetes API to the internet

- name: azure-control-plane-open
  kind: exposure
  resources: {azurerm_kubernetes_cluster: private_cluster_enabled}
  when: stops_being
  values: true
  says: opens the Kubernetes API to the internet

- name: azure-container-public
  kind: exposure
  resources: {azurerm_storage_container: container_access_type}
  when: becomes
  values: [container, blob]
  says: lets anyone read its blobs

- name: azure-admin-granted
  kind: permissions
  resources: {azurerm_role_assignment: [role_definition_name, role_definition_id]}
  of: [scope, principal_id]
  when: becomes
  values:
    - Owner
    - "*/8e3af657-a8ff-443c-a75c-2fe8c4bcb635"
    - User Access Administrator
    - "*/18d7d88d-d35e-4fb5-a5c3-7773c20a72d9"
    - Role Based Access Control Administrator
    - "*/f58310d9-a9f6-439a-9e8d-f62e7b41a168"
    - Contributor
    - "*/b24988ac-6180-42a0-ab88-20f7382dd24c"
  made_by: azurerm_role_definition
  says: grants a role with sweeping rights
  detail: ({after})

- name: azure-role-widened
  kind: permissions
  resources: {azurerm_role_definition: permissions.actions}
  when: becomes
  values: ['\*', "Microsoft.Authorization/*/write"]
  says: allows sweeping actions
  detail: ({after})

- name: azure-public-access-block
  kind: protection
  resources: {azurerm_storage_account: allow_nested_items_to_be_public}
  when: stops_being
  values: false
  says: turns off the block on public access

- name: azure-deletion-protection
  kind: protection
  resources:
    azurerm_app_configuration: purge_protection_enabled
    azurerm_key_vault: purge_protection_enabled
    azurerm_recovery_services_vault: soft_delete_enabled
  when: stops_being
  values: true
  says: turns off deletion protection

- name: azure-deletion-protection
  kind: protection
  resources:
    azurerm_storage_account: [blob_properties.delete_retention_policy, blob_properties.container_delete_retention_policy]
  when: stops_being
  values: "*"
  says: turns off soft delete

- name: azure-deletion-protection
  kind: protection
  resources: {azurerm_management_lock: lock_level}
  of: scope
  with: [azurerm_resource_group, azurerm_storage_account, azurerm_key_vault]
  when: deleted
  says: removes a lock against deletion

- name: azure-versioning-off
  kind: protection
  resources: {azurerm_storage_account: blob_properties.versioning_enabled}
  when: stops_being
  values: true
  says: turns off versioning

- name: azure-encryption-off
  kind: protection
  resources:
    azurerm_linux_function_app: https_only
    azurerm_linux_virtual_machine: encryption_at_host_enabled
    azurerm_linux_web_app: https_only
    azurerm_mssql_database: transparent_data_encryption_enabled
    azurerm_storage_account: [https_traffic_only_enabled, infrastructure_encryption_enabled]
    azurerm_windows_function_app: https_only
    azurerm_windows_virtual_machine: encryption_at_host_enabled
    azurerm_windows_web_app: https_only
  when: stops_being
  values: true
  says: stops requiring encryption

- name: azure-encryption-off
  kind: protection
  resources: {azurerm_redis_cache: non_ssl_port_enabled}
  when: becomes
  values: true
  says: stops requiring encryption

- name: azure-older-tls
  kind: protection
  resources:
    azurerm_linux_web_app: site_config.minimum_tls_version
    azurerm_mssql_server: minimum_tls_version
    azurerm_redis_cache: minimum_tls_version
    azurerm_storage_account: min_tls_version
    azurerm_windows_web_app: site_config.minimum_tls_version
  existing: true
  when: becomes
  values: [Disabled, TLS1_0, "1.0", TLS1_1, "1.1"]
  says: accepts an outdated version of TLS
  detail: ({after})

- name: azure-redundancy-off
  kind: protection
  resources:
    azurerm_mssql_database: [geo_backup_enabled, zone_redundant]
    azurerm_mysql_flexible_server: [geo_redundant_backup_enabled, high_availability.mode]
    azurerm_postgresql_flexible_server: [geo_redundant_backup_enabled, high_availability.mode]
    azurerm_storage_account: account_replication_type
  when: stops_being
  values: [true, ZoneRedundant, "*GRS", "*ZRS"]
  says: gives up its copy in another zone or region

- name: azure-data-retention
  kind: retention
  resources:
    azurerm_application_insights: retention_in_days
    azurerm_backup_policy_vm: retention_daily.count
    azurerm_eventhub: message_retention
    azurerm_key_vault: soft_delete_retention_days
    azurerm_log_analytics_workspace: retention_in_days
    azurerm_mssql_database: short_term_retention_policy.retention_days
    azurerm_mysql_flexible_server: backup_retention_days
    azurerm_postgresql_flexible_server: backup_retention_days
    azurerm_storage_account: [blob_properties.delete_retention_policy.days, blob_properties.container_delete_retention_policy.days]
  when: falls
  says: shortens how long data or backups are kept
  detail: from {before} to {after} days

- name: azure-blobs-expire
  kind: retention
  resources:
    azurerm_storage_management_policy:
      - actions.base_blob.delete_after_days_since_creation_greater_than
      - actions.base_blob.delete_after_days_since_last_access_time_greater_than
      - actions.base_blob.delete_after_days_since_modification_greater_than
  each: rule
  if: {enabled: true}
  scope: filters.prefix_match
  of: storage_account_id
  with: azurerm_storage_account
  when: expires
  says: deletes blobs
  detail: after {after}

- name: azure-restart
  kind: downtime
  resources:
    azurerm_linux_virtual_machine: size
    azurerm_mysql_flexible_server: [sku_name, version]
    azurerm_postgresql_flexible_server: [sku_name, version]
    azurerm_virtual_machine: vm_size
    azurerm_windows_virtual_machine: size
  when: changes
  says: restarts to change its size or version
  detail: from {before} to {after}
