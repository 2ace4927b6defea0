# distcc workers. To add one, raise `replicas` here, and `--distcc-hosts` and `--jobs` in server.yaml.
apiVersion: v1
kind: Service
metadata:
  name: opkiln-workers
spec:
  clusterIP: None
  selector: {app: opkiln-worker}
  ports:
    - {name: distcc, port: 3632}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: opkiln-worker
spec:
  replicas: 2
  serviceName: opkiln-workers
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: opkiln-worker}
  template:
    metadata:
      labels: {app: opkiln-worker}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: distccd
          image: opkiln
          # The private ranges, and 100.64.0.0/10, from which many clusters give pods their addresses.
          command: [distccd, --daemon, --no-detach, --log-stderr, --jobs=4]
          args: [--allow=10.0.0.0/8, --allow=172.16.0.0/12, --allow=192.168.0.0/16, --allow=100.64.0.0/10, --allow=127.0.0.0/8]
          ports:
            - {name: distcc, containerPort: 3632}
          resources:
            requests: {cpu: "4", memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
---
# distcc has no authentication, and runs a compiler for whoever reaches it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: opkiln-workers
spec:
  podSelector:
    matchLabels: {app: opkiln-worker}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app: opkiln}
      ports:
        - port: 3632
