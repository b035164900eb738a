/**
 * The tests that every agent must pass. They drive a program that has a real client and the agent,
 * so a new language needs only such a program and an entry in {@link
 * io.nilwatch.lab.agents.Client}.
 *
 * <p>A program answers each line of its standard input with one line: a result, {@code ok}, or
 * {@code error} and the exception's text. It ends when its input does.
 *
 * <pre>
 * connect NAME CLIENT POOL URL   POOL is one of the client's, "none", or "no-handshake" for
 *                                twemproxy; the scheme is redis, rediss, cluster or sentinel
 * borrow NAME, return NAME       takes the pool's one connection, and gives it back
 * close NAME
 * reconnect NAME                 what an application must do after a cut, if anything
 * watch NAME KEY, unwatch NAME
 * get NAME KEY                   the value, or "null"
 * set NAME KEY VALUE
 * commit NAME KEY VALUE          MULTI, SET and EXEC: "committed" or "aborted"
 * pipeline NAME KEY...           sets each key, in one write
 * listen NAME CHANNEL            subscribes on a new connection, and gives the first message
 * begin-trace TRACER             makes a new request's span current, and gives its traceparent
 * end-trace
 * start LINE, await              runs a line as another caller, and later gives its answer
 * </pre>
 */
package io.nilwatch.lab.agents;
