# The HTTP API and the dashboard. Its /metrics needs the read token.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: aspectstream-api
spec:
  replicas: 2
  selector:
    matchLabels: {app: aspectstream, role: api}
  template:
    metadata:
      labels: {app: aspectstream, role: api}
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
        - name: api
          image: aspectstream:0.1.0
          args: [serve, --host, 0.0.0.0, --port, "8000"]
          envFrom:
            - configMapRef: {name: aspectstream}
            - secretRef: {name: aspectstream}
          # Named, so that no pod starts without it and counts into a SQLite file of its own.
          env:
            - name: ASPECTSTREAM_DATABASE
              valueFrom:
                secretKeyRef: {name: aspectstream, key: ASPECTSTREAM_DATABASE}
          ports:
            - {name: http, containerPort: 8000}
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
            requests: {cpu: "500m", memory: 768Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: aspectstream-api
spec:
  selector: {app: aspectstream, role: api}
  ports:
    - {name: http, port: 80, targetPort: http}
