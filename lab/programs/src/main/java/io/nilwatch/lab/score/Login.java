package io.nilwatch.lab.score;

import io.nilwatch.kit.RawClient;
import java.util.List;

/** How the application logs in. */
enum Login {
  OPEN,
  PASSWORD,
  /** May not run {@code INFO}, which attribution can do without. */
  ACL_USER;

  private static final String ADMIN_PASSWORD = "admin-password";
  private static final String USER =
      "ACL SETUSER shop on >shop-password ~* +@all -@admin -@dangerous +flushdb"
          + " +client|setname +client|tracking +client|caching";

  List<String> serverArguments() {
    return this == OPEN ? List.of() : List.of("--requirepass", ADMIN_PASSWORD);
  }

  void asAdministrator(RawClient client) {
    if (this != OPEN) {
      client.text("AUTH", ADMIN_PASSWORD);
    }
    if (this == ACL_USER) {
      client.text(USER.split(" "));
    }
  }

  void asApplication(RawClient client) {
    if (this == PASSWORD) {
      client.text("AUTH", ADMIN_PASSWORD);
    } else if (this == ACL_USER) {
      client.text("AUTH", "shop", "shop-password");
    }
  }
}
