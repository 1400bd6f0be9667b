"""The tutorial and the how-to pages work when they are followed, and print what they show."""

import pytest

from tests.support.manual import DOCS, blocks, follow, reads_as

pytestmark = pytest.mark.slow


@pytest.fixture
def empty(tmp_path):
    (tmp_path / "reader").mkdir()
    return tmp_path / "reader"


def test_the_tutorial(sandboxed, empty):
    statuses, printed = follow("tutorial.md", empty, sandboxed.env)

    assert statuses == [0, 0, 0, 1, 0]
    assert all(reads_as(f"...{shown}...", printed) for shown in blocks("text", [DOCS / "tutorial.md"]))
    assert (empty / "runs/first/report/index.html").exists()
    assert (empty / "runs/first/suite/tasks/three-drops-bumper/prompt.txt").exists()


@pytest.mark.parametrize("page", ["benchmark-an-agent", "compare-set-ups", "debug-a-rollout", "gate-ci"])
def test_a_page_that_builds_on_the_tutorial(sandboxed, page):
    follow("tutorial.md", sandboxed.path, sandboxed.env, run_commands=False)

    statuses, _ = follow(f"how-to/{page}.md", sandboxed.path, sandboxed.env)

    assert set(statuses) == {0}


def test_testing_a_video_also_works_in_a_benchmark_project(project):
    assert follow("how-to/test-a-video.md", project.path, project.env)[0] == [0, 0, 0, 0, 1]


def test_writing_a_task(project, empty):
    assert follow("how-to/write-a-task.md", empty, project.env)[0] == [0, 0, 0, 0]
