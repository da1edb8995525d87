"""Test runners reporting that a test failed."""

from twiceshy.core.language import Wording
from twiceshy.learning.catalogue.base import Noise

NOISE: tuple[Noise, ...] = (
    Noise(
        name="red_test",
        phrases=(
            "failed *.py::",
            "= failures =",
            "failed, * passed",
            "failed (failures=",
            "failed (errors=",
            "assertionerror",
            "assertion failed",
            "assertion * failed",
            "--- fail:",
            "test result: failed",
            "error: test failed",
            "error: test run failed",
            "tests: * failed,",
            "test suites: * failed,",
            "test files * failed",
            "failed | * passed",
            "⎯ failed tests",
            "fail *.test.ts",
            "fail *.test.tsx",
            "fail *.test.js",
            "fail *.spec.ts",
            "(fail)",
            "not ok * -",
            "✖ failing tests:",
            "error: expect(",
            "there are test failures",
            "there were failing tests",
            "<<< failure!",
            "tests completed, * failed",
            "failed examples:",
            "failure/error:",
            "failures!",
            "failed asserting that",
            "failed! - failed:",
            "the following tests failed:",
            "[ failed ]",
            "test case '*' failed",
            "some tests failed",
            "result: fail",
        ),
        reason=Wording(
            "a test failed, which is what tests are for", "测试没有通过，而这正是测试的用处"
        ),
    ),
)
