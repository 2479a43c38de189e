"""`scripts/test --quick` runs the files and tests that quick.txt lists."""

from pathlib import Path

TESTS = Path(__file__).parent
LISTED = [line.removeprefix("tests/").partition("::") for line in (TESTS / "quick.txt").read_text().split()]


def test_everything_listed_exists():
    for path, _, name in LISTED:
        assert f"def {name or 'test_'}" in (TESTS / path).read_text(), (path, name)


def test_every_area_is_listed():
    areas = {path.relative_to(TESTS).parts[0] for path in TESTS.glob("*/**/test_*.py")} - {"support"}
    assert areas - {path.partition("/")[0] for path, _, _ in LISTED} == set()
