package io.nilwatch.upstream;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.AbstractByteBufAllocator;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.Credentials;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OwnConnectionTest {
  private static final class NoMemory extends AbstractByteBufAllocator {
    @Override
    protected ByteBuf newHeapBuffer(int initialCapacity, int maxCapacity) {
      throw new OutOfMemoryError();
    }

    @Override
    protected ByteBuf newDirectBuffer(int initialCapacity, int maxCapacity) {
      throw new OutOfMemoryError();
    }

    @Override
    public boolean isDirectBufferPooled() {
      return false;
    }
  }

  @Test
  void aBatchThatCannotBeSentEndsTheConnectionBeforeRepliesFallOutOfStep() {
    EmbeddedChannel channel = new EmbeddedChannel();
    OwnConnection connection = new OwnConnection(channel);
    channel.config().setAllocator(new NoMemory());

    CompletableFuture<List<Reply>> replies = connection.send(Batch.of("PING"));
    channel.runPendingTasks();

    assertThat(connection.isOpen()).isFalse();
    assertThat(replies).isCompletedWithValue(List.of(OwnConnection.LOST));
  }

  /** Redis 8 leaves out its answer to a wrong password while it has another reply to send. */
  @ParameterizedTest
  @CsvSource({
    "+OK|,        *1|+redis|, false",
    "-WRONGPASS|, *1|+redis|, true",
    "'',          *1|+redis|, true",
    "'',          %0|,        true",
    "'',          -NOAUTH|,   true"
  })
  void repliesStayInStepWhateverBecomesOfANewLogin(String toAuth, String toHello, boolean refused) {
    EmbeddedChannel channel = new EmbeddedChannel();
    OwnConnection connection = new OwnConnection(channel);
    CompletableFuture<Reply> login = connection.logInAgain(new Credentials("ann", "token"));
    CompletableFuture<List<Reply>> probe = connection.send(Batch.of("MULTI").add("EXEC"));

    Map<String, String> answers =
        Map.of("AUTH", toAuth, "HELLO", toHello, "MULTI", "+OK|", "EXEC", "*-1|");
    for (ByteBuf sent = channel.readOutbound(); sent != null; sent = channel.readOutbound()) {
      while (sent.isReadable()) {
        String answer = answers.get(Reply.decode(sent).item(0).text()).replace("|", "\r\n");
        channel.writeInbound(Unpooled.copiedBuffer(answer, ISO_8859_1));
      }
      sent.release();
    }

    assertThat(login).isCompletedWithValueMatching(reply -> Passwords.isRefusal(reply) == refused);
    assertThat(probe).isCompletedWithValueMatching(replies -> replies.get(1).isNil());
    assertThat(connection.isIdle()).isTrue();
    assertThat(connection.isOpen()).isTrue();
  }
}
