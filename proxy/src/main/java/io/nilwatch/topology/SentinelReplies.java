package io.nilwatch.topology;

import io.nilwatch.resp.Reply;
import java.util.ArrayList;
import java.util.List;

/** The addresses in a Sentinel's replies and events. A Sentinel holds no user data. */
record SentinelReplies(Translator translator) {
  Reply instances(Reply all) {
    return all.mapItems(this::instance);
  }

  /** The fields of one master, replica or Sentinel. */
  Reply instance(Reply fields) {
    boolean sentinel = fields.field("flags").text().contains("sentinel");
    Reply named =
        fields.field("flags").text().contains("slave")
            ? fields.mapField("name", name -> name.withText(translator.local(name.text(), false)))
            : fields;
    return pair(pair(named, "ip", "port", sentinel), "master-host", "master-port", false);
  }

  private Reply pair(Reply fields, String host, String port, boolean peer) {
    Address local =
        translator.local(Address.of(fields.field(host).text(), fields.field(port).text()), peer);
    return local == null
        ? fields
        : fields.withField(host, local.host()).withField(port, Integer.toString(local.port()));
  }

  /** The channel and the text are the last two elements, with or without a pattern before them. */
  Reply event(Reply frame) {
    int last = frame.items().size() - 1;
    if (!frame.item(0).text().endsWith("message")) {
      return frame;
    }
    List<String> words = new ArrayList<>(List.of(frame.item(last).text().split(" ", -1)));
    if (frame.item(last - 1).text().equals("+switch-master")) {
      translator.localPair(words, 1, false);
      translator.localPair(words, 3, false);
    } else if (words.size() > 3 && words.get(0).matches("master|slave|sentinel")) {
      // type name ip port [@ master-name ip port]
      translator.localPair(words, 2, words.get(0).equals("sentinel"));
      if (words.get(0).equals("slave")) {
        words.set(1, translator.local(words.get(1), false));
      }
      if (words.indexOf("@") == 4) {
        translator.localPair(words, 6, false);
      }
    }
    List<Reply> items = new ArrayList<>(frame.items());
    items.set(last, frame.item(last).withText(String.join(" ", words)));
    return frame.withItems(items);
  }
}
