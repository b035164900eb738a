package io.nilwatch.lab.agents.program;

import java.util.Scanner;
import redis.clients.jedis.Jedis;

/** Watches and writes on the port in each line, with calls that Jedis 3 has too. */
public final class Jedis3 {
  @SuppressWarnings("deprecation")
  public static void main(String[] args) {
    for (Scanner input = new Scanner(System.in); input.hasNextInt(); ) {
      try (Jedis jedis = new Jedis("127.0.0.1", input.nextInt())) {
        System.out.println(jedis.watch("old") + " " + jedis.set("old", "1"));
      }
    }
  }
}
