# Stands for your application. The label and the address of Redis are all that changes in it.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
  labels:
    nilwatch: sidecar
spec:
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      # With each container's own settings below, this meets Pod Security's restricted level.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: migrate
          image: your-team/shop
          args: [migrate]
          env:
            - {name: REDIS_URL, value: "redis://127.0.0.1:6380"}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
      containers:
        - name: shop
          image: your-team/shop
          env:
            - {name: JAVA_TOOL_OPTIONS, value: "-XX:MaxRAMPercentage=75"}
            - {name: REDIS_URL, value: "redis://127.0.0.1:6380"}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
