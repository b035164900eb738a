# Loads the Java agent into the containers of every Deployment that has the label nilwatch=sidecar.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [values.yaml]
patches:
  - path: copy.yaml
    target: &labelled
      kind: Deployment
      labelSelector: nilwatch=sidecar
# Unlike a patch, a replacement needs no container's name.
replacements:
  - source: {kind: ConfigMap, name: nilwatch-agents, fieldPath: data.directory}
    targets:
      - select: *labelled
        fieldPaths: ["spec.template.spec.containers.*.volumeMounts.[name=nilwatch-agents].mountPath"]
        options: {create: true}
  # The JVM reads this variable as well as JAVA_TOOL_OPTIONS, which an image or an envFrom often
  # sets where Kustomize cannot see it. The option goes before any that the manifest has here.
  - source: {kind: ConfigMap, name: nilwatch-agents, fieldPath: data.java}
    targets:
      - select: *labelled
        fieldPaths: ["spec.template.spec.containers.*.env.[name=_JAVA_OPTIONS].value"]
        options: {create: true, delimiter: " ", index: -1}
