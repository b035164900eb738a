package io.nilwatch.telemetry;

import io.opentelemetry.context.Context;
import io.opentelemetry.sdk.common.CompletableResultCode;
import io.opentelemetry.sdk.trace.ReadWriteSpan;
import io.opentelemetry.sdk.trace.ReadableSpan;
import io.opentelemetry.sdk.trace.SpanProcessor;
import io.opentelemetry.sdk.trace.data.SpanData;
import io.opentelemetry.sdk.trace.export.SpanExporter;
import java.util.Collection;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Accounts for every sampled span as exported or dropped. The SDK's batch processor drops in
 * silence, so spans are counted on their way in and out of it, and it never gets more than it
 * holds.
 */
final class SpanAccounting {
  private final AtomicInteger waiting = new AtomicInteger();
  private final AtomicBoolean hasFailed = new AtomicBoolean();
  private final Metrics metrics;
  private final Runnable onFirstFailure;
  private boolean hasEntrance;
  private int capacity;

  SpanAccounting(Metrics metrics, Runnable onFirstFailure) {
    this.metrics = metrics;
    this.onFirstFailure = onFirstFailure;
  }

  /** False if the SDK was told to export nothing. */
  boolean hasEntrance() {
    return hasEntrance;
  }

  /** Whether spans that are yet to be made could be exported. If not, they count as dropped. */
  boolean offerRoomFor(int spans) {
    if (hasEntrance && waiting.get() >= capacity) {
      metrics.spansOverflowed.addAndGet(spans);
      return false;
    }
    return hasEntrance;
  }

  SpanProcessor entrance(SpanProcessor batcher, int queueSize) {
    hasEntrance = true;
    capacity = queueSize;
    return new SpanProcessor() {
      @Override
      public void onStart(Context parent, ReadWriteSpan span) {}

      @Override
      public boolean isStartRequired() {
        return false;
      }

      @Override
      public void onEnd(ReadableSpan span) {
        if (!span.getSpanContext().isSampled()) {
          return;
        }
        if (waiting.incrementAndGet() <= capacity) {
          batcher.onEnd(span);
        } else {
          waiting.decrementAndGet();
          metrics.spansOverflowed.incrementAndGet();
        }
      }

      @Override
      public boolean isEndRequired() {
        return true;
      }

      @Override
      public CompletableResultCode shutdown() {
        return batcher.shutdown();
      }
    };
  }

  SpanExporter exit(SpanExporter exporter) {
    return new SpanExporter() {
      @Override
      public CompletableResultCode export(Collection<SpanData> spans) {
        int count = spans.size();
        waiting.addAndGet(-count);
        CompletableResultCode result = exporter.export(spans);
        return result.whenComplete(() -> settle(count, result.isSuccess()));
      }

      @Override
      public CompletableResultCode flush() {
        return exporter.flush();
      }

      @Override
      public CompletableResultCode shutdown() {
        return exporter.shutdown();
      }
    };
  }

  private void settle(int count, boolean accepted) {
    (accepted ? metrics.spansExported : metrics.spansFailed).addAndGet(count);
    if (!accepted && !hasFailed.getAndSet(true)) {
      onFirstFailure.run();
    }
  }
}
