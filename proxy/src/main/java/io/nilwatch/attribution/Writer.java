package io.nilwatch.attribution;

import io.nilwatch.session.Client;

/**
 * A write that went through this proxy. Times are on the {@link System#nanoTime} scale.
 *
 * @param command upper case, without arguments
 * @param certainty confirmed if its reply shows a change and it ran wholly inside the window
 */
public record Writer(
    Client client, String command, long sentAt, long answeredAt, Certainty certainty) {}
