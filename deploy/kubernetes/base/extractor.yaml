apiVersion: apps/v1
kind: Deployment
metadata:
  name: extractor
spec:
  selector:
    matchLabels:
      app.kubernetes.io/component: extractor
  template:
    metadata:
      labels:
        app.kubernetes.io/component: extractor
    spec:
      containers:
        - name: server
          image: lookalike
          args: [extractor]
          env:
            - {name: LOOKALIKE_MODEL_CACHE, value: /models}
            # Callers look for new replicas only when a connection ends.
            - {name: LOOKALIKE_CONNECTION_SECONDS, value: "30"}
          resources:
            requests: {cpu: "2", memory: 2Gi, ephemeral-storage: 3Gi}  # the model's download passes through /tmp
            limits: {memory: 6Gi}  # the model's first build, while decoding takes its whole budget
          volumeMounts:
            - {name: models, mountPath: /models}
      volumes:
        - name: data
          emptyDir: {}
        - name: models
          persistentVolumeClaim: {claimName: models}
---
# Shared, so that the model is downloaded and built once, and a new replica only has to load it.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: models
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 4Gi}
---
# Headless, so that a caller connects to every ready replica and balances its calls over them.
apiVersion: v1
kind: Service
metadata:
  name: extractor-replicas
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/component: extractor
  ports:
    - {name: grpc, port: 50051, targetPort: grpc, appProtocol: kubernetes.io/h2c}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: extractor
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: extractor}
  minReplicas: 1
  maxReplicas: 4
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: extractor
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/component: extractor
