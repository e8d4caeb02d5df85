import pytest

from tests.benchmarks.harness import Table

TABLE = pytest.StashKey[Table]()


def pytest_configure(config):
    config.addinivalue_line("markers", "table: adds rows to the table of `make bench`")
    config.stash[TABLE] = Table()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "table" in item.fixturenames and item.path.name.startswith("bench_"):
            item.add_marker(pytest.mark.table)


@pytest.fixture(scope="session")
def table(pytestconfig):
    return pytestconfig.stash[TABLE]


def pytest_sessionfinish(session):
    if session.config.stash[TABLE].missed and session.exitstatus == pytest.ExitCode.OK:
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter, config):
    table = config.stash[TABLE]
    if table.rows:
        terminalreporter.section("medians of interleaved rounds")
        for line in table.lines():
            terminalreporter.write_line(line)
