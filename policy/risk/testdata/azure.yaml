azure-security-group-open:
  - type: azurerm_network_security_group
    before: {security_rule: [&rdp {direction: Inbound, access: Allow, priority: 100, protocol: Tcp, destination_port_range: "3389", source_address_prefix: VirtualNetwork}]}
    after: {security_rule: [{<<: *rdp, source_address_prefix: Internet}]}
    says: opens port 3389 to the internet
  - type: azurerm_network_security_rule
    both: {<<: *rdp, source_address_prefix: "*", protocol: "*", destination_port_range: "*"}
    before: {access: Deny}
    after: {access: Allow}
    says: opens every port to the internet
  - type: azurerm_network_security_rule
    both: {<<: *rdp, source_address_prefix: "*"}
    after: {direction: Outbound}

azure-firewall-open:
  - type: azurerm_mssql_firewall_rule
    after: {start_ip_address: 0.0.0.0, end_ip_address: 255.255.255.255}
    says: lets the internet, or all of Azure, reach the database
  - type: azurerm_mssql_firewall_rule
    after: {start_ip_address: 203.0.113.1, end_ip_address: 203.0.113.9}

azure-public-network:
  - type: azurerm_storage_account
    before: {network_rules: [{default_action: Deny}]}
    after: {network_rules: [{default_action: Allow}]}
    says: becomes reachable from the internet

azure-control-plane-open:
  - type: azurerm_kubernetes_cluster
    before: {api_server_access_profile: [{authorized_ip_ranges: [203.0.113.0/24]}]}
    after: {api_server_access_profile: []}
    says: opens the Kubernetes API to the internet
  - type: azurerm_kubernetes_cluster
    before: {private_cluster_enabled: true}
    after: {private_cluster_enabled: false}
    says: opens the Kubernetes API to the internet

azure-container-public:
  - type: azurerm_storage_container
    before: {container_access_type: private}
    after: {container_access_type: blob}
    says: lets anyone read its blobs

azure-admin-granted:
  - type: azurerm_role_assignment
    after: {role_definition_name: Owner}
    says: grants a role with sweeping rights (Owner)
  - type: azurerm_role_assignment
    after: {role_definition_name: Storage Blob Data Contributor}

azure-role-widened:
  - type: azurerm_role_definition
    before: {permissions: [{actions: ["*/read"]}]}
    after: {permissions: [{actions: ["*"]}]}
    says: allows sweeping actions (*)

azure-public-access-block:
  - type: azurerm_storage_account
    before: {allow_nested_items_to_be_public: false}
    after: {allow_nested_items_to_be_public: true}
    says: turns off the block on public access

azure-deletion-protection:
  - type: azurerm_key_vault
    before: {purge_protection_enabled: true}
    after: {purge_protection_enabled: false}
    says: turns off deletion protection
  - type: azurerm_storage_account
    before: {blob_properties: [{delete_retention_policy: [{days: 7}]}]}
    after: {blob_properties: [{delete_retention_policy: []}]}
    says: turns off soft delete
  - type: azurerm_management_lock
    before: {scope: group, lock_level: CanNotDelete}
    says: removes a lock against deletion

azure-versioning-off:
  - type: azurerm_storage_account
    before: {blob_properties: [{versioning_enabled: true}]}
    after: {blob_properties: [{versioning_enabled: false}]}
    says: turns off versioning

azure-encryption-off:
  - type: azurerm_storage_account
    before: {https_traffic_only_enabled: true}
    after: {https_traffic_only_enabled: false}
    says: stops requiring encryption
  - type: azurerm_redis_cache
    before: {non_ssl_port_enabled: false}
    after: {non_ssl_port_enabled: true}
    says: stops requiring encryption

azure-older-tls:
  - type: azurerm_storage_account
    before: {min_tls_version: TLS1_1}
    after: {min_tls_version: TLS1_0}
    says: accepts an outdated version of TLS (TLS1_0)

azure-redundancy-off:
  - type: azurerm_storage_account
    before: {account_replication_type: RAGRS}
    after: {account_replication_type: LRS}
    says: gives up its copy in another zone or region

azure-data-retention:
  - type: azurerm_log_analytics_workspace
    before: {retention_in_days: 90}
    after: {retention_in_days: 30}
    says: shortens how long data or backups are kept from 90 to 30 days

azure-blobs-expire:
  - type: azurerm_storage_management_policy
    after: {rule: [{enabled: true, actions: [{base_blob: [{delete_after_days_since_creation_greater_than: -1, delete_after_days_since_modification_greater_than: 30}]}]}]}
    says: deletes blobs after 30 days

azure-restart:
  - type: azurerm_linux_virtual_machine
    before: {size: Standard_B1s}
    after: {size: Standard_B2s}
    swap: true
    says: restarts to change its size or version from Standard_B1s to Standard_B2s
