"""The processes that a drill starts, and the only ones that it may kill."""

import os
import re
import secrets
import signal
import sqlite3
from contextlib import ExitStack, closing

import psycopg

from tests.support.postgres import Postgres
from tests.support.processes import children, web_processes
from tests.support.server import SQLITE_FILE, Redis, Server

#: A third of the default, so that a killed worker's job is taken back within the drill's time.
LEASE_SECONDS = 10


class Node(Server):
    """One machine's worth of the console, with a data directory of its own."""

    def __init__(self, folder, env):
        folder.mkdir()
        common = {
            "MEMWARDEN_JOB_LEASE_SECONDS": str(LEASE_SECONDS),
            # With somewhere to send mail, each request for approval queues jobs.
            "MEMWARDEN_EMAIL_URL": f"filemail:///{folder / 'mail'}",
        }
        super().__init__(folder, env=common | env)
        self.name = folder.name

    def _make_database(self, template):
        """The installation has one for all of its nodes."""

    def web_processes(self):
        return web_processes(self)


class Installation:
    def __init__(self, folder):
        self.folder = folder
        self.serves, self.others = [], []
        self.cleanup = ExitStack()

    def node(self, name, **env):
        node = Node(self.folder / name, env)
        self.cleanup.callback(node.close)
        return node

    def sql(self, statement):
        with closing(self.connect()) as connection:
            return connection.execute(statement).fetchall()

    def logs(self):
        return {node.name: node.log for node in [*self.serves, *self.others]}


class Cluster(Installation):
    """PostgreSQL, Redis, two `serve`s of two web processes each, two workers and a beat."""

    def start(self):
        self.postgres = self.cleanup.enter_context(Postgres())
        self.url = self.postgres.create_database("drill")
        self.redis = Redis(self.folder)
        self.redis.start()
        self.cleanup.callback(lambda: self.redis.process.kill())
        shared = {
            "DATABASE_URL": self.url,
            "CELERY_BROKER_URL": self.redis.url,
            "MEMWARDEN_SECRET_KEY": secrets.token_urlsafe(48),
            "MEMWARDEN_WEB_PROCESSES": "2",
        }
        web = {**shared, "MEMWARDEN_SETTINGS_MODULE": "tests.drills.web_settings"}
        self.serves = [self.node(f"serve-{n}", **web).start() for n in (1, 2)]
        names = ("worker-1", "worker-2", "beat")
        self.others = [self.node(name, PGAPPNAME=name, **shared) for name in names]
        for node in self.others:
            self._run(node)

    def connect(self):
        return psycopg.connect(self.url, autocommit=True)

    def busy_worker(self):
        """One that is inside a batch of a long job, as the lock on its tenant shows."""
        holders = self.sql(
            "SELECT application_name FROM pg_locks JOIN pg_stat_activity USING (pid) "
            "WHERE locktype = 'advisory' AND application_name LIKE 'worker%'"
        )
        return holders[0][0] if holders else None

    def kill(self, name):
        """Gives what starts it again, as a service manager would."""
        node = next(node for node in self.others if node.name == name)
        node.process.kill()
        node.process.wait()
        return lambda: self._run(node)

    def _run(self, node):
        node.process = node.spawn(node.name.partition("-")[0])


class Embedded(Installation):
    """One `serve` on SQLite, which supervises its own worker and beat."""

    def start(self):
        self.serves = [self.node("serve", MEMWARDEN_LOG_LEVEL="INFO").start()]

    def connect(self):
        return sqlite3.connect(self.serves[0].data_dir / SQLITE_FILE, timeout=60)

    def busy_worker(self):
        return "worker"

    def kill(self, name):
        serve = self.serves[0]
        pid = int(re.findall(rf"Started the {name} process, id (\d+)", serve.log)[-1])
        assert pid in children(serve.process.pid), f"Process {pid} is not the drill's to kill."
        os.kill(pid, signal.SIGKILL)
        return lambda: None
