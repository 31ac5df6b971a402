- name: kubernetes-service-public
  kind: exposure
  resources: {kubernetes_service: spec.type, kubernetes_service_v1: spec.type}
  unless: {spec.load_balancer_source_ranges: "*", metadata.annotations: "*internal*"}
  existing: true
  when: becomes
  values: [LoadBalancer, NodePort]
  says: becomes reachable from outside the cluster
  detail: as a {after}

- name: kubernetes-service-public
  kind: exposure
  resources:
    kubernetes_service: spec.load_balancer_source_ranges
    kubernetes_service_v1: spec.load_balancer_source_ranges
  existing: true
  when: becomes
  values: ["*/0", "*/1"]
  says: opens its load balancer to the internet

- name: kubernetes-admin-bound
  kind: permissions
  resources:
    kubernetes_cluster_role_binding: subject.name
    kubernetes_cluster_role_binding_v1: subject.name
  if: {role_ref.name: [cluster-admin, admin, edit]}
  of: metadata.name
  when: becomes
  values: "*"
  says: gives sweeping rights over the whole cluster
  detail: to {after}

- name: kubernetes-bound-to-everyone
  kind: permissions
  resources:
    kubernetes_cluster_role_binding: subject.name
    kubernetes_cluster_role_binding_v1: subject.name
    kubernetes_role_binding: subject.name
    kubernetes_role_binding_v1: subject.name
  when: becomes
  values: ["system:anonymous", "system:unauthenticated", "system:authenticated", "system:serviceaccounts"]
  made_by: kubernetes_service_account*
  says: gives its role to everyone
  detail: ({after})

- name: kubernetes-role-widened
  kind: permissions
  resources:
    kubernetes_cluster_role: verbs
    kubernetes_cluster_role_v1: verbs
    kubernetes_role: verbs
    kubernetes_role_v1: verbs
  each: rule
  when: becomes
  values: ['\*', escalate, impersonate, bind]
  says: allows sweeping verbs
  detail: ({after})

- name: kubernetes-role-widened
  kind: permissions
  resources: {kubernetes_cluster_role: resources, kubernetes_cluster_role_v1: resources}
  each: rule
  unless: {resource_names: "*"}
  when: becomes
  values: ['\*', secrets, pods/exec]
  says: reaches secrets or shells in every namespace
  detail: ({after})

- name: kubernetes-host-access
  kind: permissions
  resources:
    kubernetes_daemon_set_v1: &host [container.security_context.privileged, init_container.security_context.privileged, host_network, host_pid, host_ipc]
    kubernetes_daemonset: *host
    kubernetes_deployment: *host
    kubernetes_deployment_v1: *host
    kubernetes_job: *host
    kubernetes_job_v1: *host
    kubernetes_stateful_set: *host
    kubernetes_stateful_set_v1: *host
  each: spec.template.spec
  <<: &privileged
    when: becomes
    values: true
    says: runs a pod with access to its node

- name: kubernetes-host-access
  kind: permissions
  resources: {kubernetes_pod: *host, kubernetes_pod_v1: *host}
  each: spec
  <<: *privileged

- name: kubernetes-host-access
  kind: permissions
  resources: {kubernetes_cron_job: *host, kubernetes_cron_job_v1: *host}
  each: spec.job_template.spec.template.spec
  <<: *privileged

- name: kubernetes-network-policy-removed
  kind: protection
  resources: {kubernetes_network_policy: metadata.name, kubernetes_network_policy_v1: metadata.name}
  of: [metadata.namespace, metadata.name]
  when: deleted
  says: removes a network policy

- name: kubernetes-volume-reclaimed
  kind: protection
  resources:
    kubernetes_persistent_volume: spec.persistent_volume_reclaim_policy
    kubernetes_persistent_volume_v1: spec.persistent_volume_reclaim_policy
    kubernetes_storage_class: reclaim_policy
    kubernetes_storage_class_v1: reclaim_policy
  when: stops_being
  values: Retain
  says: lets a volume be deleted with its claim

- name: kubernetes-scaled-to-zero
  kind: downtime
  resources:
    kubernetes_deployment: spec.replicas
    kubernetes_deployment_v1: spec.replicas
    kubernetes_stateful_set: spec.replicas
    kubernetes_stateful_set_v1: spec.replicas
  existing: true
  when: becomes
  values: 0
  says: scales down to nothing
