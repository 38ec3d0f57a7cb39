/* The connection over which the driver, in a host's processes, sends its reports to `run`.
 *
 * It is an abstract Unix socket, so it needs no disk space and leaves no file. Each message has a
 * connection of its own, so it is unaffected by a host that forks or closes descriptors. */
#pragma once
#include "base/diag.h"

typedef struct HostSocket HostSocket;

/* Called on the socket's thread for each complete line, in the order of arrival. */
typedef void HostLineHandler(void *context, const char *line);

/* Starts listening. Returns NULL after adding an error. */
HostSocket *host_socket_open(HostLineHandler *handler, void *context, Diagnostics *diags);
const char *host_socket_get_name(const HostSocket *server);
/* Handles every line that has been sent, and frees `server`. */
void host_socket_close(HostSocket *server);

/* `lines` may be empty, to test the connection. */
bool host_socket_send(const char *name, const char *lines, Diagnostics *diags);
