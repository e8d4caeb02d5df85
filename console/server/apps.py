from django.apps import AppConfig

from console.server import logs


class ServerConfig(AppConfig):
    name = "console.server"

    def ready(self) -> None:
        logs.capture_strays()
