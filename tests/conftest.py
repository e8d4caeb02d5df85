import gc
import shutil
from importlib import import_module

import pytest
from _pytest import runner
from django.db import connection
from django.test import TransactionTestCase

from console.cli import OBJECTS_BETWEEN_COLLECTIONS
from console.compliance.privacy import files
from tests.support import selection
from tests.support.database import empty_tables
from tests.support.stack import with_large_stack
from tests.world import World

pytest_plugins = ["tests.support.browser", "tests.support.receiver", "tests.support.server"]

#: The longest files. They go first, then those that start processes, so that workers end together.
LONGEST = ("tests/test_schemathesis.py", "tests/routes/test_roles.py")
PROCESSES = {"new_server", "shared_server"}

# Collecting the tests imports every agent framework, and makes almost no garbage.
gc.disable()


def _file_of(item):
    return item.nodeid.partition("::")[0]


def _keep(config, items, wanted):
    config.hook.pytest_deselected(items=[item for item in items if not wanted(item)])
    items[:] = filter(wanted, items)


def pytest_addoption(parser):
    parser.addoption(
        "--database-tests", action="store_true", help="Only the tests that depend on the database."
    )
    parser.addoption(
        "--other-tests", action="store_true", help="Not those that need only run on PostgreSQL."
    )


def pytest_configure(config):
    if hasattr(config, "workerinput"):
        # Pydantic searches every loaded module for these models' source, so later it takes seconds.
        import_module("console.identity.scim.protocol.serving")


def pytest_ignore_collect(collection_path, config):
    if config.option.database_tests and collection_path.is_file():
        path = collection_path.relative_to(config.rootpath).as_posix()
        return path.startswith(selection.ANY_DATABASE) or None
    return None


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    yield
    if config.option.database_tests:
        _keep(config, items, selection.depends_on_database)
    if config.option.other_tests:
        _keep(config, items, lambda item: not selection.left_to_postgresql(item))
    if hasattr(config, "workerinput"):
        slow = {_file_of(item) for item in items if PROCESSES.intersection(item.fixturenames)}
        items.sort(key=lambda item: (_file_of(item) not in LONGEST, _file_of(item) not in slow))
    # The browser lasts to the end, and its event loop would upset a test that starts its own.
    browsing = {_file_of(item) for item in items if "chromium" in item.fixturenames}
    items.sort(key=lambda item: _file_of(item) in browsing)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item, nextitem):
    return with_large_stack(runner.pytest_runtest_protocol, item, nextitem)


def pytest_collection_finish(session):
    gc.freeze()
    # Benchmarks run without workers, and keep the product's own threshold.
    is_worker = hasattr(session.config, "workerinput")
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS * (5 if is_worker else 1))
    gc.enable()


@pytest.fixture
def world(db):
    return World()


@pytest.fixture(autouse=True)
def _no_files_to_scrub(monkeypatch):
    """A test that is rolled back commits nothing, and SQLite cannot checkpoint inside it."""
    scrub = files.scrub

    def scrub_if_committed():
        return any(block._from_testcase for block in connection.atomic_blocks) or scrub()

    monkeypatch.setattr(files, "scrub", scrub_if_committed)


@pytest.fixture(scope="session")
def django_db_modify_db_settings(django_db_modify_db_settings_parallel_suffix, migrated_template):
    """Start the test database as a copy of a migrated one."""
    test = connection.settings_dict["TEST"]
    if connection.vendor == "postgresql":
        test["TEMPLATE"] = migrated_template.database
    else:
        shutil.copy(migrated_template.file, test["NAME"])
        connection.creation._create_test_db = lambda *_, **__: test["NAME"]


@pytest.fixture(scope="session", autouse=True)
def _empty_tables_past_guards():
    """After a transactional test, Django's own flush would be slow and the triggers refuse it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TransactionTestCase, "_fixture_teardown", lambda _: empty_tables())
        yield
