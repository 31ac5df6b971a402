- name: aws-policy-widened
  kind: permissions
  resources: &identities
    aws_iam_policy: policy
    aws_ssoadmin_permission_set_inline_policy: inline_policy
  <<: &widened
    when: grants
    says: widens permissions
    # What hands out permissions, reads secrets, runs code or destroys.
    values:
      - iam:AddUserToGroup
      - iam:Attach*
      - iam:CreateAccessKey
      - iam:CreateLoginProfile
      - iam:CreatePolicyVersion
      - iam:Delete*
      - iam:PassRole
      - iam:Put*
      - iam:SetDefaultPolicyVersion
      - iam:UpdateAssumeRolePolicy
      - iam:UpdateLoginProfile
      - sts:AssumeRole
      - organizations:LeaveOrganization
      - cloudtrail:DeleteTrail
      - cloudtrail:StopLogging
      - kms:CreateGrant
      - kms:Decrypt
      - kms:DisableKey
      - kms:PutKeyPolicy
      - kms:ScheduleKeyDeletion
      - secretsmanager:DeleteSecret
      - secretsmanager:GetSecretValue
      - ssm:GetParameter*
      - ssm:SendCommand
      - ssm:StartSession
      - s3:DeleteBucket*
      - s3:DeleteObject
      - s3:DeleteObjectVersion
      - s3:GetObject
      - s3:PutBucketAcl
      - s3:PutBucketPolicy
      - s3:PutObject
      - dynamodb:DeleteTable
      - dynamodb:Scan
      - ec2:AuthorizeSecurityGroupIngress
      - ec2:DeleteVolume
      - ec2:TerminateInstances
      - lambda:AddPermission
      - lambda:UpdateFunctionCode
      - rds:DeleteDB*
      - route53:ChangeResourceRecordSets

- name: aws-policy-widened
  kind: permissions
  resources:
    aws_iam_role: inline_policy.policy
  of: name
  <<: *widened

- name: aws-policy-widened
  kind: permissions
  resources: &inline
    aws_iam_role_policy: policy
    aws_iam_user_policy: policy
    aws_iam_group_policy: policy
  of: [role, user, group]
  <<: *widened

- name: aws-trust-widened
  kind: permissions
  resources:
    aws_iam_role: assume_role_policy
  when: grants
  says: widens who can assume the role

- name: aws-resource-policy-widened
  kind: permissions
  resources: &buckets
    aws_s3_bucket: policy
    aws_s3_bucket_policy: policy
  of: bucket
  <<: *widened

- name: aws-resource-policy-widened
  kind: permissions
  resources: &shared
    aws_api_gateway_rest_api: policy
    aws_api_gateway_rest_api_policy: policy
    aws_backup_vault_policy: policy
    aws_cloudwatch_event_bus_policy: policy
    aws_cloudwatch_log_destination_policy: access_policy
    aws_cloudwatch_log_resource_policy: policy_document
    aws_codeartifact_domain_permissions_policy: policy_document
    aws_codeartifact_repository_permissions_policy: policy_document
    aws_codebuild_resource_policy: policy
    aws_dynamodb_resource_policy: policy
    aws_ecr_registry_policy: policy
    aws_ecr_repository_policy: policy
    aws_efs_file_system_policy: policy
    aws_elasticsearch_domain_policy: access_policies
    aws_glacier_vault: access_policy
    aws_glue_resource_policy: policy
    aws_kinesis_resource_policy: policy
    aws_kms_external_key: policy
    aws_kms_key: policy
    aws_kms_key_policy: policy
    aws_kms_replica_key: policy
    aws_msk_cluster_policy: policy
    aws_opensearch_domain_policy: access_policies
    aws_s3_access_point: policy
    aws_s3control_access_point_policy: policy
    aws_s3tables_table_bucket_policy: resource_policy
    aws_secretsmanager_secret: policy
    aws_secretsmanager_secret_policy: policy
    aws_ses_identity_policy: policy
    aws_sns_topic: policy
    aws_sns_topic_policy: policy
    aws_sqs_queue: policy
    aws_sqs_queue_policy: policy
  <<: *widened

# Inside a VPC, a domain's policy ordinarily names everyone.
- name: aws-resource-policy-widened
  kind: permissions
  resources:
    aws_opensearch_domain: access_policies
    aws_elasticsearch_domain: access_policies
  unless: {vpc_options: "*"}
  <<: *widened

- name: aws-denial-removed
  kind: permissions
  resources:
    <<: [*identities, *inline, *buckets, *shared]
    aws_iam_role: [assume_role_policy, inline_policy.policy]
    aws_organizations_policy: content
    aws_vpc_endpoint: policy
    aws_vpc_endpoint_policy: policy
  when: stops_denying
  says: drops a denial from its policy

- name: aws-admin-attached
  kind: permissions
  resources:
    aws_iam_role_policy_attachment: policy_arn
  of: role
  <<: &admin
    when: becomes
    values:
      - "*:aws:policy/AdministratorAccess"
      - "*:aws:policy/IAMFullAccess"
      - "*:aws:policy/PowerUserAccess"
      - "*:aws:policy/AdministratorAccess-*"
      - "*:aws:policy/job-function/*Administrator"
      - "*:aws:policy/SecretsManagerReadWrite"
      - "*:aws:policy/*FullAccess*"
    made_by: aws_iam_policy
    says: attaches a policy with sweeping rights
    detail: ({after})

- name: aws-admin-attached
  kind: permissions
  resources: {aws_iam_user_policy_attachment: policy_arn}
  of: user
  <<: *admin

- name: aws-admin-attached
  kind: permissions
  resources: {aws_iam_group_policy_attachment: policy_arn}
  of: group
  <<: *admin

- name: aws-admin-attached
  kind: permissions
  resources: {aws_iam_role: managed_policy_arns}
  of: name
  <<: *admin

- name: aws-admin-attached
  kind: permissions
  resources: {aws_ssoadmin_managed_policy_attachment: managed_policy_arn}
  of: permission_set_arn
  <<: *admin

- name: aws-admin-attached
  kind: permissions
  resources:
    aws_iam_policy_attachment: policy_arn
    aws_iam_role_policy_attachments_exclusive: policy_arns
    aws_iam_user_policy_attachments_exclusive: policy_arns
    aws_iam_group_policy_attachments_exclusive: policy_arns
    aws_ssoadmin_managed_policy_attachments_exclusive: managed_policy_arns
  <<: *admin

- name: aws-admin-attached
  kind: permissions
  resources:
    aws_iam_policy_attachment: [roles, users, groups]
  if: {policy_arn: ["*:aws:policy/AdministratorAccess", "*:aws:policy/IAMFullAccess", "*:aws:policy/PowerUserAccess"]}
  existing: true
  when: becomes
  values: "*"
  says: gives an administrator's rights to more
  detail: ({after})

- name: aws-eks-admin
  kind: permissions
  resources:
    aws_eks_access_policy_association: policy_arn
  if: {access_scope.type: cluster}
  of: [cluster_name, principal_arn]
  when: becomes
  values: "*/AmazonEKSClusterAdminPolicy"
  says: makes someone an administrator of the cluster

- name: aws-boundary-removed
  kind: permissions
  resources:
    aws_iam_role: permissions_boundary
    aws_iam_user: permissions_boundary
  when: stops_being
  values: "*"
  says: removes the permissions boundary

- name: aws-boundary-removed
  kind: permissions
  resources:
    aws_organizations_policy_attachment: policy_id
  of: [target_id, policy_id]
  with: [aws_organizations_organizational_unit, aws_organizations_account]
  when: deleted
  says: detaches a policy of the organization

- name: aws-shared-outside
  kind: permissions
  resources:
    aws_ram_resource_share: allow_external_principals
  when: becomes
  values: true
  says: allows sharing outside the organization

- name: aws-exclusive-attachment
  kind: exclusive
  resources:
    aws_iam_policy_attachment: name
  of: policy_arn
  with: aws_iam_policy
  when: created
  says: detaches the policy from every role, user and group that it does not list

- name: aws-exclusive-policies
  kind: exclusive
  resources:
    aws_iam_role_policies_exclusive: role_name
    aws_iam_role_policy_attachments_exclusive: role_name
  of: role_name
  with: aws_iam_role
  <<: &policies
    when: created
    says: removes every policy that it does not list
    detail: from {after}

- name: aws-exclusive-policies
  kind: exclusive
  resources:
    aws_iam_user_policies_exclusive: user_name
    aws_iam_user_policy_attachments_exclusive: user_name
  of: user_name
  with: aws_iam_user
  <<: *policies

- name: aws-exclusive-policies
  kind: exclusive
  resources:
    aws_iam_group_policies_exclusive: group_name
    aws_iam_group_policy_attachments_exclusive: group_name
  of: group_name
  with: aws_iam_group
  <<: *policies

- name: aws-exclusive-policies
  kind: exclusive
  resources:
    aws_ssoadmin_customer_managed_policy_attachments_exclusive: permission_set_arn
    aws_ssoadmin_managed_policy_attachments_exclusive: permission_set_arn
  of: permission_set_arn
  with: aws_ssoadmin_permission_set
  <<: *policies

- name: aws-exclusive-members
  kind: exclusive
  resources:
    aws_iam_group_membership: group
  of: group
  with: aws_iam_group
  when: created
  says: removes every user that it does not list from the group
  detail: "{after}"

- name: aws-exclusive-rules
  kind: exclusive
  resources:
    aws_vpc_security_group_rules_exclusive: security_group_id
  of: security_group_id
  with: aws_security_group
  when: created
  says: removes every rule that it does not list from the group
  detail: "{after}"

- name: aws-exclusive-records
  kind: exclusive
  resources:
    aws_route53_records_exclusive: zone_id
  of: zone_id
  with: aws_route53_zone
  when: created
  says: deletes every record that it does not list from the zone
  detail: "{after}"

- name: aws-exclusive-notifications
  kind: exclusive
  resources:
    aws_s3_bucket_notification: bucket
  of: bucket
  with: aws_s3_bucket
  when: created
  says: replaces all other notifications of the bucket
  detail: "{after}"

- name: aws-default-adopted
  kind: exclusive
  resources: {aws_default_security_group: vpc_id}
  of: vpc_id
  <<: &adopted
    with: aws_vpc
    when: created
    says: takes over a default of the VPC, and removes every rule that it does not list

- name: aws-default-adopted
  kind: exclusive
  resources: {aws_default_network_acl: default_network_acl_id}
  of: default_network_acl_id
  <<: *adopted

- name: aws-default-adopted
  kind: exclusive
  resources: {aws_default_route_table: default_route_table_id}
  of: default_route_table_id
  <<: *adopted

- name: aws-exclusive-shares
  kind: exclusive
  resources:
    aws_ram_resource_share_associations_exclusive: resource_share_arn
  of: resource_share_arn
  with: aws_ram_resource_share
  when: created
  says: removes every principal and resource that it does not list from the share
