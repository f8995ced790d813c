# One is enough. Two, as during a rollout, never publish the same version.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: aspectstream-retrainer
spec:
  replicas: 1
  selector:
    matchLabels: {app: aspectstream, role: retrainer}
  template:
    metadata:
      labels: {app: aspectstream, role: retrainer}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9464"}
    spec:
      terminationGracePeriodSeconds: 45
      automountServiceAccountToken: false
      # Otherwise a Service called aspectstream would set ASPECTSTREAM_PORT.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: retrainer
          image: aspectstream:0.1.0
          args: [retrainer]
          envFrom:
            - configMapRef: {name: aspectstream}
            - secretRef: {name: aspectstream}
          # Named, so that no pod starts without it and counts into a SQLite file of its own.
          env:
            - name: ASPECTSTREAM_DATABASE
              valueFrom:
                secretKeyRef: {name: aspectstream, key: ASPECTSTREAM_DATABASE}
          ports:
            - {name: http, containerPort: 9464}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 20
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 10
          resources:
            requests: {cpu: "1", memory: 1536Mi}
            limits: {memory: 3Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
