aws-policy-widened:
  - type: aws_iam_policy
    before: {policy~: &reads {Statement: [&read {Effect: Allow, Action: "s3:GetObject", Resource: "arn:aws:s3:::logs/*"}]}}
    after: {policy~: &admin {Statement: {Effect: Allow, Action: "*", Resource: "*"}}}
    says: allows every action on every resource
  - type: aws_iam_policy
    before: {policy~: *reads}
    after: {policy~: {Statement: [{<<: *read, Action: "s3:*"}]}}
    says: allows s3:* on arn:aws:s3:::logs/*
  - type: aws_iam_policy
    before: {policy~: *reads}
    after: {policy~: {Statement: [{<<: *read, Resource: "*"}]}}
    says: allows s3:GetObject on every resource
  - type: aws_iam_policy
    before: {policy~: *reads}
    after: {policy~: {Statement: [{<<: *read, Action: ["s3:GetObject", "s3:DeleteObject"]}]}}
    says: allows s3:DeleteObject on arn:aws:s3:::logs/*
  - type: aws_iam_policy
    after: {policy~: {Statement: [{Effect: Allow, NotAction: "iam:*", Resource: "*"}]}}
    says: allows everything but iam:* on every resource
  - type: aws_iam_policy
    after: {policy~: {Statement: [{Effect: Allow, Action: "s3:GetObject", NotResource: "arn:aws:s3:::keys/*"}]}}
    says: allows s3:GetObject on everything but arn:aws:s3:::keys/*
  - type: aws_iam_policy
    after: {policy~: {Statement: [{Effect: Allow, Action: "iam:PassRole", Resource: "arn:aws:iam::111111111111:role/*"}]}}
    says: allows iam:PassRole on arn:aws:iam::111111111111:role/*
  - type: aws_iam_policy
    before: {policy~: {Statement: [{<<: *read, Condition: {IpAddress: {"aws:SourceIp": 203.0.113.0/24}}}]}}
    after: {policy~: *reads}
    says: loosens the condition aws:SourceIp for s3:GetObject
  - type: aws_iam_policy
    before: {policy~: {Statement: [{<<: *read, Condition: {IpAddress: {"aws:SourceIp": 203.0.113.0/24}}}]}}
    after: {policy~: {Statement: [{<<: *read, Condition: {IpAddress: {"aws:SourceIp": 198.51.100.0/24}}}]}}
  # Another spelling, another bucket, a look at everything, and an ordinary new policy.
  - type: aws_iam_policy
    before: {policy~: *reads}
    after: {policy~: {Statement: {Sid: Logs, Effect: Allow, Action: ["S3:getobject"], Resource: ["arn:aws:s3:::logs/*"]}}}
  - type: aws_iam_policy
    before: {policy~: *reads}
    after: {policy~: {Statement: [*read, {<<: *read, Resource: "arn:aws:s3:::files/*"}]}}
  - type: aws_iam_policy
    before: {policy~: *reads}
    after: {policy~: {Statement: [*read, {Effect: Allow, Action: ["ec2:Describe*", "logs:PutLogEvents", "ecr:GetAuthorizationToken"], Resource: "*"}]}}
  - type: aws_iam_policy
    after: {policy~: {Statement: [{<<: *read, Action: "s3:*"}, {Effect: Allow, Action: "sqs:*", Resource: "arn:aws:sqs:eu-west-1:111111111111:jobs"}]}}
  - type: aws_iam_policy
    after: {policy~: {Statement: [{<<: *read, Action: "*", Resource: CANARY}]}}
    sensitive: {policy: true}
    says: widens permissions
  # A document that is read during the apply shows all but the new ARN. A jsonencode shows nothing.
  - type: aws_iam_policy
    after: {}
    unknown: {policy: true}
    configuration: &from {resources: [{address: aws_iam_policy.it, expressions: {policy: {references: [data.aws_iam_policy_document.d.json, data.aws_iam_policy_document.d]}}}]}
    beside: [{type: aws_iam_policy_document, address: data.aws_iam_policy_document.d, after: {statement: [{actions: ["s3:GetObject"], resources: [null]}]}, unknown: {statement: [{resources: [true]}]}}]
  - type: aws_iam_policy
    after: {}
    unknown: {policy: true}
    configuration: *from
    beside: [{type: aws_iam_policy_document, address: data.aws_iam_policy_document.d, after: {statement: [{actions: ["iam:*"], resources: ["*"]}]}, unknown: {json: true}}]
    says: allows iam:* on every resource
  - type: aws_iam_policy
    after: {}
    unknown: {policy: true}
    configuration: {resources: [{address: aws_iam_policy.it, expressions: {policy: {references: [aws_s3_bucket.new.arn, aws_s3_bucket.new]}}}]}
    beside: [{type: aws_s3_bucket, address: aws_s3_bucket.new, after: {}, unknown: {arn: true}}]
    says: &may "may widen permissions: policy is known only after the apply"
  # One document merges another, and a dynamic block hides whom a third lets in.
  - type: aws_iam_policy
    after: {}
    unknown: {policy: true}
    configuration: &merged
      resources:
        - {address: aws_iam_policy.it, expressions: {policy: {references: [data.aws_iam_policy_document.all.json]}}}
        - {address: data.aws_iam_policy_document.all, expressions: {source_policy_documents: {references: [data.aws_iam_policy_document.d.json]}}}
    beside:
      - &merging {type: aws_iam_policy_document, address: data.aws_iam_policy_document.all, after: {source_policy_documents: [null]}, unknown: {source_policy_documents: [true]}}
      - {type: aws_iam_policy_document, address: data.aws_iam_policy_document.d, after: {statement: [{actions: ["iam:*"], resources: ["*"]}]}, unknown: {json: true}}
    says: allows iam:* on every resource
  - type: aws_iam_policy
    after: {}
    unknown: {policy: true}
    configuration: *merged
    beside:
      - *merging
      - {type: aws_iam_policy_document, address: data.aws_iam_policy_document.d, after: {statement: [{actions: ["s3:GetObject"]}]}, unknown: {statement: [{principals: true}]}}
    says: *may
  - type: aws_iam_role_policy
    both: {role: ci}
    after: {policy~: *admin}
    beside: [{type: aws_iam_role, both: {name: ci}, before: {inline_policy: [{policy: &inline '{"Statement":{"Effect":"Allow","Action":"*","Resource":"*"}}'}]}, after: {}}]
  - type: aws_iam_role_policy
    both: {name: all}
    before: {role: ci, policy~: *admin}
    after: {role: web, policy~: *admin}
    replace: true
    swap: true
    says: allows every action on every resource
  - type: aws_iam_user_policy
    both: {user: ci}
    after: {policy~: *admin}
    says: allows every action on every resource
  - type: aws_iam_role
    before: {inline_policy: []}
    after: {inline_policy: [{policy: *inline}]}
    says: allows every action on every resource
  - type: aws_iam_policy
    after: {policy~: {Statement: [{Effect: Allow, Action: "iam:PassRole", Resource: "*", Condition: {StringEquals: {"aws:RequestedRegion": eu-west-1}}}]}}
    says: allows iam:PassRole on every resource

aws-trust-widened:
  - type: aws_iam_role
    both: {arn: &own "arn:aws:iam::111111111111:role/it"}
    before: {assume_role_policy~: &ec2 {Statement: [&service {Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: ec2.amazonaws.com}}]}}
    after: {assume_role_policy~: {Statement: [{<<: *service, Principal: "*"}]}}
    says: lets anyone assume the role
  - type: aws_iam_role
    both: {arn: *own}
    before: {assume_role_policy~: *ec2}
    after: {assume_role_policy~: {Statement: [*service, &partner {<<: *service, Principal: {AWS: "999999999999"}}]}}
    says: lets account 999999999999 assume the role
  - type: aws_iam_role
    both: {arn: *own}
    before: {assume_role_policy~: {Statement: [*partner]}}
    after: {assume_role_policy~: {Statement: [{<<: *service, Principal: {AWS: ["arn:aws:iam::999999999999:root"]}}]}}
  - type: aws_iam_role
    both: {arn: *own}
    before: {assume_role_policy~: *ec2}
    after: {assume_role_policy~: {Statement: [*service, &ci {<<: *service, Principal: {AWS: "arn:aws:iam::111111111111:role/ci"}}]}}
  - type: aws_iam_role
    both: {arn: *own}
    before: {assume_role_policy~: {Statement: [*ci]}}
    after: {assume_role_policy~: {Statement: [{<<: *service, Principal: {AWS: "arn:aws:iam::111111111111:root"}}]}}
    says: lets all of account 111111111111 assume the role
  - type: aws_iam_role
    before: {assume_role_policy~: {Statement: [{<<: *partner, Condition: {StringEquals: {"sts:ExternalId": CANARY}}}]}}
    after: {assume_role_policy~: {Statement: [*partner]}}
    says: loosens the condition sts:ExternalId for assuming the role
  - type: aws_iam_role
    after: {assume_role_policy~: {Statement: [&github {Effect: Allow, Action: "sts:AssumeRoleWithWebIdentity", Principal: {Federated: "arn:aws:iam::111111111111:oidc-provider/token.actions.githubusercontent.com"}}]}}
    says: lets anyone assume the role
  - type: aws_iam_role
    after: {assume_role_policy~: &main {Statement: [{<<: *github, Condition: {StringEquals: {"token.actions.githubusercontent.com:sub": "repo:acme/app:ref:refs/heads/main"}}}]}}
  - type: aws_iam_role
    before: {assume_role_policy~: *main}
    after: {assume_role_policy~: {Statement: [{<<: *github, Condition: {StringLike: {"token.actions.githubusercontent.com:sub": "repo:acme/*"}}}]}}
    says: loosens the condition token.actions.githubusercontent.com:sub for assuming the role
  - type: aws_iam_role
    after: {assume_role_policy~: *ec2}

aws-resource-policy-widened:
  - type: aws_s3_bucket_policy
    after: {policy~: {Statement: [&public {<<: *read, Principal: "*"}]}}
    says: lets anyone call s3:GetObject
  - type: aws_s3_bucket_policy
    after: {policy~: {Statement: [{<<: *public, Condition: {Bool: {"aws:SecureTransport": true}}}]}}
    says: lets anyone call s3:GetObject
  - type: aws_s3_bucket_policy
    after: {policy~: {Statement: [{<<: *public, Condition: {StringEquals: {"aws:PrincipalOrgID": o-1}}}]}}
  - type: aws_s3_bucket_policy
    after: {policy~: {Statement: [{<<: *public, Condition: {IpAddress: {"aws:SourceIp": 0.0.0.0/0}}}]}}
    says: lets anyone call s3:GetObject
  - type: aws_s3_bucket_policy
    after: {policy~: {Statement: [{<<: *read, NotPrincipal: {AWS: "999999999999"}}]}}
    says: lets anyone call s3:GetObject
  - type: aws_s3_bucket_policy
    both: {bucket: logs}
    after: {policy~: {Statement: [*public]}}
    beside: [{type: aws_s3_bucket, both: {bucket: logs}, before: {policy~: {Statement: [*public]}}, after: {}}]
  - type: aws_kms_key
    after: {policy~: {Statement: [{Effect: Allow, Action: "kms:*", Resource: "*", Principal: {AWS: "arn:aws:iam::111111111111:root"}}]}}
  - type: aws_sqs_queue_policy
    after: {policy~: &anyone {Statement: [{Effect: Allow, Action: "*", Principal: {AWS: "*"}}]}}
    says: lets anyone do anything
  - type: aws_opensearch_domain
    after: {access_policies~: *anyone}
    says: lets anyone do anything
  - type: aws_opensearch_domain
    after: {access_policies~: *anyone, vpc_options: [{vpc_id: vpc-1}]}
  # A private API lets in everyone, and then denies all but its endpoint.
  - type: aws_api_gateway_rest_api_policy
    after:
      policy~:
        Statement:
          - &invoke {Effect: Allow, Principal: "*", Action: "execute-api:Invoke", Resource: "*"}
          - {<<: *invoke, Effect: Deny, Condition: {StringNotEquals: {"aws:SourceVpce": vpce-1}}}
  - type: aws_api_gateway_rest_api_policy
    after: {policy~: {Statement: [*invoke, {<<: *invoke, Effect: Deny, Condition: {IpAddress: {"aws:SourceIp": 203.0.113.0/24}}}]}}
    says: lets anyone call execute-api:Invoke
  - type: aws_s3_bucket_policy
    after: {policy~: {Statement: [{Effect: Allow, Principal: {AWS: "127311923021"}, Action: "s3:PutObject", Resource: "arn:aws:s3:::logs/AWSLogs/111111111111/*"}]}}

aws-denial-removed:
  - type: aws_s3_bucket_policy
    before: {policy~: {Statement: [*read, &tls {Effect: Deny, Principal: "*", Action: "s3:*", Resource: "*", Condition: {Bool: {"aws:SecureTransport": false}}}]}}
    after: {policy~: *reads}
    says: no longer denies s3:* by aws:SecureTransport
  - type: aws_s3_bucket_policy
    before: {policy~: {Statement: [*tls]}}
    after: {policy~: {Statement: [{<<: *tls, Condition: {Bool: {"aws:SecureTransport": ["false"]}}}]}}
  - type: aws_organizations_policy
    before: {content~: {Statement: {Effect: Deny, Action: ["iam:CreateUser", "organizations:*"], Resource: "*"}}}
    after: {content~: {Statement: {Effect: Deny, Action: "iam:CreateUser", Resource: "*"}}}
    says: no longer denies organizations:* on every resource

aws-admin-attached:
  - type: aws_iam_role_policy_attachment
    both: {role: ci}
    after: {policy_arn: &all "arn:aws:iam::aws:policy/AdministratorAccess"}
    says: attaches a policy with sweeping rights (arn:aws:iam::aws:policy/AdministratorAccess)
  - type: aws_iam_role_policy_attachment
    both: {role: ci}
    before: {policy_arn: *all}
    after: {policy_arn: "arn:aws:iam::aws:policy/PowerUserAccess"}
    replace: true
  - type: aws_iam_role_policy_attachment
    both: {role: ci}
    after: {policy_arn: "arn:aws:iam::aws:policy/ReadOnlyAccess"}
  # A new policy is judged for itself, even where its ARN comes through a module's variable.
  - type: aws_iam_role_policy_attachment
    both: {role: ci}
    after: {}
    address: module.ci.aws_iam_role_policy_attachment.it[0]
    unknown: {policy_arn: true}
    configuration: {module_calls: {ci: {expressions: {arn: {references: [aws_iam_policy.new.arn, aws_iam_policy.new]}}, module: {resources: [{address: aws_iam_role_policy_attachment.it, expressions: {policy_arn: {references: [var.arn]}}}]}}}}
  - type: aws_iam_user_policy_attachment
    after: {policy_arn: *all}
    says: attaches a policy with sweeping rights (arn:aws:iam::aws:policy/AdministratorAccess)
  - type: aws_iam_group_policy_attachment
    after: {policy_arn: *all}
    says: attaches a policy with sweeping rights (arn:aws:iam::aws:policy/AdministratorAccess)
  - type: aws_iam_role
    before: {managed_policy_arns: []}
    after: {managed_policy_arns: [*all]}
    says: attaches a policy with sweeping rights (arn:aws:iam::aws:policy/AdministratorAccess)
  - type: aws_ssoadmin_managed_policy_attachment
    after: {managed_policy_arn: *all}
    says: attaches a policy with sweeping rights (arn:aws:iam::aws:policy/AdministratorAccess)
  - type: aws_iam_policy_attachment
    after: {policy_arn: *all}
    says: attaches a policy with sweeping rights (arn:aws:iam::aws:policy/AdministratorAccess)
  - type: aws_iam_policy_attachment
    both: {policy_arn: *all}
    before: {roles: [ci]}
    after: {roles: [ci, web]}
    says: gives an administrator's rights to more (web)
  - type: aws_iam_role
    both: {name: ci}
    before: {managed_policy_arns: ["arn:aws:iam::aws:policy/SecretsManagerReadWrite"]}
    after: {managed_policy_arns: ["arn:aws:iam::aws:policy/SecretsManagerReadWrite", "arn:aws:iam::aws:policy/AmazonSSMFullAccess"]}
    says: attaches a policy with sweeping rights (arn:aws:iam::aws:policy/AmazonSSMFullAccess)

aws-eks-admin:
  - type: aws_eks_access_policy_association
    after: {access_scope: [{type: cluster}], policy_arn: "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy"}
    says: makes someone an administrator of the cluster

aws-boundary-removed:
  - type: aws_iam_role
    before: {permissions_boundary: limit}
    after: {permissions_boundary: null}
    says: removes the permissions boundary
  - type: aws_organizations_policy_attachment
    before: {policy_id: p-1, target_id: ou-1}
    says: detaches a policy of the organization

aws-shared-outside:
  - type: aws_ram_resource_share
    after: {allow_external_principals: true}
    says: allows sharing outside the organization

aws-exclusive-attachment:
  - type: aws_iam_policy_attachment
    after: {name: ci, policy_arn: *all}
    says: detaches the policy from every role, user and group that it does not list
  - type: aws_iam_policy_attachment
    after: {name: ci}
    unknown: {policy_arn: true}

aws-exclusive-policies:
  - type: aws_iam_role_policies_exclusive
    after: {role_name: ci}
    says: removes every policy that it does not list from ci
  - type: aws_iam_role_policies_exclusive
    after: {role_name: ci}
    beside: [{type: aws_iam_role, after: {name: ci}}]
  - type: aws_iam_user_policies_exclusive
    after: {user_name: ci}
    says: removes every policy that it does not list from ci
  - type: aws_iam_group_policies_exclusive
    after: {group_name: ci}
    says: removes every policy that it does not list from ci
  - type: aws_ssoadmin_managed_policy_attachments_exclusive
    after: {permission_set_arn: ops}
    says: removes every policy that it does not list from ops

aws-exclusive-members:
  - type: aws_iam_group_membership
    after: {group: ops}
    says: removes every user that it does not list from the group ops

aws-exclusive-rules:
  - type: aws_vpc_security_group_rules_exclusive
    after: {security_group_id: sg-1}
    says: removes every rule that it does not list from the group sg-1

aws-exclusive-records:
  - type: aws_route53_records_exclusive
    after: {zone_id: Z1}
    says: deletes every record that it does not list from the zone Z1

aws-exclusive-notifications:
  - type: aws_s3_bucket_notification
    after: {bucket: logs}
    says: replaces all other notifications of the bucket logs

aws-default-adopted:
  - type: aws_default_security_group
    after: {vpc_id: vpc-1}
    says: takes over a default of the VPC, and removes every rule that it does not list
  - type: aws_default_network_acl
    after: {default_network_acl_id: acl-1}
    says: takes over a default of the VPC, and removes every rule that it does not list
  - type: aws_default_route_table
    after: {default_route_table_id: rtb-1}
    says: takes over a default of the VPC, and removes every rule that it does not list

aws-exclusive-shares:
  - type: aws_ram_resource_share_associations_exclusive
    after: {resource_share_arn: shared}
    says: removes every principal and resource that it does not list from the share
