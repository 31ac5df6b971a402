aws-security-group-open:
  - type: aws_security_group
    before: {ingress: [&ssh {protocol: tcp, from_port: 22, to_port: 22, cidr_blocks: [10.0.0.0/8]}]}
    after: {ingress: [&open {<<: *ssh, cidr_blocks: [0.0.0.0/0]}]}
    says: opens port 22 to the internet
  - type: aws_security_group
    before: {ingress: [*ssh]}
    after: {ingress: [{<<: *ssh, cidr_blocks: [0.0.0.0/1, 128.0.0.0/1]}]}
    says: opens port 22 to the internet
  - type: aws_security_group
    before: {ingress: [{<<: *ssh, cidr_blocks: [0.0.0.0/1, 128.0.0.0/1]}]}
    after: {ingress: [*open]}
  - type: aws_security_group
    before: {ingress: [*open]}
    after: {ingress: [{<<: *open, ipv6_cidr_blocks: ["::/0"]}]}
    says: opens port 22 to the internet over IPv6
  - type: aws_security_group
    after: {ingress: [{<<: *open, ipv6_cidr_blocks: ["::/0"]}]}
    says: opens port 22 to the internet
  - type: aws_security_group
    before: {ingress: [*open]}
    after: {ingress: [{<<: *open, from_port: 20, to_port: 25}]}
    says: opens ports 20-21 and 23-25 to the internet
  - type: aws_security_group
    before: {ingress: [*ssh]}
    after: {ingress: [{<<: *open, protocol: "-1", from_port: 0, to_port: 0}]}
    says: opens every port to the internet
  - type: aws_security_group
    before: {ingress: [*open]}
    after: {ingress: [*open, {<<: *open, protocol: "17"}]}
    says: opens UDP port 22 to the internet
  - type: aws_security_group
    before: {ingress: [*ssh]}
    after: {ingress: [{<<: *ssh, cidr_blocks: [52.0.0.0/6]}]}
    says: opens port 22 to 52.0.0.0/6, a large part of the internet
  - type: aws_security_group
    before: {ingress: [*ssh]}
    after: {ingress: [{<<: *ssh, cidr_blocks: [203.0.113.0/24, 172.16.0.0/12], ipv6_cidr_blocks: ["fd00::/8"]}]}
  # The web, ping and the way out are ordinary, unless the port was meant for a few.
  - type: aws_security_group
    after: {ingress: [&web {<<: *open, from_port: 443, to_port: 443}, {<<: *open, protocol: icmp, from_port: -1, to_port: -1}], egress: [*open]}
  - type: aws_security_group
    before: {ingress: [{<<: *web, cidr_blocks: [10.0.0.0/8]}]}
    after: {ingress: [*web]}
    says: opens port 443 to the internet
  - type: aws_security_group
    before: {ingress: [*web]}
    after: {ingress: [{<<: *web, ipv6_cidr_blocks: ["::/0"]}]}
  - type: aws_security_group
    before: {ingress: [*ssh]}
    after: {ingress: [*open]}
    sensitive: {ingress: true}
    says: opens a port to the internet
  # Renamed without a moved block.
  - type: aws_security_group
    both: {name: db}
    after: {ingress: [*open]}
    beside: [{type: aws_security_group, before: {id: sg-1, name: db, ingress: [*open]}}]
  - type: aws_security_group
    both: {name: db}
    after: {ingress: [*open]}
    beside: [{type: aws_security_group, before: {id: sg-1, name: web, ingress: [*open]}}]
    says: opens port 22 to the internet
  # The provider fills in the rules of a group that has none of its own.
  - type: aws_security_group
    after: {name: db}
    unknown: {ingress: true}
    configuration: {resources: [{address: aws_security_group.it, expressions: {}}]}
  - type: aws_security_group_rule
    both: {security_group_id: sg-1, protocol: tcp, from_port: 22, to_port: 22, cidr_blocks: [0.0.0.0/0]}
    after: {type: ingress}
    says: opens port 22 to the internet
  - type: aws_security_group_rule
    both: {security_group_id: sg-1, protocol: "-1", from_port: 0, to_port: 0, cidr_blocks: [0.0.0.0/0]}
    after: {type: egress}
  - type: aws_vpc_security_group_ingress_rule
    after: {ip_protocol: "-1", cidr_ipv6: "::/0"}
    says: opens every port to the internet over IPv6
  # Moved out of its group, or out of another.
  - type: aws_vpc_security_group_ingress_rule
    after: {<<: &rule {security_group_id: sg-1, ip_protocol: tcp, from_port: 22, to_port: 22, cidr_ipv4: 0.0.0.0/0}}
    beside: [{type: aws_security_group, both: {id: sg-1}, before: {ingress: [*open]}, after: {ingress: []}}]
  - type: aws_vpc_security_group_ingress_rule
    after: {<<: *rule}
    beside: [{type: aws_security_group, both: {id: sg-2}, before: {ingress: [*open]}, after: {ingress: []}}]
    says: opens port 22 to the internet
  - type: aws_vpc_security_group_ingress_rule
    after: {<<: *rule, cidr_ipv4: null}
    unknown: {cidr_ipv4: true}
    configuration: {resources: [{address: aws_vpc_security_group_ingress_rule.it, expressions: {cidr_ipv4: {references: [local.office]}}}]}
    says: "may open a port to the internet: cidr_ipv4 is known only after the apply"
  - type: aws_vpc_security_group_ingress_rule
    after: {<<: *rule, cidr_ipv4: null}
    unknown: {cidr_ipv4: true}
    configuration: {resources: [{address: aws_vpc_security_group_ingress_rule.it, expressions: {cidr_ipv4: {references: [aws_eip.nat.public_ip, aws_eip.nat, data.aws_region.here.name]}}}]}
    beside: [{type: aws_eip, address: aws_eip.nat, after: {}, unknown: {public_ip: true}}]
  - type: aws_vpc_security_group_ingress_rule
    after: {<<: *rule, to_port: null}
    unknown: {to_port: true}
    says: "may open a port to the internet: to_port is known only after the apply"
  - type: aws_lightsail_instance_public_ports
    after: {port_info: [{protocol: tcp, from_port: 22, to_port: 22, cidrs: [0.0.0.0/0]}]}
    says: opens port 22 to the internet

aws-network-acl-open:
  - type: aws_network_acl
    before: {ingress: [&all {rule_no: 200, action: allow, protocol: "-1", from_port: 0, to_port: 0, cidr_block: 0.0.0.0/0}, &deny {<<: *all, rule_no: 100, action: deny, protocol: "6", from_port: 22, to_port: 22}]}
    after: {ingress: [*all]}
    says: opens port 22 to the internet
  - type: aws_network_acl
    before: {ingress: [*all, *deny]}
    after: {ingress: [*all, {<<: *deny, rule_no: 300}]}
    says: opens port 22 to the internet
  - type: aws_default_network_acl
    before: {ingress: [*all, *deny]}
    after: {ingress: [*all]}
    says: opens port 22 to the internet
  - type: aws_default_network_acl
    after: {ingress: [*all]}
  - type: aws_network_acl_rule
    both: {<<: &entry {rule_number: 100, rule_action: allow, protocol: tcp, from_port: 3389, to_port: 3389, cidr_block: 0.0.0.0/0}}
    after: {egress: false}
    says: opens port 3389 to the internet
  - type: aws_network_acl_rule
    both: {<<: *entry}
    after: {egress: true}
  - type: aws_network_acl_rule
    both: {<<: *entry}
    after: {from_port: 1024, to_port: 65535}

aws-publicly-accessible:
  - type: aws_db_instance
    after: {publicly_accessible: true}
    says: becomes reachable from the internet
  - type: aws_db_instance
    before: {publicly_accessible: false}
    after: {}
    unknown: {publicly_accessible: true}
    says: "may become reachable from the internet: publicly_accessible is known only after the apply"
  - type: aws_db_instance
    before: {publicly_accessible: true}
    after: {}
    unknown: {publicly_accessible: true}
  - type: aws_msk_cluster
    before: {}
    after: {broker_node_group_info: [{connectivity_info: [{public_access: [{type: SERVICE_PROVIDED_EIPS}]}]}]}
    says: becomes reachable from the internet

aws-public-address:
  - type: aws_subnet
    before: {map_public_ip_on_launch: false}
    after: {map_public_ip_on_launch: true}
    says: gives machines a public address
  - type: aws_subnet
    after: {map_public_ip_on_launch: true}
  - type: aws_apprunner_service
    before: {network_configuration: [{ingress_configuration: [{is_publicly_accessible: false}]}]}
    after: {network_configuration: [{ingress_configuration: [{is_publicly_accessible: true}]}]}
    says: becomes reachable from the internet

aws-load-balancer-public:
  - type: aws_lb
    before: {internal: true}
    after: {internal: false}
    replace: true
    says: turns an internal load balancer to face the internet

aws-eks-endpoint-public:
  - type: aws_eks_cluster
    before: {vpc_config: [{endpoint_public_access: false, public_access_cidrs: [0.0.0.0/0]}]}
    after: {vpc_config: [{endpoint_public_access: true, public_access_cidrs: [0.0.0.0/0]}]}
    says: opens the Kubernetes API to the internet
  - type: aws_eks_cluster
    after: {vpc_config: [{endpoint_public_access: true, public_access_cidrs: [0.0.0.0/0]}]}
    says: opens the Kubernetes API to the internet

aws-outside-vpc:
  - type: aws_opensearch_domain
    before: {vpc_options: [{vpc_id: vpc-1}]}
    after: {vpc_options: []}
    says: moves from its VPC to the internet
  - type: aws_opensearch_domain
    before: {vpc_options: [{vpc_id: vpc-1}]}
    after: {}
    unknown: {vpc_options: true}
    configuration: {resources: [{address: aws_opensearch_domain.it}]}
    says: "may move from its VPC to the internet: vpc_options is known only after the apply"

aws-api-public:
  - type: aws_api_gateway_rest_api
    before: {endpoint_configuration: [{types: [PRIVATE]}]}
    after: {endpoint_configuration: [{types: [REGIONAL]}]}
    says: makes a private API public

aws-api-authentication:
  - type: aws_apigatewayv2_route
    before: {authorization_type: JWT}
    after: {authorization_type: NONE}
    says: lets anyone call it without signing in
  - type: aws_lb_listener_rule
    before: {action: [{type: authenticate-oidc}, {type: forward}]}
    after: {action: [{type: forward}]}
    says: stops asking callers to sign in
  - type: aws_msk_cluster
    before: {client_authentication: [{unauthenticated: false}]}
    after: {client_authentication: [{unauthenticated: true}]}
    says: lets anyone call it without signing in

aws-function-url-public:
  - type: aws_lambda_function_url
    after: {authorization_type: NONE}
    says: lets anyone call the function without signing in

aws-function-public:
  - type: aws_lambda_permission
    after: {principal: "*"}
    says: lets anyone call the function
  - type: aws_lambda_permission
    after: {principal: "*", principal_org_id: o-1}
  - type: aws_lambda_permission
    after: {principal: s3.amazonaws.com}

aws-bucket-acl-public:
  - type: aws_s3_bucket_acl
    before: {acl: private}
    after: {acl: public-read}
    says: becomes public by the ACL public-read
  - type: aws_s3_bucket_acl
    before: {acl: public-read}
    after: {acl: public-read-write}
    says: becomes public by the ACL public-read-write
  - type: aws_s3_bucket_acl
    before: {acl: private}
    after: {acl: log-delivery-write}
    unknown: {access_control_policy: true}
    configuration: {resources: [{address: aws_s3_bucket_acl.it}]}

aws-object-acl-public:
  - type: aws_s3_object
    after: {acl: public-read}
    says: becomes public by the ACL public-read

aws-image-public:
  - type: aws_ami_launch_permission
    after: {group: all}
    says: is shared with every AWS account

aws-firewall-allows:
  - type: aws_wafv2_web_acl
    before: {default_action: [{block: [{}], allow: []}]}
    after: {default_action: [{block: [], allow: [{}]}]}
    says: lets through the requests that no rule matches

aws-firewall-removed:
  - type: aws_cloudfront_distribution
    before: {web_acl_id: acl}
    after: {web_acl_id: ""}
    says: takes away its web application firewall
  - type: aws_cloudfront_distribution
    before: {web_acl_id: acl}
    after: {}
    unknown: {web_acl_id: true}
  - type: aws_wafv2_web_acl_association
    before: {web_acl_arn: acl, resource_arn: lb}
    says: takes away a web application firewall

aws-plain-http:
  - type: aws_lb_listener
    before: {protocol: HTTPS}
    after: {protocol: HTTP}
    says: accepts traffic without TLS
  - type: aws_lb_listener
    both: {protocol: HTTP}
    before: {default_action: [{type: redirect, redirect: [{protocol: HTTPS}]}]}
    after: {default_action: [{type: forward, redirect: [{protocol: HTTPS}]}]} # the provider keeps it
    says: stops redirecting, and serves traffic without TLS

aws-older-tls:
  - type: aws_lb_listener
    before: {ssl_policy: ELBSecurityPolicy-TLS13-1-2-2021-06}
    after: {ssl_policy: ELBSecurityPolicy-2016-08}
    says: accepts an outdated version of TLS (ELBSecurityPolicy-2016-08)

aws-route-public:
  - type: aws_route
    before: {nat_gateway_id: nat-1, gateway_id: ""}
    after: {gateway_id: igw-1}
    says: sends a private route through an internet gateway
  - type: aws_route
    before: {gateway_id: igw-1}
    after: {gateway_id: igw-2}
  - type: aws_route
    before: {nat_gateway_id: nat-1}
    after: {transit_gateway_id: tgw-1}

aws-prefix-list-open:
  - type: aws_ec2_managed_prefix_list_entry
    after: {cidr: 0.0.0.0/0}
    says: adds the whole internet to a list of networks

aws-open-to-every-account:
  - type: aws_vpc_endpoint_service
    before: {allowed_principals: ["arn:aws:iam::111111111111:root"]}
    after: {allowed_principals: ["*"]}
    says: is offered to every AWS account
  - {type: aws_cloudwatch_event_permission, after: {principal: "*"}, says: is offered to every AWS account}
  - {type: aws_cloudwatch_event_permission, after: {principal: "*", condition: [{key: "aws:PrincipalOrgID"}]}}
  - {type: aws_lambda_layer_version_permission, after: {principal: "*"}, says: is offered to every AWS account}

aws-guests-allowed:
  - type: aws_cognito_identity_pool
    after: {allow_unauthenticated_identities: true}
    says: gives AWS credentials to anyone, without signing in
