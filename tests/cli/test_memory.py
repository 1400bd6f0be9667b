import platform
import subprocess
import sys

import pytest

FREE_A_BLOCK = """
import sys, threading
from pathlib import Path
from pytest_vibevideo.cli.main import main

main(sys.argv[1:]) if {is_called} else main()
thread = threading.Thread(target=lambda: len(b"x" * 200_000_000))
resident_pages = lambda: int(Path("/proc/self/statm").read_text().split()[1])
before = resident_pages()
thread.start()
thread.join()
print(resident_pages() > before + 1000)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc is tuned")
@pytest.mark.parametrize(("is_called", "keeps_it"), [(False, True), (True, False)])
def test_only_a_process_of_our_own_keeps_freed_memory(tmp_path, is_called, keeps_it):
    command = [sys.executable, "-c", FREE_A_BLOCK.format(is_called=is_called), "check", "no.mp4", "--task", "none"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert result.stdout.strip() == str(keeps_it)
