package io.nilwatch.rules;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A verdict depends neither on how keys are spelt nor on unrelated commands in between. */
class IndependenceTest {
  private static final int PROGRAMS = Boolean.getBoolean("nilwatch.long") ? 1000 : 250;
  private static final List<String> READS = List.of("GET $", "GET $", "EXISTS $", "MGET $ $");
  private static final List<String> WRITES = List.of("SET $ 1", "SET $ 2", "INCR $", "DEL $");

  /** Pairs that hash alike, look like a guard and what it guards, or share a pattern. */
  private static final List<List<String>> SPELLINGS =
      List.of(
          List.of("user:Aa", "user:BB"),
          List.of("lock:7", "order:7"),
          List.of("doc:1", "doc:2"),
          List.of("version", "x".repeat(300)));

  @Test
  @Timeout(600)
  void renamingKeysOrInsertingUnrelatedCommandsChangesNoVerdict() {
    Set<String> seen = new HashSet<>();
    for (long seed = Long.getLong("nilwatch.seed", 1), last = seed + PROGRAMS;
        seed < last;
        seed++) {
      Random random = new Random(seed);
      List<String> program = program(random);
      List<String> plain = verdicts(program, List.of("p", "q"));
      seen.addAll(plain);
      assertThat(verdicts(program, pick(random, SPELLINGS)))
          .as("seed %s, renamed: %s", seed, program)
          .isEqualTo(plain);
      assertThat(verdicts(withUnrelatedCommands(program, random), List.of("p", "q")))
          .as("seed %s, with unrelated commands: %s", seed, program)
          .isEqualTo(plain);
    }
    assertThat(seen.stream().map(verdict -> verdict.replaceFirst(" \\d", "")))
        .contains(
            "read-before-watch",
            "read-before-watch?",
            "retry-without-watch?",
            "write-in-window",
            "lost-watch?",
            "missing-watch?",
            "lingering-watch?");
  }

  /** Keys are written as $0 and $1. */
  private static List<String> program(Random random) {
    List<String> steps = new ArrayList<>(List.of("X MSET $0 5 $1 5"));
    while (steps.size() < 14) {
      String what =
          switch (random.nextInt(16)) {
            case 0, 1, 2, 3 -> "WATCH $";
            case 4, 5, 6, 7, 8 -> pick(random, READS);
            case 9, 10, 11, 12 -> "TX " + pick(random, WRITES);
            case 13, 14 -> pick(random, WRITES);
            default -> random.nextBoolean() ? "UNWATCH" : "drops";
          };
      String keyed = what.replace("$", random.nextInt(4) == 0 ? "$1" : "$0");
      steps.add(pick(random, List.of("A ", "A ", "B ")) + keyed);
    }
    return steps;
  }

  private static List<String> withUnrelatedCommands(List<String> program, Random random) {
    List<String> steps = new ArrayList<>();
    for (String step : program) {
      for (int count = random.nextInt(8) == 0 ? 30 : random.nextInt(2); count > 0; count--) {
        String key = "other" + steps.size();
        steps.add(
            pick(
                    random,
                    List.of(
                        "A GET $",
                        "B MGET $ $",
                        "A SET $ 1",
                        "B INCR $",
                        "C TX SET $ 1",
                        "C PIPE WATCH $, MULTI, SET $ 1, EXEC"))
                .replace("$", key));
      }
      steps.add(step);
    }
    return steps;
  }

  /** Only wrong-key goes by names, and a hint is no verdict. */
  private static List<String> verdicts(List<String> program, List<String> names) {
    try (MemoryStage stage = new MemoryStage()) {
      stage.proxy.actions =
          Map.of(Rule.WRONG_KEY, Action.IGNORE, Rule.FALSE_CONFLICT, Action.IGNORE);
      stage.play(
          String.join("; ", program).replace("$0", names.get(0)).replace("$1", names.get(1)));
      return stage.findings().stream()
          .map(
              it ->
                  it.rule().id()
                      + " "
                      + names.indexOf(it.key().latin1())
                      + (it.isPossible() ? "?" : ""))
          .toList();
    }
  }

  private static <T> T pick(Random random, List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
