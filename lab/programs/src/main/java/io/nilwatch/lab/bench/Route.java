package io.nilwatch.lab.bench;

/** A way to Redis. */
enum Route {
  DIRECT("Direct"),
  HAPROXY("HAProxy"),
  TWEMPROXY("twemproxy"),
  NILWATCH("nilwatch");

  final String label;

  Route(String label) {
    this.label = label;
  }
}
