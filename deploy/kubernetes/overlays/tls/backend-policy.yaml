apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata:
  name: lookalike
spec:
  targetRefs:
    - {group: "", kind: Service, name: indexer}
    - {group: "", kind: Service, name: retrieval}
    - {group: "", kind: Service, name: session}
  validation:
    hostname: lookalike  # a name in the certificate that the services share
    caCertificateRefs:
      - {group: "", kind: ConfigMap, name: service-authority}
