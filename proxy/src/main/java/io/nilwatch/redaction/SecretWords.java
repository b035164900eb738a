package io.nilwatch.redaction;

import static io.nilwatch.command.Letters.isAlphanumeric;
import static io.nilwatch.command.Letters.isDigit;
import static io.nilwatch.command.Letters.isLetter;
import static java.util.stream.Collectors.toUnmodifiableSet;

import io.nilwatch.command.Letters;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the word by which a key tells that it holds a secret, in time linear in its length. */
final class SecretWords {
  /** Where in the key the word is. */
  record Span(int start, int end) {}

  /** These count inside another word too, as in {@code PHPSESSID}. */
  private static final Pattern FRAGMENT =
      Pattern.compile("sess(?:ions?)?|tokens?|secrets?|passw(?:ords?|d)?|api_?keys?|jwts?|[cx]srf");

  /** Every fragment holds one of these, which are much quicker to look for. */
  private static final List<String> STEMS =
      List.of("sess", "token", "secret", "passw", "api", "jwt", "srf");

  private static final Pattern HARMLESS =
      Pattern.compile(
          "(?:(?:re)?as|(?:re)?pos|ob)sess(?:e[sd]|ing|ive|(?:ment|or|ion)s?)?"
              + "|secretar(?:y|ies|iat)|tokeni[sz]ers?");

  /** These count only whole, so that {@code author} and {@code inside} do not. */
  private static final Set<String> WORDS =
      withEndings(
          """
          sid auth authn authz authentication authorization authorisation oauth bearer cookie cred
          credential refresh reset pwreset pw pwd pass passphrase pin otp totp hotp mfa nonce verify
          verification confirm confirmation activation recovery ssn cvv apikey accesskey privatekey
          signingkey licensekey licencekey accesscode logincode smscode devicecode backupcode
          invitecode magiclink loginlink twofactor rememberme usercode oidc saml sso
          """);

  /** The first halves of the words above that are also written apart, as in {@code api-key}. */
  private static final Set<String> FIRST_HALVES =
      Set.of(
          ("api access private signing license licence login sms device backup invite magic two"
                  + " remember user")
              .split(" ", -1));

  /** Under these, a long number is somebody's phone number. */
  private static final Set<String> PHONE_WORDS =
      withEndings("phone phonenumber telephone tel mobile msisdn sms whatsapp");

  /**
   * These name a right, and not a thing. An id after one that is too long to guess, even a UUID, is
   * what its bearer shows to get in; {@code access:17} is only a user's number.
   */
  private static final Set<String> GRANT_WORDS =
      withEndings("access login logon signin grant consent invite invitation remember code");

  private static final Pattern LONG_NUMBER = Pattern.compile("\\d(?:[ .-]?\\d){6}");
  private static final Pattern LONG_ID = Pattern.compile("(?=[a-z_+/-]{0,19}[A-Z\\d])[\\w+/-]{20}");
  private static final int LONGEST_WORD = 20;
  private static final int MAX_IN_A_ROW = 3;

  private final String name;
  private final String lowerCase;

  private SecretWords(String name) {
    this.name = name;
    this.lowerCase = name.toLowerCase(Locale.ROOT);
  }

  private static Set<String> withEndings(String words) {
    return Stream.of(words.strip().split("\\s+", -1))
        .flatMap(word -> Stream.of(word, word + "id", word + "code", word + "key"))
        .flatMap(word -> Stream.of(word, word + "s"))
        .collect(toUnmodifiableSet());
  }

  /** The first such word, with those that follow at once, as in {@code oauth:refresh_token}. */
  static @Nullable Span find(String name) {
    return new SecretWords(name).first();
  }

  private @Nullable Span first() {
    Span fragment = firstFragment();
    Span word = firstWord(0, fragment == null ? name.length() : fragment.start);
    if (word == null) {
      return fragment;
    }
    int end = word.end;
    for (int i = 1; i < MAX_IN_A_ROW; i++) {
      int next = end < name.length() && Letters.isSeparator(name.charAt(end)) ? end + 1 : end;
      if (fragment != null && fragment.start <= next) {
        return new Span(word.start, Math.max(end, fragment.end));
      }
      Span more = firstWord(next, Math.min(next + 1, name.length()));
      end = more == null ? end : more.end;
    }
    return new Span(word.start, end);
  }

  private @Nullable Span firstFragment() {
    boolean anyStem = false;
    for (String stem : STEMS) {
      anyStem |= lowerCase.contains(stem);
    }
    if (!anyStem) {
      return null;
    }
    Matcher fragment = FRAGMENT.matcher(lowerCase);
    Matcher harmless = HARMLESS.matcher(lowerCase);
    int start = 0;
    int end = 0;
    while (fragment.find()) {
      while (end <= fragment.start()) {
        start = end;
        end = Letters.wordEnd(name, start);
      }
      if (fragment.end() > end || !harmless.region(start, end).matches()) {
        return new Span(fragment.start(), fragment.end());
      }
    }
    return null;
  }

  /** Of the words that start in this range. */
  private @Nullable Span firstWord(int from, int to) {
    Span phone = null;
    Span grant = null;
    Span secret = null;
    int start = from;
    while (start < to && secret == null) {
      int end = Letters.wordEnd(name, start);
      if (isLetter(name.charAt(start)) && end - start <= LONGEST_WORD) {
        String word = lowerCase.substring(start, end);
        secret = secretAt(word, start, end);
        if (secret == null && phone == null && PHONE_WORDS.contains(word)) {
          phone = new Span(start, end);
        } else if (secret == null && grant == null && GRANT_WORDS.contains(word)) {
          grant = new Span(start, end);
        }
      }
      start = end;
    }
    if (phone != null && holds(LONG_NUMBER, 0)) {
      return phone;
    }
    return grant != null && holds(LONG_ID, grant.end + 1) ? grant : secret;
  }

  private boolean holds(Pattern pattern, int from) {
    return from < name.length() && pattern.matcher(name).find(from);
  }

  private @Nullable Span secretAt(String word, int start, int end) {
    if (word.length() == 2 && isDigit(charAt(start - 1))) {
      // Two letters turn up by chance among the digits of an id.
      boolean alone = !isAlphanumeric(charAt(start - 2)) && !isDigit(charAt(end));
      return alone && lowerCase.startsWith("2fa", start - 1) ? new Span(start - 1, end) : null;
    }
    if (WORDS.contains(word)) {
      return new Span(start, end);
    }
    int second = isAlphanumeric(charAt(end)) ? end : end + 1;
    if (FIRST_HALVES.contains(word) && second < name.length()) {
      int secondEnd = Letters.wordEnd(name, second);
      if (WORDS.contains(word + lowerCase.substring(second, secondEnd))) {
        return new Span(start, secondEnd);
      }
    }
    return null;
  }

  private char charAt(int index) {
    return Letters.at(name, index);
  }
}
