"""A real SMTP server on loopback."""

from email import message_from_bytes, policy

from aiosmtpd.controller import Controller

from benchmarks.servers import free_port


class MailServer:
    """`replies` has the reply for a recipient, or for DATA. The default is to take the message."""

    def __init__(self, port=None, **options):
        self.server_address = ("127.0.0.1", port or free_port())
        self.replies, self.asked, self.received, self.messages = {}, [], [], []
        self._controller = Controller(self, *self.server_address, **options)

    async def handle_RCPT(self, server, session, envelope, address, options):
        self.asked.append(address)
        if address not in self.replies:
            envelope.rcpt_tos.append(address)
        return self.replies.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        if "DATA" not in self.replies:
            self.received.append((envelope.rcpt_tos[0], envelope.content.decode()))
            self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return self.replies.get("DATA", "250 OK")

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *error):
        self._controller.stop()
