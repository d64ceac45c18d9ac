apiVersion: batch/v1
kind: Job
metadata:
  name: load-test
spec:
  backoffLimit: 0
  activeDeadlineSeconds: 1800
  ttlSecondsAfterFinished: 86400
  template:
    metadata:
      labels:
        app.kubernetes.io/name: lookalike
        app.kubernetes.io/component: load-test
    spec:
      restartPolicy: Never
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: load
          image: lookalike
          command: [lookalike-load]
          args:
            - --server
            - indexer=indexer:50051,retrieval=dns:///retrieval-replicas:50051,session=dns:///session-replicas:50051
            - --rate
            - "20"
            - --seconds
            - "600"
          env:
            - {name: LOOKALIKE_PLAINTEXT, value: "1"}
            - name: LOOKALIKE_TOKEN
              valueFrom:
                secretKeyRef: {name: load-token, key: token}
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: scratch
          emptyDir: {}
