package io.nilwatch.admin;

import static io.netty.handler.codec.http.HttpResponseStatus.BAD_REQUEST;
import static io.netty.handler.codec.http.HttpResponseStatus.INTERNAL_SERVER_ERROR;
import static io.netty.handler.codec.http.HttpResponseStatus.METHOD_NOT_ALLOWED;
import static io.netty.handler.codec.http.HttpResponseStatus.NOT_FOUND;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.joining;

import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpVersion;
import io.nilwatch.admin.Endpoints.Endpoint;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Answers one request and closes, so a client that does not read cannot pile up responses. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write or close leaves nothing to do.
final class Exchange extends SimpleChannelInboundHandler<FullHttpRequest> {
  private final Map<String, Endpoint> paths;
  private final Consumer<Throwable> onBug;
  private boolean answered;

  Exchange(Map<String, Endpoint> paths, Consumer<Throwable> onBug) {
    this.paths = paths;
    this.onBug = onBug;
  }

  @Override
  protected void channelRead0(ChannelHandlerContext context, FullHttpRequest request) {
    if (answered) {
      return;
    }
    answered = true;
    completedFuture(request)
        .thenCompose(this::route)
        .whenComplete(
            (response, failure) -> {
              // After a shutdown nobody waits, and the loop that a late answer needs is gone.
              if (context.channel().isActive()) {
                send(context, failure == null ? response : failed(failure));
              }
            });
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable connectionFault) {
    context.close();
  }

  private CompletableFuture<Response> route(HttpRequest request) {
    if (request.decoderResult().isFailure()) {
      throw new BadQuery("malformed request");
    }
    Query query = Query.of(request.uri());
    Endpoint endpoint = paths.get(query.path());
    if (endpoint == null) {
      String known =
          paths.keySet().stream()
              .filter(path -> !path.startsWith(Page.ASSETS))
              .sorted()
              .collect(joining(", "));
      return completedFuture(Response.text(NOT_FOUND, "not found; this address serves " + known));
    }
    if (!request.method().equals(HttpMethod.GET) && !request.method().equals(HttpMethod.HEAD)) {
      return completedFuture(Response.text(METHOD_NOT_ALLOWED, "only GET and HEAD are allowed"));
    }
    return endpoint.answer(query, request.headers());
  }

  private Response failed(Throwable failure) {
    if (failure.getCause() instanceof BadQuery bad) {
      return Response.text(BAD_REQUEST, String.valueOf(bad.getMessage()));
    }
    onBug.accept(failure);
    return Response.text(INTERNAL_SERVER_ERROR, "a fault in nilwatch; see its log");
  }

  private static void send(ChannelHandlerContext context, Response response) {
    byte[] body = response.body().getBytes(UTF_8);
    FullHttpResponse http =
        new DefaultFullHttpResponse(
            HttpVersion.HTTP_1_1, response.status(), Unpooled.wrappedBuffer(body));
    http.headers()
        .set(HttpHeaderNames.CONTENT_TYPE, response.contentType())
        .setInt(HttpHeaderNames.CONTENT_LENGTH, body.length)
        .set(HttpHeaderNames.CONNECTION, "close")
        .set(HttpHeaderNames.CACHE_CONTROL, "no-store")
        .set(HttpHeaderNames.CONTENT_SECURITY_POLICY, Page.CONTENT_SECURITY_POLICY)
        .set("cross-origin-resource-policy", "same-origin")
        .set("referrer-policy", "no-referrer")
        .set("x-content-type-options", "nosniff");
    if (response.status().equals(METHOD_NOT_ALLOWED)) {
      http.headers().set(HttpHeaderNames.ALLOW, "GET, HEAD");
    }
    context.writeAndFlush(http).addListener(ChannelFutureListener.CLOSE);
  }
}
