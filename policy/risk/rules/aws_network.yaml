- name: aws-security-group-open
  kind: exposure
  resources:
    aws_security_group: [cidr_blocks, ipv6_cidr_blocks]
    aws_default_security_group: [cidr_blocks, ipv6_cidr_blocks]
  each: ingress
  of: id
  ports: {protocol: protocol, from: from_port, to: to_port}
  <<: &open
    when: opens
    values: [80, 443]
    made_by: [aws_security_group, aws_vpc*, aws_subnet, aws_eip, aws_nat_gateway, aws_instance, aws_ec2_managed_prefix_list, data.aws_vpc, data.aws_subnet]
    says: opens a port to the internet

- name: aws-security-group-open
  kind: exposure
  resources:
    aws_security_group_rule: [cidr_blocks, ipv6_cidr_blocks]
  if: {type: ingress}
  of: security_group_id
  ports: {protocol: protocol, from: from_port, to: to_port}
  <<: *open

- name: aws-security-group-open
  kind: exposure
  resources:
    aws_vpc_security_group_ingress_rule: [cidr_ipv4, cidr_ipv6]
  of: security_group_id
  ports: {protocol: ip_protocol, from: from_port, to: to_port}
  <<: *open

- name: aws-security-group-open
  kind: exposure
  resources:
    aws_lightsail_instance_public_ports: [cidrs, ipv6_cidrs]
  each: port_info
  ports: {protocol: protocol, from: from_port, to: to_port}
  <<: *open

# An ACL keeps no state, so replies need the ephemeral ports.
- name: aws-network-acl-open
  kind: exposure
  resources:
    aws_network_acl: [cidr_block, ipv6_cidr_block]
  each: ingress
  of: id
  values: &replies [80, 443, 1024-65535, 32768-65535, 32768-61000, 49152-65535]
  ports: &acl {protocol: protocol, from: from_port, to: to_port, order: rule_no, deny: {action: deny}}
  <<: *open

# A VPC's default ACL lets everything in until Terraform adopts it.
- name: aws-network-acl-open
  kind: exposure
  resources:
    aws_default_network_acl: [cidr_block, ipv6_cidr_block]
  each: ingress
  existing: true
  values: *replies
  ports: *acl
  <<: *open

- name: aws-network-acl-open
  kind: exposure
  resources:
    aws_network_acl_rule: [cidr_block, ipv6_cidr_block]
  unless: {egress: true}
  of: network_acl_id
  values: *replies
  ports: {protocol: protocol, from: from_port, to: to_port, order: rule_number, deny: {rule_action: deny}}
  <<: *open

- name: aws-publicly-accessible
  kind: exposure
  resources:
    aws_db_instance: publicly_accessible
    aws_rds_cluster_instance: publicly_accessible
    aws_rds_shard_group: publicly_accessible
    aws_redshift_cluster: publicly_accessible
    aws_redshiftserverless_workgroup: publicly_accessible
    aws_neptune_cluster_instance: publicly_accessible
    aws_dms_replication_instance: publicly_accessible
    aws_mq_broker: publicly_accessible
    aws_lightsail_database: publicly_accessible
  when: becomes
  values: true
  says: becomes reachable from the internet

- name: aws-publicly-accessible
  kind: exposure
  resources:
    aws_msk_cluster: broker_node_group_info.connectivity_info.public_access.type
  when: becomes
  values: SERVICE_PROVIDED_EIPS
  says: becomes reachable from the internet

- name: aws-public-address
  kind: exposure
  resources:
    aws_instance: associate_public_ip_address
    aws_launch_configuration: associate_public_ip_address
    aws_launch_template: network_interfaces.associate_public_ip_address
    aws_subnet: map_public_ip_on_launch
    aws_ecs_service: network_configuration.assign_public_ip
  existing: true
  when: becomes
  values: true
  says: gives machines a public address

- name: aws-public-address
  kind: exposure
  resources: {aws_apprunner_service: network_configuration.ingress_configuration.is_publicly_accessible}
  when: stops_being
  values: false
  says: becomes reachable from the internet

- name: aws-load-balancer-public
  kind: exposure
  resources: {aws_lb: internal, aws_alb: internal, aws_elb: internal}
  when: stops_being
  values: true
  says: turns an internal load balancer to face the internet

- name: aws-eks-endpoint-public
  kind: exposure
  resources:
    aws_eks_cluster: public_access_cidrs
  each: vpc_config
  if: {endpoint_public_access: true}
  when: becomes
  values: [0.0.0.0/0, "*/1", "::/0"]
  made_by: [aws_eip, aws_nat_gateway]
  says: opens the Kubernetes API to the internet

- name: aws-outside-vpc
  kind: exposure
  resources:
    aws_opensearch_domain: vpc_options
    aws_elasticsearch_domain: vpc_options
  when: stops_being
  values: "*"
  says: moves from its VPC to the internet

- name: aws-api-public
  kind: exposure
  resources:
    aws_api_gateway_rest_api: endpoint_configuration.types
    aws_appsync_graphql_api: visibility
  when: stops_being
  values: PRIVATE
  says: makes a private API public

- name: aws-api-authentication
  kind: exposure
  resources:
    aws_api_gateway_method: authorization
    aws_apigatewayv2_route: authorization_type
  existing: true
  when: becomes
  values: NONE
  says: lets anyone call it without signing in

- name: aws-api-authentication
  kind: exposure
  resources:
    aws_alb_listener: default_action.type
    aws_alb_listener_rule: action.type
    aws_elasticsearch_domain: advanced_security_options.enabled
    aws_lb_listener: default_action.type
    aws_lb_listener_rule: action.type
    aws_opensearch_domain: advanced_security_options.enabled
  when: stops_being
  values: [authenticate-*, jwt-validation, true]
  says: stops asking callers to sign in

- name: aws-api-authentication
  kind: exposure
  resources:
    aws_msk_cluster: client_authentication.unauthenticated
    aws_opensearch_domain: advanced_security_options.anonymous_auth_enabled
  existing: true
  when: becomes
  values: true
  says: lets anyone call it without signing in

- name: aws-function-url-public
  kind: exposure
  resources:
    aws_lambda_function_url: authorization_type
  when: becomes
  values: NONE
  says: lets anyone call the function without signing in

- name: aws-function-public
  kind: exposure
  resources:
    aws_lambda_permission: principal
  unless: {source_arn: "*", source_account: "*", principal_org_id: "*"}
  of: function_name
  when: becomes
  values: \*
  made_by: aws_iam_*
  says: lets anyone call the function

- name: aws-bucket-acl-public
  kind: exposure
  resources:
    aws_s3_bucket: [acl, grant.uri]
    aws_s3_bucket_acl: acl
  of: bucket
  <<: &public-acl
    when: becomes
    values: [public-read-write, public-read, "*/AllUsers", authenticated-read, "*/AuthenticatedUsers"]
    made_by: [data.aws_canonical_user_id, data.aws_cloudfront_log_delivery_canonical_user_id]
    says: becomes public
    detail: by the ACL {after}

# The provider works out the grants anew whenever `acl` changes.
- name: aws-bucket-acl-public
  kind: exposure
  resources: {aws_s3_bucket_acl: access_control_policy.grant.grantee.uri}
  unless: {acl: "*"}
  of: bucket
  <<: *public-acl

- name: aws-object-acl-public
  kind: exposure
  resources: {aws_s3_object: acl, aws_s3_bucket_object: acl}
  <<: *public-acl

- name: aws-image-public
  kind: exposure
  resources:
    aws_ami_launch_permission: group
    aws_db_snapshot: shared_accounts
    aws_db_cluster_snapshot: shared_accounts
    aws_ssm_document: permissions.account_ids
  when: becomes
  values: all
  says: is shared with every AWS account

- name: aws-firewall-allows
  kind: exposure
  resources:
    aws_wafv2_web_acl: default_action.block
  when: stops_being
  values: "*"
  says: lets through the requests that no rule matches

- name: aws-firewall-removed
  kind: protection
  resources:
    aws_cloudfront_distribution: web_acl_id
  when: stops_being
  values: "*"
  says: takes away its web application firewall

- name: aws-firewall-removed
  kind: protection
  resources:
    aws_wafv2_web_acl_association: web_acl_arn
  of: resource_arn
  with: [aws_lb, aws_alb, aws_api_gateway_stage]
  when: deleted
  says: takes away a web application firewall

- name: aws-plain-http
  kind: protection
  resources:
    aws_lb_listener: protocol
    aws_alb_listener: protocol
    aws_cloudfront_distribution: default_cache_behavior.viewer_protocol_policy
  when: stops_being
  values: [HTTPS, TLS, https-only, redirect-to-https]
  says: accepts traffic without TLS

- name: aws-plain-http
  kind: protection
  resources: {aws_lb_listener: default_action.type, aws_alb_listener: default_action.type}
  if: {protocol: HTTP}
  unless: {default_action.type: fixed-response}
  when: stops_being
  values: redirect
  says: stops redirecting, and serves traffic without TLS

- name: aws-older-tls
  kind: protection
  resources:
    aws_lb_listener: ssl_policy
    aws_alb_listener: ssl_policy
    aws_cloudfront_distribution: viewer_certificate.minimum_protocol_version
    aws_api_gateway_domain_name: security_policy
    aws_opensearch_domain: domain_endpoint_options.tls_security_policy
  existing: true
  when: becomes
  values: [SSLv3, TLSv1, TLSv1_2016, TLS_1_0, "*-1-0-*", ELBSecurityPolicy-2015-05, ELBSecurityPolicy-2016-08, TLSv1.1_2016, "*-1-1-*"]
  says: accepts an outdated version of TLS
  detail: ({after})

- name: aws-route-public
  kind: exposure
  resources: {aws_route: nat_gateway_id}
  if: {gateway_id: [igw-*, unset]}
  unless: {transit_gateway_id: "*", vpc_endpoint_id: "*", network_interface_id: eni-*}
  when: stops_being
  values: "*"
  says: sends a private route through an internet gateway

- name: aws-prefix-list-open
  kind: exposure
  resources:
    aws_ec2_managed_prefix_list: entry.cidr
    aws_ec2_managed_prefix_list_entry: cidr
  when: becomes
  values: ["*/0", "*/1"]
  made_by: [aws_vpc*, aws_subnet, aws_eip, aws_nat_gateway, aws_instance]
  says: adds the whole internet to a list of networks

- name: aws-open-to-every-account
  kind: exposure
  resources:
    aws_vpc_endpoint_service: allowed_principals
    aws_vpc_endpoint_service_allowed_principal: principal_arn
  <<: &offered
    when: becomes
    values: \*
    made_by: [aws_iam_*, aws_organizations_account]
    says: is offered to every AWS account

- name: aws-open-to-every-account
  kind: exposure
  resources: {aws_cloudwatch_event_permission: principal}
  unless: {condition: "*"}
  <<: *offered

- name: aws-open-to-every-account
  kind: exposure
  resources: {aws_lambda_layer_version_permission: principal}
  unless: {organization_id: "*"}
  <<: *offered

- name: aws-guests-allowed
  kind: exposure
  resources: {aws_cognito_identity_pool: allow_unauthenticated_identities}
  when: becomes
  values: true
  says: gives AWS credentials to anyone, without signing in
