# Adds nilwatch to every Deployment that has the label nilwatch=sidecar. Its settings are the
# NILWATCH_* and OTEL_* variables in your ConfigMap, and optionally Secret, called nilwatch.
# With a secret there, the sidecars form a fleet and name each other's writers:
#   kubectl create secret generic nilwatch --from-literal=NILWATCH_FLEET_SECRET="$(openssl rand -hex 32)"
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: sidecar.yaml
    target:
      kind: Deployment
      labelSelector: nilwatch=sidecar
