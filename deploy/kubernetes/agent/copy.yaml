apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      volumes:
        - name: nilwatch-agents
          emptyDir: {sizeLimit: 16Mi}
      initContainers:
        - name: nilwatch-agents
          image: nilwatch:0.3.0
          command: [cp, -R, /opt/nilwatch/agents/., /agents]
          volumeMounts:
            - name: nilwatch-agents
              mountPath: /agents
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 32Mi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
