package io.nilwatch.clients;

enum Mode {
  STANDALONE,
  CLUSTER,
  SENTINEL
}
