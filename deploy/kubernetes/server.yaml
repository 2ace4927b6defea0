apiVersion: v1
kind: Service
metadata:
  name: opkiln
spec:
  selector: {app: opkiln}
  ports:
    - {name: grpc, port: 7410}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: opkiln
spec:
  replicas: 1 # A catalog has one server.
  serviceName: opkiln
  selector:
    matchLabels: {app: opkiln}
  template:
    metadata:
      labels: {app: opkiln}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "7412"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The pod's first process then reaps what a cancelled build leaves.
      shareProcessNamespace: true
      securityContext:
        runAsNonRoot: true
        fsGroup: 7410
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      # The server does not listen without a token, so a new volume gets one, in a file for you to collect.
      initContainers:
        - name: first-token
          image: opkiln
          command:
            - sh
            - -c
            - |
              opkiln-server token list | grep -qv ^NAME ||
                opkiln-server token create first --rights admin >/var/lib/opkiln/first-token
          securityContext: &confined
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/opkiln}
      containers:
        - name: server
          image: opkiln
          args:
            - --tls-cert=/tls/tls.crt
            - --tls-key=/tls/tls.key
            - --distcc-hosts=opkiln-worker-0.opkiln-workers/4 opkiln-worker-1.opkiln-workers/4
            - --jobs=8
          ports:
            - {name: grpc, containerPort: 7410}
            - {name: monitor, containerPort: 7412}
          startupProbe:
            httpGet: {path: /healthz, port: monitor}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: monitor}
          readinessProbe:
            httpGet: {path: /readyz, port: monitor}
          resources:
            requests: {cpu: "2", memory: 4Gi}
          securityContext: *confined
          volumeMounts:
            - {name: data, mountPath: /var/lib/opkiln}
            - {name: tls, mountPath: /tls, readOnly: true}
      volumes:
        - name: tls
          secret: {secretName: opkiln-tls}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 50Gi}
