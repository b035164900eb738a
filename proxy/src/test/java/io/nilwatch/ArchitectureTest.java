package io.nilwatch;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final String[] ORDER =
      Stream.of(
              "memory",
              "time",
              "resp",
              "note",
              "command",
              "redaction",
              "session",
              "event",
              "guard",
              "retry",
              "tracking",
              "attribution",
              "history",
              "rules",
              "enforcement",
              "topology",
              "orphan",
              "turn",
              "engine",
              "state",
              "transport",
              "upstream",
              "fleet",
              "server",
              "doctor",
              "telemetry",
              "admin",
              "app")
          .map(name -> "io.nilwatch." + name)
          .toArray(String[]::new);
  private static final JavaClasses SOURCE =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .withImportOption(location -> !location.contains("/kit/"))
          .importPackages("io.nilwatch");

  @Test
  void eachPackageDependsOnlyOnThoseBeforeIt() {
    classes().should().resideInAnyPackage(ORDER).check(SOURCE);
    for (int i = 0; i + 1 < ORDER.length; i++) {
      noClasses()
          .that()
          .resideInAPackage(ORDER[i])
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(List.of(ORDER).subList(i + 1, ORDER.length).toArray(String[]::new))
          .check(SOURCE);
    }
  }

  @Test
  void whatDecidesDoesNoInputOrOutputAndReadsNoClock() {
    noClasses()
        .that()
        .resideInAnyPackage(
            "io.nilwatch.time",
            "..resp",
            "..command",
            "..redaction",
            "..session",
            "..event",
            "..guard",
            "..retry",
            "..tracking",
            "..attribution",
            "..history",
            "..rules",
            "..enforcement",
            "..topology",
            "..orphan",
            "..turn",
            "..engine")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("io.netty.channel..", "java.net..", "java.nio.channels..")
        .orShould()
        .callMethod(System.class, "nanoTime")
        .orShould()
        .callMethod(System.class, "currentTimeMillis")
        .check(SOURCE);
  }
}
