apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      volumes:
        - name: nilwatch-state
          emptyDir: {medium: Memory, sizeLimit: 4Mi}
      initContainers:
        - name: nilwatch
          image: nilwatch:0.3.0
          # A native sidecar: up before the application starts, and stopped after it has ended.
          restartPolicy: Always
          # Defaults from the pod. Under env they would override your ConfigMap and Secret. The service is
          # the Deployment: the pod's name without its two suffixes. Of two equal attributes the later wins.
          command:
            - sh
            - -c
            - |
              export NILWATCH_INSTANCE="${NILWATCH_INSTANCE:-$POD_NAME}"
              export NILWATCH_SERVICE="${NILWATCH_SERVICE:-${POD_NAME%-*-*}}"
              pod="k8s.pod.name=$POD_NAME,k8s.pod.uid=$POD_UID,k8s.namespace.name=$POD_NAMESPACE,k8s.node.name=$NODE_NAME"
              export OTEL_RESOURCE_ATTRIBUTES="$pod${OTEL_RESOURCE_ATTRIBUTES:+,$OTEL_RESOURCE_ATTRIBUTES}"
              exec nilwatch "$@"
            - nilwatch
          envFrom:
            - configMapRef:
                name: nilwatch
            - secretRef:
                name: nilwatch
                optional: true
          env:
            # The only address beyond loopback: /metrics, /healthz and /readyz.
            - name: NILWATCH_PROBES
              value: 0.0.0.0:9381
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: POD_UID
              valueFrom: {fieldRef: {fieldPath: metadata.uid}}
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          # Open windows are noted here, so that they outlive a restart of the container.
          volumeMounts:
            - name: nilwatch-state
              mountPath: /var/lib/nilwatch
          ports:
            - name: nilwatch-probes
              containerPort: 9381
          # Neither probe asks Redis, and there is no readiness probe: on /readyz, an outage of Redis
          # would take every pod out of service at once.
          startupProbe:
            httpGet: {path: /healthz, port: 9381}
            periodSeconds: 1
            failureThreshold: 60
          # Patient, because a restart cuts every connection.
          livenessProbe:
            httpGet: {path: /healthz, port: 9381}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          # docs/operations.md#sizing has the reasons. No CPU limit: throttling would delay every command.
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 256Mi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
