apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [deployment.yaml]
components: [../component, ../agent]
configMapGenerator:
  - name: nilwatch
    literals:
      - NILWATCH_UPSTREAM=redis:6379
      - NILWATCH_LOG_FORMAT=json
      - OTEL_EXPORTER_OTLP_ENDPOINT=http://jaeger:4318
      - OTEL_SERVICE_NAME=shop-nilwatch
images:
  # Where you pushed the image.
  - name: nilwatch
    newName: your-team/nilwatch
