# What the four services' pods have in common. The patch's target chooses them, not this kind and name.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: every-server
spec:
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      enableServiceLinks: false  # a Service named lookalike-* would inject LOOKALIKE_* variables
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 35  # preStop, the drain, and closing the stores
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: server
          command: [lookalike-server]
          envFrom:
            - configMapRef: {name: settings}
          env:
            - name: LOOKALIKE_SERVICE_TOKEN
              valueFrom:
                secretKeyRef: {name: service-token, key: token}
            - name: LOOKALIKE_THREADS  # or it would count the whole node's cores
              valueFrom:
                resourceFieldRef: {resource: requests.cpu}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: health, containerPort: 50052}
            - {name: metrics, containerPort: 9464}
          # Liveness does not wait for readiness, so a long rebuild is never killed.
          startupProbe:
            grpc: {port: 50052, service: liveness}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 150
          livenessProbe:
            grpc: {port: 50052, service: liveness}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            grpc: {port: 50052}
            periodSeconds: 5
            timeoutSeconds: 3
          lifecycle:
            preStop:
              sleep: {seconds: 5}  # until the gateway has stopped sending calls here
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: scratch, mountPath: /tmp}
            - {name: tokens, mountPath: /secrets/tokens, readOnly: true}  # no subPath, which never updates
      volumes:
        - name: scratch
          emptyDir: {}
        - name: tokens
          secret: {secretName: tokens, defaultMode: 0440}
