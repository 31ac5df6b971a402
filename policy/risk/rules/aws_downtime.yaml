- name: aws-instance-restart
  kind: downtime
  resources: {aws_instance: instance_type}
  when: changes
  says: stops and starts the instance to change its type
  detail: from {before} to {after}

- name: aws-instance-restart
  kind: downtime
  resources: {aws_instance: [user_data, user_data_base64]}
  when: changes
  says: stops and starts the instance to change its user data

- name: aws-instance-stopped
  kind: downtime
  resources: {aws_ec2_instance_state: state, aws_rds_instance_state: state}
  when: becomes
  values: stopped
  says: stops the instance

- name: aws-database-restart
  kind: downtime
  resources:
    aws_db_instance: instance_class
    aws_dms_replication_instance: replication_instance_class
    aws_docdb_cluster_instance: instance_class
    aws_elasticache_cluster: node_type
    aws_mq_broker: host_instance_type
    aws_neptune_cluster_instance: instance_class
    aws_rds_cluster: db_cluster_instance_class
    aws_rds_cluster_instance: instance_class
    aws_redshift_cluster: node_type
  when: changes
  says: restarts to change its size
  detail: from {before} to {after}

- name: aws-database-upgrade
  kind: downtime
  resources: {aws_db_instance: engine_version}
  unless: {blue_green_update.enabled: true}
  <<: &upgrade
    when: changes
    says: goes offline to change its version
    detail: from {before} to {after}

- name: aws-database-upgrade
  kind: downtime
  resources:
    aws_docdb_cluster: engine_version
    aws_elasticache_cluster: engine_version
    aws_mq_broker: engine_version
    aws_neptune_cluster: engine_version
    aws_rds_cluster: engine_version
  <<: *upgrade

- name: aws-database-address
  kind: downtime
  resources: {aws_db_instance: [identifier, port, db_subnet_group_name]}
  when: changes
  says: restarts at another address

- name: aws-scaled-to-zero
  kind: downtime
  resources:
    aws_appautoscaling_target: max_capacity
    aws_autoscaling_group: [desired_capacity, max_size]
    aws_ecs_service: desired_count
    aws_eks_node_group: scaling_config.desired_size
    aws_lambda_function: reserved_concurrent_executions
  existing: true
  when: becomes
  values: 0
  says: scales down to nothing

- name: aws-switched-off
  kind: downtime
  resources:
    aws_cloudfront_distribution: enabled
    aws_globalaccelerator_accelerator: enabled
    aws_kms_key: is_enabled
  when: stops_being
  values: true
  says: is switched off, so that all that uses it fails

- name: aws-deployment-gap
  kind: downtime
  resources: {aws_ecs_service: deployment_minimum_healthy_percent}
  existing: true
  when: becomes
  values: 0
  says: lets a deployment stop every task before it starts a new one

- name: aws-trigger-off
  kind: downtime
  resources:
    aws_cloudwatch_event_rule: state
    aws_lambda_event_source_mapping: enabled
    aws_scheduler_schedule: state
  when: stops_being
  values: [true, ENABLED*]
  says: is switched off, so that what it starts no longer runs
