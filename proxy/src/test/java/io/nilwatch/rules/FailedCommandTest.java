package io.nilwatch.rules;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.engine.MemoryConnection;
import io.nilwatch.engine.MemoryProxy;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Errors that a real server does not give on demand, and replies that arrive in pieces. */
class FailedCommandTest {
  private static final String ABORT = "-EXECABORT Transaction discarded because of";

  @RegisterExtension final MemoryProxy proxy = new MemoryProxy();

  /** Each finding's command and code, and a question mark if it is only possible. */
  private List<String> findings() {
    proxy.answeredByHand = true;
    proxy.settleFindings();
    return proxy.reported(Finding.class).stream()
        .map(
            finding ->
                finding.example().subList(1, 3).stream()
                        .map(step -> step.command().replaceAll("\\(Redis answers (.*)\\)", "$1"))
                        .collect(Collectors.joining(" "))
                    + (finding.isPossible() ? "?" : ""))
        .toList();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          ZADD z word m       ; -ERR value is not a valid float      ; ZADD ERR
          INCR k              ; !40|WRONGTYPE Operation against a key hunter; INCR WRONGTYPE
          GET k               ; -WRONGTYPE Operation against a key   ; GET WRONGTYPE?
          LSET k 9 v          ; -ERR index out of range              ; LSET ERR?
          RENAME k j          ; -ERR no such key                     ; RENAME ERR?
          XGROUP CREATE k g 0 ; -BUSYGROUP name already exists       ; XGROUP CREATE BUSYGROUP?
          XADD k 5-1 f v      ; -ERR The ID specified in XADD is equal or smaller; XADD ERR?
          XCLAIM k g c 0 5-1  ; -NOGROUP No such key or group        ; XCLAIM NOGROUP?
          EVALSHA ff 1 k      ; -NOSCRIPT No matching script         ; EVALSHA NOSCRIPT?
          EVAL s 1 k          ; -SOLD_OUT hunter2                    ; EVAL ERR?
          EVAL s 1 k          ; -WRONGTYPE Operation against a key   ; EVAL WRONGTYPE?
          EVAL s 1 k          ; -hunter2                             ; EVAL ERR?
          EVAL s 1 k          ; -CARD4111111111111111                ; EVAL ERR?
          EVAL s 1 k          ; -<B>X</B>                            ; EVAL ERR?
          EVAL s 0            ; -ABCDEFGHIJKLMNOPQRSTUVWXYZ          ; EVAL ERR?
          """)
  void anErrorAmongTheResultsIsFoundHoweverTheReplyIsCut(String command, String error, String is) {
    MemoryConnection client = proxy.connect();
    String results = "*4|:1|*2|-ERR nested|$4|-ERR|" + error + "|+OK|";
    String replies = ("+OK|" + "+QUEUED|".repeat(4) + results).replace("|", "\r\n");

    for (int piece : List.of(1, 7, replies.length())) {
      client.send("MULTI, HSET h f v, EVAL s 0, " + command + ", SET j 1, EXEC");
      for (int at = 0; at < replies.length(); at += piece) {
        client.receive(replies.substring(at, Math.min(at + piece, replies.length())));
      }
      assertThat(client.toClient.take()).isEqualTo(replies);
    }

    assertThat(findings()).containsExactly(is, is, is);
  }

  @Test
  void aCommitGivesOneFindingOfEachCertainty() {
    proxy
        .connect()
        .exchange(
            "MULTI, GET a, GET b, INCR c, INCR d, EXEC",
            "+OK|" + "+QUEUED|".repeat(4) + "*4" + "|-WRONGTYPE x".repeat(4));

    assertThat(findings()).containsExactly("GET WRONGTYPE?", "INCR WRONGTYPE");
  }

  @ParameterizedTest
  @CsvSource({"OOM, OOM", "NOPERM, NOPERM", "READONLY, READONLY?", "LOADING, LOADING?"})
  void theCauseOfAnAbortIsFoundWhenQueueingAndAtExec(String code, String shown) {
    MemoryConnection client = proxy.connect();

    client.exchange(
        "MULTI, SET k 1, DEL j, EXEC", "+OK|-" + code + " x|-ERR y|" + ABORT + " previous errors.");
    client.exchange("MULTI, SET k 1, EXEC", "+OK|+QUEUED|" + ABORT + ": " + code + " x");

    assertThat(findings()).containsExactly("SET " + shown, "EXEC " + shown);
  }

  @ParameterizedTest
  @ValueSource(strings = {"MOVED 1 127.0.0.1:7001", "ASK 1 127.0.0.1:7001", "TRYAGAIN later"})
  void aRedirectIsNoFailure(String error) {
    MemoryConnection client = proxy.connect();

    client.exchange("MULTI, SET k 1, EXEC", "+OK|-" + error + "|" + ABORT + " previous errors.");
    client.exchange("MULTI, SET k 1, EXEC", "+OK|+QUEUED|-" + error);

    assertThat(client.toClient.take()).contains("EXECABORT");
    assertThat(findings()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"LOADING", "BUSY", "NOAUTH"})
  void aServerThatRefusesEverythingBreaksNoTransaction(String code) {
    MemoryConnection client = proxy.connect();

    client.exchange("MULTI, SET k 1, EXEC", ("-" + code + " x|").repeat(2) + ABORT + ": " + code);

    assertThat(client.toClient.take()).contains("EXECABORT");
    assertThat(findings()).isEmpty();
  }
}
