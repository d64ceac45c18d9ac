apiVersion: apps/v1
kind: Deployment
metadata:
  name: retrieval
spec:
  progressDeadlineSeconds: 3600  # a new replica copies every collection before it is ready
  selector:
    matchLabels:
      app.kubernetes.io/component: retrieval
  template:
    metadata:
      labels:
        app.kubernetes.io/component: retrieval
    spec:
      containers:
        - name: server
          image: lookalike
          args: [retrieval]
          env:
            # Callers look for new replicas only when a connection ends.
            - {name: LOOKALIKE_CONNECTION_SECONDS, value: "30"}
          resources:
            requests: {cpu: "1", memory: 1Gi, ephemeral-storage: 4Gi}
            limits: {memory: 2Gi}  # the page cache of its columns counts too
      volumes:
        - name: data
          emptyDir: {}
---
# For the gateway.
apiVersion: v1
kind: Service
metadata:
  name: retrieval
spec:
  selector:
    app.kubernetes.io/component: retrieval
  ports:
    - {name: grpc, port: 50051, targetPort: grpc, appProtocol: kubernetes.io/h2c}
---
# Headless, so that a caller connects to every ready replica and balances its calls over them.
apiVersion: v1
kind: Service
metadata:
  name: retrieval-replicas
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/component: retrieval
  ports:
    - {name: grpc, port: 50051, targetPort: grpc, appProtocol: kubernetes.io/h2c}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: retrieval
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: retrieval}
  minReplicas: 1
  maxReplicas: 4
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 60}
  behavior:  # a replica costs the indexer a full copy, so add them one by one and keep them a while
    scaleUp:
      policies:
        - {type: Pods, value: 1, periodSeconds: 60}
    scaleDown:
      stabilizationWindowSeconds: 900
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: retrieval
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/component: retrieval
