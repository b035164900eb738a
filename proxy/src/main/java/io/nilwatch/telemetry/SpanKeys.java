package io.nilwatch.telemetry;

import static io.opentelemetry.api.common.AttributeKey.booleanKey;
import static io.opentelemetry.api.common.AttributeKey.longKey;
import static io.opentelemetry.api.common.AttributeKey.stringArrayKey;
import static io.opentelemetry.api.common.AttributeKey.stringKey;

import io.opentelemetry.api.common.AttributeKey;
import java.util.List;

/** The names of span attributes. A key that is made once is also hashed and encoded only once. */
final class SpanKeys {
  static final AttributeKey<String> KEY = stringKey("nilwatch.conflict.key");
  static final AttributeKey<String> KEY_PATTERN = stringKey("nilwatch.conflict.key_pattern");
  static final AttributeKey<String> CAUSE = stringKey("nilwatch.conflict.cause");
  static final AttributeKey<String> CERTAINTY = stringKey("nilwatch.conflict.certainty");
  static final AttributeKey<Boolean> LINGERED = booleanKey("nilwatch.conflict.lingered");
  static final AttributeKey<String> ADVICE = stringKey("nilwatch.conflict.advice");
  static final AttributeKey<Long> ATTEMPT = longKey("nilwatch.attempt");
  static final AttributeKey<List<String>> WATCHED = stringArrayKey("nilwatch.watched");
  static final AttributeKey<String> CLIENT_NAME = stringKey("nilwatch.client.name");
  static final AttributeKey<String> CLIENT_LIBRARY = stringKey("nilwatch.client.library");
  static final AttributeKey<String> CLIENT_ADDRESS = stringKey("nilwatch.client.address");
  static final AttributeKey<String> WRITER_NAME = stringKey("nilwatch.writer.name");
  static final AttributeKey<String> WRITER_ADDRESS = stringKey("nilwatch.writer.address");
  static final AttributeKey<String> WRITER_COMMAND = stringKey("nilwatch.writer.command");
  static final AttributeKey<String> WRITER_CERTAINTY = stringKey("nilwatch.writer.certainty");
  static final AttributeKey<String> WRITER_INSTANCE = stringKey("nilwatch.writer.instance");
  static final AttributeKey<String> WRITER_SERVICE = stringKey("nilwatch.writer.service");
  static final AttributeKey<String> INSTANCE = stringKey("nilwatch.instance");
  static final AttributeKey<String> SERVICE = stringKey("nilwatch.service");
  static final AttributeKey<String> ID = stringKey("nilwatch.conflict.id");
  static final AttributeKey<String> PEERS_HEARD = stringKey("nilwatch.conflict.peers_heard");
  static final AttributeKey<String> LOOP_OUTCOME = stringKey("nilwatch.loop.outcome");
  static final AttributeKey<Long> LOOP_ATTEMPTS = longKey("nilwatch.loop.attempts");
  static final AttributeKey<String> DB_SYSTEM = stringKey("db.system.name");
  static final AttributeKey<String> DB_NAMESPACE = stringKey("db.namespace");
  static final AttributeKey<String> DB_OPERATION = stringKey("db.operation.name");
  static final AttributeKey<String> SERVER_ADDRESS = stringKey("server.address");
  static final AttributeKey<Long> SERVER_PORT = longKey("server.port");

  static final AttributeKey<String> LINES = stringKey("nilwatch.conflict.lines");
  static final AttributeKey<String> LEAK_SITE = stringKey("nilwatch.conflict.leak_site");
  static final AttributeKey<String> WRITER_SITE = stringKey("nilwatch.writer.site");
  static final AttributeKey<String> CODE_FILE = stringKey("code.file.path");
  static final AttributeKey<Long> CODE_LINE = longKey("code.line.number");
  static final AttributeKey<String> CODE_FUNCTION = stringKey("code.function.name");
  static final AttributeKey<String> CODE_STACK = stringKey("code.stacktrace");

  private SpanKeys() {}
}
