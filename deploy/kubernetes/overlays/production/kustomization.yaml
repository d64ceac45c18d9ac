# A million images, and at least two replicas of all but the indexer, spread over the nodes.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - ../../base

replicas:
  - {name: session, count: 2}

patches:
  - target:
      kind: HorizontalPodAutoscaler
    patch: |
      - {op: replace, path: /spec/minReplicas, value: 2}
      - {op: replace, path: /spec/maxReplicas, value: 10}
  - target:
      kind: Deployment|StatefulSet
    patch: |
      - op: add
        path: /spec/template/spec/topologySpreadConstraints
        value:
          - topologyKey: kubernetes.io/hostname
            maxSkew: 1
            whenUnsatisfiable: ScheduleAnyway
            labelSelector:
              matchLabels: {app.kubernetes.io/name: lookalike}
            matchLabelKeys: [app.kubernetes.io/component]
  - target:
      kind: Deployment
      name: retrieval
    patch: |
      - op: replace
        path: /spec/template/spec/containers/0/resources
        value:
          requests: {cpu: "2", memory: 9Gi, ephemeral-storage: 32Gi}
          limits: {memory: 11Gi}
  - target:
      kind: StatefulSet
      name: indexer
    patch: |
      - {op: replace, path: /spec/volumeClaimTemplates/0/spec/resources/requests/storage, value: 50Gi}
      - op: replace
        path: /spec/template/spec/containers/0/resources
        value:
          requests: {cpu: "2", memory: 2Gi}
          limits: {memory: 4Gi}
