apiVersion: v1
kind: ConfigMap
metadata: {name: ingress-nginx-controller}
data:
  proxy-read-timeout: "120"
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: tools
  annotations:
    nginx.ingress.kubernetes.io/proxy-read-timeout: "3600s"
spec:
  rules:
    - host: mcp.test
      http:
        paths:
          - path: /mcp
            pathType: Prefix
            backend: {service: {name: tools, port: {number: 80}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: reports}
spec:
  hostnames: ["*.example.test"]
  rules:
    - matches: [{path: {type: PathPrefix, value: /slow}}]
      timeouts: {request: 10s, backendRequest: 2s}
    - backendRefs: [{name: reports}]
---
apiVersion: v1
kind: Service
metadata: {name: tools}
spec:
  selector: {app: tools}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: tools}
spec:
  template:
    metadata: {labels: {app: tools}}
    spec:
      containers:
        - name: server
          livenessProbe: {httpGet: {path: /health, port: 80}}
          readinessProbe: {httpGet: {path: /health, port: 80}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: reports}
spec:
  activeDeadlineSeconds: 900
  template:
    spec:
      containers:
        - name: job
          startupProbe: {initialDelaySeconds: 5, periodSeconds: 2, timeoutSeconds: 4, failureThreshold: 10}
