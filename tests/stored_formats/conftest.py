import pytest

pytest.register_assert_rewrite("tests.stored_formats.fixtures")


@pytest.fixture
def get_output(run_mia):
    """`get_output("wrapper", "list")` returns the standard output of a `mia` command that must succeed."""

    def get(*arguments, **options):
        result = run_mia(*arguments, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    return get
