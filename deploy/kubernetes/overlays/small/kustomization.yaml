# One replica of each service on about two cores, with ordinary volumes only. For up to 100,000 images.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - ../../base

patches:
  - target:
      kind: HorizontalPodAutoscaler|PodDisruptionBudget
    patch: |
      $patch: delete
      kind: any
      metadata: {name: any}
  - target:
      kind: Deployment|StatefulSet
    patch: |
      - {op: replace, path: /spec/template/spec/containers/0/resources/requests/cpu, value: 250m}
  - target:
      kind: Deployment
      name: extractor
    patch: |
      - {op: replace, path: /spec/template/spec/containers/0/resources/requests/cpu, value: "1"}
      - {op: add, path: /spec/strategy, value: {type: Recreate}}  # its volume fits one node at a time
  - target:
      kind: PersistentVolumeClaim
      name: models
    patch: |
      - {op: replace, path: /spec/accessModes, value: [ReadWriteOnce]}
