package io.nilwatch.admin;

import io.netty.handler.codec.http.HttpResponseStatus;

record Response(HttpResponseStatus status, String contentType, String body) {
  static Response text(HttpResponseStatus status, String line) {
    return new Response(status, "text/plain; charset=utf-8", line + "\n");
  }
}
