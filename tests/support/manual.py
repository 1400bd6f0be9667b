"""Reading the manual's pages, and following one as a reader would."""

import re
import subprocess
import sys
from pathlib import Path

from tests.support.project import ROOT

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]

_BLOCK = re.compile(r"([^\n]*)\n\n```(\w*)\n(.*?)```", re.DOTALL)
_FILE_STEP = re.compile(r".*\b(save|add) [^`]*`([^`]+)`:", re.IGNORECASE)


def blocks(language, pages=PAGES):
    return [block for page in pages for block in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)]


def follow(page, folder, env, *, run_commands=True):
    """Writes each block that follows "Save ... `FILE`:" or "Add ... `FILE`:", and runs each `console` block.

    Returns the exit statuses and all that was printed.
    """
    env = env | {"PATH": f"{Path(sys.executable).parent}:{env['PATH']}", "COLUMNS": "120"}
    env["DOCKER_HOST"] = f"unix://{folder}/absent"  # so that bubblewrap is chosen, and no image is built
    statuses, printed = [], ""
    for lead, language, text in _BLOCK.findall((DOCS / page).read_text()):
        if step := _FILE_STEP.fullmatch(lead):
            (folder / step[2]).parent.mkdir(parents=True, exist_ok=True)
            with (folder / step[2]).open("w" if step[1].lower() == "save" else "a") as file:
                file.write(text)
        elif language == "console" and run_commands:
            for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
                pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
                done = subprocess.run(command, shell=True, cwd=folder, env=env, **pipes)
                assert reads_as(shown, done.stdout), f"$ {command}\n{done.stdout}"
                statuses.append(done.returncode)
                printed += done.stdout
    return statuses, printed


def reads_as(shown, printed):
    """`...` stands for anything. Numbers and spacing may differ, as times and scores do between machines."""

    def plain(text):
        return " ".join(re.sub(r"\d+(\.\d+)?", "0", text).split())

    return re.fullmatch(".*".join(re.escape(plain(part)) for part in shown.split("...")), plain(printed))
