package io.nilwatch.topology;

import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.resp.Header;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.ServerInfo;
import io.nilwatch.topology.NodePorts.Standing;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Chooses which replies to rewrite. It goes by the command that was asked and the kind of server,
 * never by what a reply looks like, so data that resembles an address is left alone.
 */
public final class Rewriter {
  private final Translator translator;
  private final ClusterReplies cluster;
  private final ReplicationReplies replication;
  private final SentinelReplies sentinel;
  private final Supplier<ServerInfo> server;
  private final boolean discovered;

  /**
   * For one client.
   *
   * @param discovered whether the client learnt of this node from another one
   */
  public Rewriter(Translator translator, Supplier<ServerInfo> server, boolean discovered) {
    this.translator = translator;
    this.cluster = new ClusterReplies(translator);
    this.replication = new ReplicationReplies(translator);
    this.sentinel = new SentinelReplies(translator);
    this.server = server;
    this.discovered = discovered;
  }

  /** Whether redirections may come, even where replies can no longer be matched to requests. */
  public boolean expectsRedirections() {
    return server.get().mayBeCluster();
  }

  /** For the reply to a request, or to an unknown one. Null to leave it alone. */
  public @Nullable UnaryOperator<Reply> forReply(@Nullable Request request, Header reply) {
    if (reply.isError()) {
      boolean moved = reply.startsWith("MOVED ") || reply.startsWith("ASK ");
      // From a standalone Valkey replica.
      boolean toMaster = reply.startsWith("REDIRECT ") && server.get().product().equals("valkey");
      return (moved && expectsRedirections()) || toMaster ? cluster::redirection : null;
    }
    return request != null && request.kind() == Kind.TOPOLOGY
        ? forCommand(request.command().name())
        : null;
  }

  /** By the command's upper-case name. */
  public @Nullable UnaryOperator<Reply> forCommand(String command) {
    boolean inTopology = discovered || server.get().cluster() || server.get().sentinel();
    return switch (command.replace("PRIMARIES", "MASTERS").replace("PRIMARY", "MASTER")) {
      case "CLUSTER SLOTS" -> cluster::slots;
      case "CLUSTER SHARDS" -> cluster::shards;
      case "CLUSTER NODES", "CLUSTER REPLICAS", "CLUSTER SLAVES" -> cluster::nodes;
      case "ROLE" -> inTopology ? replication::role : null;
      case "INFO" -> inTopology ? replication::info : null;
      case "SENTINEL GET-MASTER-ADDR-BY-NAME" -> reply -> replication.pairAt(reply, 0);
      case "SENTINEL MASTER" -> sentinel::instance;
      case "SENTINEL MASTERS", "SENTINEL REPLICAS", "SENTINEL SLAVES", "SENTINEL SENTINELS" ->
          sentinel::instances;
      default -> null;
    };
  }

  /**
   * For a frame that answers no request.
   *
   * @param notified whether the client has asked for maintenance notifications
   */
  public @Nullable UnaryOperator<Reply> forPush(boolean notified) {
    return server.get().sentinel() ? sentinel::event : notified ? this::maintenance : null;
  }

  /** These two name the endpoints that a client should move to. */
  private Reply maintenance(Reply push) {
    return push.type() == '>' && push.item(0).text().matches("MOVING|SMIGRATED")
        ? endpoints(push)
        : push;
  }

  private Reply endpoints(Reply reply) {
    return reply.mapItems(this::endpoints).withText(translator.local(reply.text(), Standing.NAMED));
  }
}
