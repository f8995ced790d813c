# Each worker uses one core. More replicas than partitions add nothing.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: aspectstream-worker
spec:
  replicas: 2
  selector:
    matchLabels: {app: aspectstream, role: worker}
  template:
    metadata:
      labels: {app: aspectstream, role: worker}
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
        - name: worker
          image: aspectstream:0.1.0
          args: [worker]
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
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
