package io.nilwatch.redaction;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.command.Glob;
import io.nilwatch.command.Key;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class KeyTextTest {
  private final KeyText text = new KeyText(List.of(), List.of());

  @Test
  void printableKeysStayAsTheyAre() {
    for (String name : List.of("cart:{42}:items", "größe:日本 🛒", "")) {
      assertThat(text.show(Key.utf8(name))).isEqualTo(name);
    }
    assertThat(text.pattern(Key.utf8("cart:{42}:items"))).isEqualTo("cart:{*}:items");
  }

  @Test
  void escapesWhatCouldForgeOrHideOutput() {
    assertThat(text.show(Key.utf8("a\r\n\033[2J"))).isEqualTo("a\\x0d\\x0a\\x1b[2J");
    assertThat(text.show(Key.utf8(Character.toString(0x202e)))).isEqualTo("\\xe2\\x80\\xae");
    assertThat(text.show(Key.utf8(Character.toString(0x2028)))).isEqualTo("\\xe2\\x80\\xa8");
    assertThat(text.show(Key.of(new byte[] {-1, 'a', (byte) 0xc3}))).isEqualTo("\\xffa\\xc3");
    assertThat(text.show(Key.utf8("\\x0a"))).isEqualTo("\\\\x0a");
    assertThat(KeyText.printable("app\n1")).isEqualTo("app\\x0a1");
  }

  @Test
  void noTwoShortKeysLookAlike() {
    Set<String> seen = new HashSet<>();
    for (int i = 0; i < 1 << 16; i++) {
      seen.add(text.show(Key.of(new byte[] {(byte) (i >> 8), (byte) i})));
    }
    assertThat(seen).hasSize(1 << 16);
  }

  @Test
  void longKeysAreCutAndStillDiffer() {
    String first = text.show(Key.utf8("k".repeat(100_000) + "1"));
    assertThat(first).hasSizeLessThan(240).startsWith("kkkk").contains("100001 bytes");
    assertThat(first).isNotEqualTo(text.show(Key.utf8("k".repeat(100_000) + "2")));
  }

  @ParameterizedTest
  @CsvSource({
    "session:9f8e7d6c, session:",
    "session:onlyletters, session:",
    "spring:session:sessions:9f8e, spring:session:",
    "PHPREDIS_SESSION:abc, PHPREDIS_SESSION:",
    "oauth:refresh_token:abc, oauth:refresh_token:",
    "tokenqwertyuiop, token",
    "qwertyuiopasdf:token, *token",
    "qwertytoken, *token",
    "abcd-efgh-ijkl-mnop:password, *password",
    "user:qwertyuiopasdf:ApiKey:abc, user:*ApiKey:",
    "{qwerty}:api_key, *api_key",
    "PHPSESSID:abc, *SESS",
    "assessment:session:abc, *session:",
    "asSession:abc, *Session:",
    "zqxjkv:otp, *otp",
    "app:zqxjkv:password, app:*password",
    "api-key:sk_live_abcdefgh, api-key:",
    "API.KEYS/abc, API.KEYS/",
    "sid:onlyletters, sid:",
    "auth:17, auth:",
    "user:17:refreshCodes:abc, user:*refresh",
    "userOTPs:493817, *OTPs:",
    "AUTHCODE_abc, AUTHCODE_",
    "pwreset:abc, pwreset:",
    "magicLink:abc, magicLink:",
    "2fa:ann:493817, 2fa:",
    "otp:ABCDEF:token, otp:",
    "otp:+15555550123:493817, otp:",
    "phone:5555550123, phone:",
    "jwt:eyJhbGciOiJIUzI1NiJ9.e30.abc, jwt:",
    "seen:eyJhbGciOiJIUzI1NiJ9.e30.abc, seen:",
    "ratelimit:Bearer abcdef, ratelimit:",
    "ratelimit:bearer%20abcdef, ratelimit:",
    "ratelimit:Basic YW5uOnB3, ratelimit:",
    "usage:sk_live_onlyletters, usage:",
    "usage:ghp_onlyletters:daily, usage:",
    "usage:AKIAAAAABBBBCCCCDDDD, usage:",
    "user:17:ann.lee@example.com:cart, user:*:",
    "mail:ann%40example.com, mail:",
    "mail:ann.token@example.com, mail:",
    "mail:zoë@bücher.example, mail:",
    "lock:amqp://ann:hunter@broker/jobs, lock:amqp://",
    "calls:+1 (555) 555-0123, calls:",
    "calls:%2B15555550123, calls:",
    "calls:(555) 555-0123, calls:",
    "calls:555-555-0123, calls:",
    "link:XkQpZrTwLmNvBcDf, link:",
    "link:mzkqhtrwpvbdxnfjgcls, link:",
    "link_9f86d081884c7d659a2feaa0c55ad015, link_",
    "link:dGhpcy1p_cy1ub3Q-YS10b2tlbg, link:"
  })
  void secretKeysShowOnlyAHarmlessPrefix(String name, String prefix) {
    Key key = Key.utf8(name);
    assertThat(text.show(key)).matches("\\Q" + prefix + "\\E\\[redacted:local-[0-9a-f]{12}]");
    assertThat(text.pattern(key)).isEqualTo(prefix + "*");
    assertThat(new Glob(text.pattern(key)).matches(key)).isTrue();
  }

  /** Default key names, with the id that a user logs in with at {@code %s}. */
  @ParameterizedTest(name = "{0}: {1}")
  @CsvSource({
    "Spring Security OAuth, access:%s, UUID",
    "Spring Security OAuth, access:%s, Qa7-dLk_0e-Rt_uVx-Ab_c9-Zyw",
    "Spring Security OAuth, shop:access:%s, UUID",
    "Spring Security OAuth, auth:%s, UUID",
    "Spring Security OAuth, refresh:%s, UUID",
    "Spring Security OAuth, refresh_auth:%s, UUID",
    "Spring Security OAuth, access_to_refresh:%s, UUID",
    "Spring Security OAuth, refresh_to_access:%s, UUID",
    "Spring Authorization Server, oauth2_authorization:state:%s, UUID",
    "Spring Session, spring:session:sessions:expires:%s, UUID",
    "Shiro, shiro:session:%s, UUID",
    "Sa-Token, satoken:login:token:%s, UUID",
    "Sa-Token with a token name, shop:login:last-active:%s, UUID",
    "CAS, CAS_TICKET:TGT-1-%s-cas, Xk3QpZr7TwLm9NvBcDf2Hj5Ks8Wq1YtE",
    "connect-redis, sess:%s, Xk3QpZr7TwLm9NvBcDf2Hj5Ks8Wq1YtE",
    "oidc-provider, oidc:Interaction:%s, Qa7-dLk_0e-Rt_uVx-Ab_",
    "oidc-provider, AuthorizationCode:%s, Xk3QpZr7TwLm9NvBcDf2Hj5Ks8Wq1YtE",
    "oidc-provider, grant:%s, Qa7-dLk_0e-Rt_uVx-Ab_",
    "oidc-provider, userCode:%s, BCDFGHJK",
    "Django, :1:django.contrib.sessions.cache%s, mzkq4htrwp7vbdxn2fjgcls9qwhzkr5t",
    "Flask-Session, session:%s, UUID",
    "redis-store, 2::%s, 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
    "Laravel, laravel_database_laravel_cache_:%s, Xk3QpZr7TwLm9NvBcDf2Hj5Ks8Wq1YtE4uGh6RaZ",
    "phpredis, PHPREDIS_SESSION:%s, mzkq4htrup7vbd0n2fjgcls9qa",
    "oauth2-proxy, _oauth2_proxy-%s, 9f86d081884c7d659a2feaa0c55ad015",
    "Gorilla, session_%s, MZKQ4HTRWP7VBDXN2FJGCLS6QWHZKR5T",
    "ASP.NET Core, %s, UUID",
    "ASP.NET Core with an instance name, SampleInstance%s, UUID"
  })
  void commonStoresKeepTheirSecrets(String store, String name, String id) {
    String secret = id.replace("UUID", "9f1c2d3e-5a7b-4c6d-8e2f-0123456789ab");
    Key key = Key.utf8(name.formatted(secret));
    assertThat(text.show(key) + text.pattern(key))
        .contains("[redacted:")
        .doesNotContain(secret.substring(0, 4), secret.substring(secret.length() - 6));
    assertThat(new Glob(text.pattern(key)).matches(key)).isTrue();
  }

  @Test
  void aWordBehindAShapeHidesWhatStandsInFront() {
    assertThat(text.pattern(Key.utf8("onlyletters:ann@example.com:password"))).isEqualTo("*");
    assertThat(text.pattern(Key.utf8("onlyletters:tokenXk3QpZr7TwLm9Nv"))).isEqualTo("*");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "author:17",
        "authority:inside:pinned:passenger:9",
        "assessment:17:possessions",
        "secretary:4",
        "order:1767225600000123456",
        "stats:2026-01-01T10:00:00.123+0100",
        "stats:20260101T101010Z-20260102T101010Z",
        "doc:507f1f77bcf86cd799439011",
        "event:01ARZ3NDEKTSV4RRFFQ69G5FAV",
        "job:9F1C2D3E-2FA3-4BBB-8CCC-0123456789AB",
        "order:9f1c2d3e-5a7b-4c6d-8e2f-0123456789ab",
        "order_9f1c2d3e-5a7b-4c6d-8e2f-0123456789ab",
        "order:9f1c2d3e-5a7b-4c6d-8e2f-0123456789ab:access",
        "9f1c2d3e-5a7b-4c6d-8e2f-0123456789ab:items",
        "barcode:9f1c2d3e-5a7b-4c6d-8e2f-0123456789ab",
        "access:17",
        "access_log:2026-01-01T10:00:00",
        "login:failures_by_country_and_hour",
        "ip:192.168.100.200",
        "mobile:config:3",
        "package:left-pad@1.3.0",
        "worker:celery@host",
        "page:https://example.com/@ann",
        "userProfileSettingsCache:1",
        "getHTTPResponseById:4",
        "subscriptionsbyproduct",
        "jobqueue-workflows-kafkaworker",
        "marketplace_quickview_backlinks",
        "myapp_prod_v2_user123_cart456"
      })
  void ordinaryKeysStayReadable(String name) {
    assertThat(text.show(Key.utf8(name))).isEqualTo(name);
  }

  @Test
  void noUuidIsTakenForASecret() {
    Random random = new Random(1);
    assertThat(
            Stream.generate(() -> "job:" + new UUID(random.nextLong(), random.nextLong()))
                .limit(20_000))
        .noneMatch(name -> text.isSecret(Key.utf8(name)));
  }

  /** Random letters can spell something like a word, so a few in a hundred short ones get by. */
  @ParameterizedTest
  @CsvSource({
    "[a-z], 16, 50",
    "[a-z], 32, 0",
    "[a-zA-Z], 20, 2",
    "[a-z0-9], 26, 2",
    "[\\w-], 22, 15",
    "[\\w-], 43, 0",
    "[a-f0-9], 32, 0"
  })
  void randomStringsAreSecretsUnderAnyWord(String alphabet, int length, int missesInAThousand) {
    Random random = new Random(1);
    Pattern allowed = Pattern.compile(alphabet);
    int misses = 0;
    for (int i = 0; i < 1000; i++) {
      String token =
          random
              .ints('-', 'z' + 1)
              .mapToObj(Character::toString)
              .filter(allowed.asMatchPredicate())
              .limit(length)
              .collect(joining());
      misses += text.isSecret(Key.utf8("link:" + token)) ? 0 : 1;
    }
    assertThat(misses).isLessThanOrEqualTo(missesInAThousand);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "otp:+15555550123:493817",
        "otp:9f1c2d3e-aaaa-4bbb-8ccc-0123456789ab:493817",
        "otp:493817:9f1c2d3e-aaaa-4bbb-8ccc-0123456789ab",
        "mail:ann@example.com",
        "session:17",
        "session:9f86d081884c7d659a2feaa0c55ad015"
      })
  void aSecretThatCouldBeGuessedHasANameThatOnlyThisProxyGives(String name) {
    String shown = text.show(Key.utf8(name));
    assertThat(shown)
        .isEqualTo(text.show(Key.utf8(name)))
        .isNotEqualTo(text.show(Key.utf8(name + "1")))
        .isNotEqualTo(new KeyText(List.of(), List.of()).show(Key.utf8(name)));
  }

  @ParameterizedTest
  @CsvSource({
    "spring:session:sessions:9f1c2d3e-aaaa-4bbb-8ccc-0123456789ab, e2c9e6beafeb",
    "sess:Xk3QpZr7TwLm9NvBcDf2Hj5Ks8Wq1YtE, d2e9f02d2f2a",
    "usage:17:ghp_Xk3QpZr7TwLm9NvBcDf2Hj5Ks8Wq, 82527996eb9c",
    "seen:eyJhbGciOiJIUzI1NiJ9.e30.Xk3QpZr7TwLm9NvBcDf2Hj5Ks8Wq, c1758f740821"
  })
  void aRandomSecretIsNamedByTheStartOfTheKeysSha256(String name, String hash) {
    assertThat(text.show(Key.utf8(name))).endsWith("[redacted:" + hash + "]");
  }

  /** At this length a search that is quadratic, or that recurses, would never end or overflow. */
  @ParameterizedTest
  @ValueSource(
      strings = {"a", "a@", "1-", "+1-a", "assess:", "Aa", "eyJa-", "api-", "phone:", "x@a-"})
  void aKeyOfManyNearMissesIsReadToItsEnd(String unit) {
    assertThat(text.show(Key.utf8(unit.repeat(1_000_000 / unit.length()) + ":token")))
        .contains("[redacted:");
  }

  @Test
  void aTellingWordPastTheCutStillCounts() {
    assertThat(text.show(Key.utf8("x".repeat(500) + ":token"))).doesNotContain("xx");
  }

  @Test
  void redactAddsPatternsAndRevealExemptsThem() {
    KeyText custom =
        new KeyText(
            List.of(new Glob("invite:*"), new Glob("*:private")),
            List.of(new Glob("invite:count"), new Glob("tokens:left:*")));
    assertThat(custom.show(Key.utf8("invite:abc:x"))).startsWith("invite:[redacted:");
    assertThat(custom.pattern(Key.utf8("invite:abc:x"))).isEqualTo("invite:*");
    assertThat(custom.show(Key.utf8("abc:private"))).startsWith("[redacted:");
    assertThat(custom.show(Key.utf8("invite:count"))).isEqualTo("invite:count");
    assertThat(custom.show(Key.utf8("tokens:left:7"))).isEqualTo("tokens:left:7");
  }
}
