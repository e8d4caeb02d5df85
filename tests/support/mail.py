import re
from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller

from tests.support.server import free_port


@pytest.fixture
def mailbox(settings):
    """What a real SMTP server received."""
    received = []

    class Keep:
        async def handle_DATA(self, server, session, envelope):
            received.append(message_from_bytes(envelope.content, policy=policy.default))
            return "250 OK"

    port = free_port()
    controller = Controller(Keep(), hostname="127.0.0.1", port=port, ready_timeout=30)
    controller.start()
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", port
    yield received
    controller.stop()


def link_in(message):
    return re.search(r"http\S+", message.get_content())[0]
