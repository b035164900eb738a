package io.nilwatch.admin;

import com.google.gson.JsonElement;

/**
 * One member's answer, as it travels.
 *
 * @param time on the sender's clock, which tells the age of every time in the body
 * @param trimmed whether entries were left out to make it fit
 */
record Part(String time, boolean trimmed, JsonElement body) {}
