package io.nilwatch.example;

import java.util.function.Function;
import java.util.function.Supplier;

/** An application's code, reached through a generic interface as Spring's callbacks are. */
public final class Callback implements Function<Supplier<String>, String> {
  public static String handleRequest(Supplier<String> client) {
    return checkOut(new Callback(), client);
  }

  private static <T, R> R checkOut(Function<T, R> callback, T client) {
    return callback.apply(client);
  }

  @Override
  public String apply(Supplier<String> client) {
    return client.get();
  }
}
