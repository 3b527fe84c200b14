// Connects to port 80 of a host. The tests build it with musl, whose resolver asks only over UDP.
#include <netdb.h>
#include <sys/socket.h>

int main(int argc, char **argv) {
	struct addrinfo hints = {.ai_socktype = SOCK_STREAM}, *found;
	if (argc != 2 || getaddrinfo(argv[1], "80", &hints, &found) != 0) return 1;
	return connect(socket(found->ai_family, SOCK_STREAM, 0), found->ai_addr, found->ai_addrlen) != 0;
}
