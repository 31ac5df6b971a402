kubernetes-service-public:
  - type: kubernetes_service_v1
    before: {spec: [{type: ClusterIP}]}
    after: {spec: [{type: LoadBalancer}]}
    says: becomes reachable from outside the cluster as a LoadBalancer
  - type: kubernetes_service_v1
    before: {spec: [{type: ClusterIP}]}
    after: {spec: [{type: LoadBalancer}], metadata: [{annotations: {networking.gke.io/load-balancer-type: Internal}}]}
  - type: kubernetes_service_v1
    before: {spec: [{load_balancer_source_ranges: [10.0.0.0/8]}]}
    after: {spec: [{load_balancer_source_ranges: [0.0.0.0/0]}]}
    says: opens its load balancer to the internet

kubernetes-admin-bound:
  - type: kubernetes_cluster_role_binding_v1
    both: {subject: [{name: ci}]}
    before: {role_ref: [{name: view}]}
    after: {role_ref: [{name: cluster-admin}]}
    says: gives sweeping rights over the whole cluster to ci

kubernetes-bound-to-everyone:
  - type: kubernetes_role_binding_v1
    after: {subject: [{name: "system:anonymous"}]}
    says: gives its role to everyone (system:anonymous)

kubernetes-role-widened:
  - type: kubernetes_role_v1
    before: {rule: [{verbs: [get]}]}
    after: {rule: [{verbs: ["*"]}]}
    says: allows sweeping verbs (*)
  - type: kubernetes_cluster_role_v1
    before: {rule: [{resources: [pods]}]}
    after: {rule: [{resources: [pods, secrets]}]}
    says: reaches secrets or shells in every namespace (secrets)

kubernetes-host-access:
  - type: kubernetes_deployment_v1
    after: {spec: [{template: [{spec: [{container: [{security_context: [{privileged: true}]}]}]}]}]}
    says: runs a pod with access to its node
  - type: kubernetes_pod_v1
    before: {spec: [{host_pid: false}]}
    after: {spec: [{host_pid: true}]}
    says: runs a pod with access to its node
  - type: kubernetes_cron_job_v1
    before: {spec: [{job_template: [{spec: [{template: [{spec: [{host_network: true}]}]}]}]}]}
    after: {spec: [{job_template: [{spec: [{template: [{spec: [{host_network: true, host_pid: true}]}]}]}]}]}
    says: runs a pod with access to its node

kubernetes-network-policy-removed:
  - type: kubernetes_network_policy_v1
    before: {metadata: [{name: deny}]}
    says: removes a network policy

kubernetes-volume-reclaimed:
  - type: kubernetes_storage_class_v1
    before: {reclaim_policy: Retain}
    after: {reclaim_policy: Delete}
    says: lets a volume be deleted with its claim

kubernetes-scaled-to-zero:
  - type: kubernetes_deployment_v1
    before: {spec: [{replicas: "2"}]}
    after: {spec: [{replicas: "0"}]}
    says: scales down to nothing
