apiVersion: apps/v1
kind: Deployment
metadata:
  name: ksef-pipeline
spec:
  replicas: 2
  strategy:
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      # 5 s for the Service to stop routing here, 25 s of drain, 3 s to close the ledger, and some to spare.
      terminationGracePeriodSeconds: 40
      automountServiceAccountToken: false
      # A Service's variables, such as KSEF_PIPELINE_PORT, would look like settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: ksef-pipeline
      containers:
        - name: ksef-pipeline
          image: ksef-pipeline
          args: [serve]
          env:
            - { name: KSEF_CONFIG, value: /etc/ksef-pipeline/config.yaml }
            # Set here, so that no config.yaml can leave the ledger on a volume that dies with the pod.
            - { name: DATABASE_URL_FILE, value: /run/secrets/ksef-pipeline/database-url }
            - { name: KSEF_WORKER_THREADS, value: "2" }
          envFrom:
            # AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, where the pod has no cloud identity.
            - secretRef: { name: ksef-pipeline-s3, optional: true }
          ports:
            - { name: http, containerPort: 8080 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 150
          # It asks nothing of PostgreSQL, Kafka or KSeF, whose outages a restart would not mend.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 4
          lifecycle:
            preStop:
              exec: { command: [sleep, "5"] }
          resources:
            requests: { cpu: 500m, memory: 512Mi }
            limits: { memory: 1536Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/ksef-pipeline, readOnly: true }
            - { name: secrets, mountPath: /run/secrets/ksef-pipeline, readOnly: true }
            - { name: scratch, mountPath: /data, subPath: data }
            - { name: scratch, mountPath: /tmp, subPath: tmp }
      volumes:
        - name: config
          configMap: { name: ksef-pipeline }
        - name: secrets
          secret: { secretName: ksef-pipeline, defaultMode: 288 } # 0440
        # Only packages on their way to KSeF. The ledger must be in PostgreSQL and the archive in S3.
        - name: scratch
          emptyDir: {}
