"""A DNS server on loopback, so that the services find each other as they do in a cluster."""

import socket
import socketserver
import struct
import threading

A_RECORD = 1
HEADER_BYTES = 12


class NameServer(socketserver.UDPServer):
    def __init__(self, resolve):
        super().__init__(("127.0.0.1", 0), _Question)
        self.resolve = resolve  # a name's IPv4 addresses
        self.address = f"127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class _Question(socketserver.BaseRequestHandler):
    def handle(self):
        packet, connection = self.request
        labels, at = [], HEADER_BYTES
        while length := packet[at]:
            labels.append(packet[at + 1 : at + 1 + length].decode())
            at += 1 + length
        known = self.server.resolve(".".join(labels).lower())
        answers = known if struct.unpack_from("!H", packet, at + 1) == (A_RECORD,) else []
        flags = 0x8180 if known else 0x8183  # an answer, or no such name
        reply = packet[:2] + struct.pack("!5H", flags, 1, len(answers), 0, 0) + packet[HEADER_BYTES : at + 5]
        for address in answers:  # each points back at the question's name, and may not be cached
            reply += struct.pack("!3HIH", 0xC000 | HEADER_BYTES, A_RECORD, 1, 0, 4) + socket.inet_aton(
                address
            )
        connection.sendto(reply, self.client_address)
