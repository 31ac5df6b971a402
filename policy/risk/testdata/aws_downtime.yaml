aws-instance-restart:
  - type: aws_instance
    before: {instance_type: t3.small}
    after: {instance_type: t3.large}
    swap: true
    says: stops and starts the instance to change its type from t3.small to t3.large
  - type: aws_instance
    before: {instance_type: t3.small}
    after: {instance_type: t3.large}
    replace: true
  - type: aws_instance
    before: {instance_type: t3.small}
    after: {instance_type: CANARY}
    sensitive: true
    swap: true
    says: stops and starts the instance to change its type
  - type: aws_instance
    before: {user_data: one}
    after: {user_data: two}
    swap: true
    says: stops and starts the instance to change its user data

aws-instance-stopped:
  - type: aws_ec2_instance_state
    after: {state: stopped}
    says: stops the instance

aws-database-restart:
  - type: aws_db_instance
    before: {instance_class: db.t3.small}
    after: {instance_class: db.t3.large}
    swap: true
    says: restarts to change its size from db.t3.small to db.t3.large

aws-database-upgrade:
  - type: aws_db_instance
    before: {engine_version: "15"}
    after: {engine_version: "16"}
    swap: true
    says: goes offline to change its version from 15 to 16
  - type: aws_db_instance
    both: {blue_green_update: [{enabled: true}]}
    before: {engine_version: "15"}
    after: {engine_version: "16"}
  - type: aws_rds_cluster
    before: {engine_version: "15"}
    after: {engine_version: "16"}
    swap: true
    says: goes offline to change its version from 15 to 16

aws-database-address:
  - type: aws_db_instance
    before: {port: 5432}
    after: {port: 5433}
    swap: true
    says: restarts at another address

aws-scaled-to-zero:
  - type: aws_ecs_service
    before: {desired_count: 3}
    after: {desired_count: 0}
    says: scales down to nothing
  - type: aws_ecs_service
    before: {desired_count: 3}
    after: {desired_count: 10}
  - type: aws_autoscaling_group
    both: {desired_capacity: 0}
    before: {max_size: 4}
    after: {max_size: 0}
    says: scales down to nothing

aws-switched-off:
  - type: aws_kms_key
    before: {is_enabled: true}
    after: {is_enabled: false}
    says: is switched off, so that all that uses it fails

aws-deployment-gap:
  - type: aws_ecs_service
    before: {deployment_minimum_healthy_percent: 100}
    after: {deployment_minimum_healthy_percent: 0}
    says: lets a deployment stop every task before it starts a new one

aws-trigger-off:
  - type: aws_cloudwatch_event_rule
    before: {state: ENABLED}
    after: {state: DISABLED}
    says: is switched off, so that what it starts no longer runs
