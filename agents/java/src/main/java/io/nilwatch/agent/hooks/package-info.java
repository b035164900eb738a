/**
 * The code that names the clients' classes. It is loaded once for each class loader that has a
 * client, and can use only the public classes of the package above.
 */
package io.nilwatch.agent.hooks;
