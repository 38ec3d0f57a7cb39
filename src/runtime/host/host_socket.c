#include "runtime/host/host_socket.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

struct HostSocket {
    int descriptor;
    char *name;
    HostLineHandler *handler;
    void *context;
    GThread *thread;
};

/* Returns the length of `address`. A path that starts with a null byte is abstract. */
static socklen_t fill_address(struct sockaddr_un *address, const char *name)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    g_strlcpy(address->sun_path + 1, name, sizeof address->sun_path - 1);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address->sun_path + 1));
}

/* An abstract socket has no file permissions. */
static bool is_trusted_peer(int connection)
{
    struct ucred peer = {0};
    socklen_t size = sizeof peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           (peer.uid == geteuid() || peer.uid == 0 || geteuid() == 0);
}

/* A sender that is killed may leave its last line incomplete, and that line is dropped. */
static void read_lines(const HostSocket *server, FILE *stream)
{
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t length; (length = getline(&line, &capacity, stream)) > 0;)
        if (line[length - 1] == '\n')
            server->handler(server->context, line);
    free(line);
}

static void *accept_connections(void *data)
{
    const HostSocket *server = data;
    for (;;) {
        int connection = accept4(server->descriptor, NULL, NULL, SOCK_CLOEXEC);
        if (connection < 0 && errno == EINVAL) /* Shut down, with an empty backlog. */
            return NULL;
        FILE *stream =
            connection >= 0 && is_trusted_peer(connection) ? fdopen(connection, "r") : NULL;
        if (stream) {
            read_lines(server, stream);
            fclose(stream);
        } else if (connection >= 0) {
            close(connection);
        }
    }
}

HostSocket *host_socket_open(HostLineHandler *handler, void *context, Diagnostics *diags)
{
    g_autofree char *uuid = g_uuid_string_random();
    g_autofree char *name = g_strconcat("stallcast-", uuid, NULL);
    struct sockaddr_un address;
    socklen_t length = fill_address(&address, name);
    int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (descriptor < 0 || bind(descriptor, (struct sockaddr *)&address, length) != 0 ||
        listen(descriptor, SOMAXCONN) != 0) {
        diag_fail(diags, NO_LOCATION, "cannot open a Unix socket for the driver's reports: %s",
                  g_strerror(errno));
        if (descriptor >= 0)
            close(descriptor);
        return NULL;
    }
    HostSocket *server = g_new(HostSocket, 1);
    *server = (HostSocket){descriptor, g_steal_pointer(&name), handler, context, NULL};
    server->thread = g_thread_new("reports", accept_connections, server);
    return server;
}

const char *host_socket_get_name(const HostSocket *server)
{
    return server->name;
}

void host_socket_close(HostSocket *server)
{
    shutdown(server->descriptor, SHUT_RD);
    g_thread_join(server->thread);
    close(server->descriptor);
    g_free(server->name);
    g_free(server);
}

static bool connect_and_send(int descriptor, const char *name, const char *lines)
{
    struct sockaddr_un address;
    socklen_t length = fill_address(&address, name);
    while (connect(descriptor, (struct sockaddr *)&address, length) != 0)
        if (errno != EINTR)
            return false;
    for (size_t remaining = strlen(lines); remaining > 0;) {
        ssize_t sent = send(descriptor, lines, remaining, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        lines += MAX(sent, 0);
        remaining -= (size_t)MAX(sent, 0);
    }
    return true;
}

bool host_socket_send(const char *name, const char *lines, Diagnostics *diags)
{
    int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool is_sent = descriptor >= 0 && connect_and_send(descriptor, name, lines);
    if (!is_sent)
        diag_fail(diags, NO_LOCATION,
                  "cannot send a report to `stallcast run`: %s; the host must run on the same "
                  "machine and in the same network namespace, and end before it",
                  g_strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
    return is_sent;
}
