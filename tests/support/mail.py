"""A mail server on loopback, whose replies a test chooses."""

import threading
from socketserver import StreamRequestHandler, ThreadingTCPServer


class _Handler(StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 mail.example\r\n")
        for line in map(bytes.decode, self.rfile):
            command, default = line.strip().upper(), "250 OK"
            if command.startswith("RCPT"):
                command = recipient = line.strip().split(":")[1].strip("<>")
                self.server.asked.append(recipient)
            elif command == "DATA":
                self.wfile.write(b"354 Go on\r\n")
                text = b"".join(iter(self.rfile.readline, b".\r\n")).decode()
                if command not in self.server.replies:
                    self.server.received.append((recipient, text))
            elif command == "QUIT":
                default = "221 Bye"
            self.wfile.write(f"{self.server.replies.get(command, default)}\r\n".encode())


class MailServer(ThreadingTCPServer):
    """`replies` has the reply for a recipient, or for DATA."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.replies, self.asked, self.received = {}, [], []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()
